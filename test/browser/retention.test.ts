import { randomBytes } from 'node:crypto';
import { expect, it, onTestFinished } from 'vitest';
import { agent, ask, failing } from '../retention/harness.js';
import { startCollector } from '../support/collector.js';
import { post, spansExport } from '../support/otlp-json.js';
import { span } from '../support/telemetry.js';
import { describeInBrowser, overflowOf, rowsOf } from './harness.js';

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

  it('warns while what is pinned keeps the store over its cap, and leads to it', async () => {
    const collector = await startCollector({ args: ['--max-size', '2MB'] });
    onTestFinished(() => collector.stop());
    const { id, client, spans } = ask('Keep the survey');
    await post(collector.url, spansExport(spans));
    await collector.caughtUp();
    const page = await open(`${collector.url}/conversations/${id}`);
    const button = (name: string) => page.getByRole('button', { name, exact: true });
    await button('Pin').click();
    await button('Pinned').waitFor();
    const warning = page.getByRole('complementary', { name: 'Warnings' }).getByText('keep the store over its cap');
    expect(await warning.count()).toBe(0);

    const attributes = { note: randomBytes(3_000_000).toString('base64') };
    await post(collector.url, spansExport([span(agent, { traceId: id, parentSpanId: client.spanId, attributes })]));
    await warning.waitFor();
    await page.getByRole('link', { name: 'See what is pinned' }).click();
    await expect.poll(() => rowsOf(page, 'Conversations').allInnerTexts()).toEqual([expect.stringContaining('survey')]);
    expect(await button('Pinned').getAttribute('aria-pressed')).toBe('true');
    await page.setViewportSize({ width: 390, height: 800 });
    await expect.poll(() => overflowOf(page)).toBe(0);

    await fetch(`${collector.url}/api/v1/conversations/${id}/pin`, { method: 'DELETE' });
    await warning.waitFor({ state: 'detached' });
  }, 120_000);
});
