import { expect, it, onTestFinished } from 'vitest';
import { failing } from '../retention/harness.js';
import { startCollector } from '../support/collector.js';
import { post, spansExport } from '../support/otlp-json.js';
import { describeInBrowser, overflowOf } from './harness.js';

describeInBrowser('retention', (open) => {
  it('pins a conversation, and deletes it after asking', async () => {
    const collector = await startCollector();
    onTestFinished(() => collector.stop());
    const { id, spans } = failing('Print the report', 'out of paper');
    await post(collector.url, spansExport(spans));
    await expect.poll(async () => (await collector.get('/findings')).items, { timeout: 60_000 }).toHaveLength(1);
    const [finding] = (await collector.get('/findings')).items;

    const page = await open(`${collector.url}/conversations/${id}`, { expected: /404/ });
    const button = (name: string) => page.getByRole('button', { name, exact: true });
    await button('Pin').click();
    await button('Pinned').waitFor();
    expect(await collector.get(`/conversations/${id}/retention`)).toMatchObject({ pinned: true });
    expect(await overflowOf(page)).toBe(0);

    await button('Delete').click();
    await button('Cancel').click();
    expect((await collector.get('/conversations')).items).toHaveLength(1);
    await button('Delete').click();
    await button('Delete it').click();
    await page.getByText('This conversation was deleted').waitFor();

    await page.goto(`${collector.url}/findings/${finding.id}`);
    await page.getByText('Its conversation was deleted').waitFor();
    expect(await page.locator('main').innerText()).not.toContain('out of paper');
    await page.getByRole('link', { name: /\(deleted\)/ }).click();
    await page.getByText('This conversation was deleted').waitFor();
  }, 120_000);
});
