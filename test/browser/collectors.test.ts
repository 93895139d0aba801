import { expect, it, onTestFinished } from 'vitest';
import { hasClickHouse, startClickHouse } from '../support/clickhouse.js';
import { startCollector } from '../support/collector.js';
import { describeInBrowser } from './harness.js';

describeInBrowser('collectors on ClickHouse', (open) => {
  it.runIf(hasClickHouse())(
    'warns of a second full collector for as long as it runs',
    { timeout: 180_000 },
    async () => {
      const clickHouse = await startClickHouse();
      onTestFinished(() => clickHouse.stop());
      const start = async () => {
        const collector = await startCollector({ env: clickHouse.environment('shown') });
        onTestFinished(() => collector.stop());
        return collector;
      };
      const first = await start();
      const warnings = (await open(first.url)).getByRole('complementary', { name: 'Warnings' });
      const second = await start();
      await expect.poll(() => warnings.innerText()).toMatch(/full collector/);
      await second.stop();
      await expect.poll(() => warnings.innerText()).toBe('');
    },
  );
});
