import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { expect, it, onTestFinished } from 'vitest';
import { startCollector } from '../support/collector.js';
import { tempDir } from '../support/processes.js';
import { describeInBrowser, region, rowsOf } from './harness.js';
import { exportSpans, send } from './telemetry.js';
import { startWebhook } from './webhook.js';

async function collectorWith(...args: string[]) {
  const collector = await startCollector({ args: ['--group-wait', '0', ...args] });
  onTestFinished(() => collector.stop());
  return collector;
}

async function webhookForTest() {
  const webhook = await startWebhook();
  onTestFinished(webhook.stop);
  return webhook;
}

const view = (page: Page, name: string) =>
  page.getByRole('navigation', { name: 'Views' }).getByRole('link', { name }).click();

const field = (page: Page, name: string) => page.getByLabel(name, { exact: true });

describeInBrowser('alerts in the dashboard', (open) => {
  it('writes a rule, previews it, sees it fire and silences it', { timeout: 180_000 }, async () => {
    const webhook = await webhookForTest();
    const { url, get, caughtUp } = await collectorWith('--webhook', webhook.url);
    const ask = (startMs: number) =>
      send({ callee: 'ledger', parts: [{ text: 'Pay' }], reply: [{ text: 'Paid' }], startMs });
    const burst = (agoMs: number) => [1, 2, 3].map(() => ask(Date.now() - agoMs));
    await exportSpans(url, ...burst(3 * 3_600_000), ...burst(1000));
    await caughtUp();

    const page = await open(`${url}/alerts`, { permissions: ['clipboard-read', 'clipboard-write'] });
    await page.getByText('Nothing is firing').waitFor();
    await page.getByRole('link', { name: 'New rule' }).click();
    await field(page, 'Name').fill('deadlock');
    await page.getByText('Another rule has this name').waitFor();
    await field(page, 'Name').fill('busy-ledger');
    await field(page, 'Agent').fill('led*');
    await field(page, 'Type').selectOption('calls');
    await field(page, 'Minimum calls').fill('');
    await field(page, 'Window').fill('15m');
    await page.getByRole('button', { name: 'Save' }).click();
    await page.getByText('Give a limit').waitFor();

    await field(page, 'Above').fill('3');
    await region(page, 'Preview').getByText('It would not have fired.').waitFor();
    await field(page, 'Above').fill('2');
    await region(page, 'Preview').getByText('It would have fired 2 times.').waitFor();
    await page.getByRole('button', { name: 'Copy as YAML' }).click();
    await expect
      .poll(() => page.evaluate('navigator.clipboard.readText()'))
      .toBe(
        'rules:\n  - name: busy-ledger\n    type: calls\n    agent: led*\n    above: 2\n    window: 15m\n    severity: warning\n',
      );
    await page.getByRole('button', { name: 'Save' }).click();
    await rowsOf(page, 'Rules').getByText('Calls over 2 in 15m').waitFor();

    await page.getByRole('link', { name: 'Alerts 1 firing', exact: true }).click();
    const alert = region(page, 'Firing').getByRole('article');
    await expect.poll(() => alert.innerText()).toMatch(/ledger.*warning.*Fix\s+\S.*Told\s+webhook/s);
    await expect.poll(() => webhook.about('busy-ledger')).toMatchObject([{ status: 'firing' }]);

    await alert.getByRole('button', { name: 'Silence' }).click();
    await page.getByRole('dialog').getByText('This matches 1 alert now').waitFor();
    await field(page, 'Reason').fill('Month end');
    await page.keyboard.press('Enter');
    await alert.getByRole('link', { name: /Month end/ }).click();
    expect((await get('/silences')).items[0].matchers).toEqual([
      { label: 'alertname', value: 'busy-ledger' },
      { label: 'agent', value: 'ledger' },
    ]);
    await page.getByRole('link', { name: 'Alerts 1 firing, silenced' }).waitFor();
    await page.getByRole('button', { name: 'End now' }).click();
    await page.getByText('ended', { exact: true }).waitFor();
    await page.getByRole('link', { name: 'Alerts 1 firing', exact: true }).waitFor();

    await view(page, 'Rules');
    await page.getByRole('link', { name: /^busy-ledger/ }).click();
    await page.getByRole('button', { name: 'Delete' }).click();
    await page.getByRole('dialog').getByRole('button', { name: 'Delete' }).click();
    await rowsOf(page, 'Rules').first().waitFor();
    await view(page, 'History');
    await expect
      .poll(() => rowsOf(page, 'History').allInnerTexts())
      .toEqual([expect.stringMatching(/resolved.*busy-ledger/s)]);
    await expect.poll(() => webhook.about('busy-ledger').map(({ status }) => status)).toEqual(['firing', 'resolved']);
  });

  it('turns a default off and on, and restores one that was changed', async () => {
    const { url, get } = await collectorWith();
    const stored = async () => (await get('/rules')).items.find(({ name }: { name: string }) => name === 'error-rate');
    const original = await stored();
    const page = await open(`${url}/alerts?view=rules`);
    const row = rowsOf(page, 'Rules').filter({ hasText: 'error-rate' });
    await row.getByText('On', { exact: true }).click();
    await expect.poll(stored).toMatchObject({ enabled: false });
    await row.getByText('Off', { exact: true }).click();
    await expect.poll(stored).toEqual(original);

    await row.getByRole('link').click();
    await field(page, 'Above').fill('7');
    await page.getByRole('button', { name: 'Save' }).click();
    await row.getByText('Default, changed').waitFor();
    expect(await stored()).toEqual({ ...original, above: 0.07, source: 'api' });
    await row.getByRole('link').click();
    await page.getByRole('button', { name: 'Restore the default' }).click();
    await page.getByRole('dialog').getByRole('button', { name: 'Restore the default' }).click();
    await row.getByText('Default', { exact: true }).waitFor();
    expect(await stored()).toEqual(original);
  });

  it('says how to add a channel, tests it, and warns on every page of a bad reload or a failing channel', async () => {
    const webhook = await webhookForTest();
    const folder = tempDir();
    onTestFinished(folder.remove);
    const file = join(folder.path, 'a2ascope.yaml');
    writeFileSync(file, 'channels: []\n');
    const { url } = await collectorWith('--config', file);
    const page = await open(`${url}/alerts`);
    await page.getByRole('link', { name: 'Add a channel' }).click();
    await page.getByText('serve --webhook URL').waitFor();

    const warnings = page.getByRole('complementary', { name: 'Warnings' });
    writeFileSync(file, 'chanels: []\n');
    await warnings.getByText(/chanels/).waitFor();
    writeFileSync(file, `channels:\n  - { name: team, type: webhook, url: "${webhook.url}" }\n`);
    await warnings.getByText(/chanels/).waitFor({ state: 'detached' });

    webhook.status = 404;
    await page.getByRole('button', { name: 'Send a test' }).click();
    await page.getByText('The test failed').waitFor();
    await page.getByRole('link', { name: 'Traces' }).click();
    await expect.poll(() => warnings.innerText()).toMatch(/Alerts are not reaching team.*404/);
    await warnings.getByRole('link').click();

    webhook.status = 200;
    await page.getByRole('button', { name: 'Send a test' }).click();
    await page.getByText('The test was delivered').waitFor();
    expect(webhook.about('test')).toHaveLength(1);
    expect(await warnings.innerText()).toBe('');
    await view(page, 'Deliveries');
    await expect
      .poll(() => rowsOf(page, 'Deliveries').allInnerTexts())
      .toEqual([expect.stringMatching(/^sent.*team/s), expect.stringMatching(/^failed.*404/s)]);
  });
});
