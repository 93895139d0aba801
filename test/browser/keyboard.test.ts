import type { Page } from 'playwright-core';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { type Collector, startCollector } from '../support/collector.js';
import { describeInBrowser, rowsOf } from './harness.js';
import { exportSpans, send } from './telemetry.js';

const asking = (callee: string, text: string, agoMs: number) =>
  send({ callee, parts: [{ text }], reply: [{ text: 'Done.' }], startMs: Date.now() - agoMs });

/** Opens the palette, types, and takes the first entry once it reads as expected. */
async function jump(page: Page, text: string, entry: string) {
  await page.keyboard.press('Control+k');
  await page.getByRole('dialog').getByRole('combobox').fill(text);
  await page.getByRole('option', { name: entry, selected: true }).waitFor();
  await page.keyboard.press('Enter');
  await page.getByRole('dialog', { name: 'Search or jump' }).waitFor({ state: 'detached' });
}

describeInBrowser('the dashboard by keyboard', (open) => {
  const [older, newer] = [asking('ledger', 'Settle the invoice', 9000), asking('clerk', 'File the minutes', 3000)];
  let collector: Collector;
  beforeAll(async () => {
    collector = await startCollector();
    await exportSpans(collector.url, older, newer);
    await collector.caughtUp();
  });
  afterAll(() => collector?.stop());

  it('jumps to a page, an agent, a search, a pasted id and a theme', async () => {
    const page = await open(`${collector.url}/findings`, { colorScheme: 'light' });
    await page.getByRole('button', { name: 'Search or jump' }).waitFor();
    await jump(page, 'rules', 'Alert rules');
    await rowsOf(page, 'Rules').first().waitFor();
    await jump(page, 'ledg', 'ledger');
    await page.waitForURL(/agents\/ledger/);
    await jump(page, 'invoice', 'Search conversations');
    await expect.poll(() => rowsOf(page, 'Conversations').allInnerTexts()).toEqual([expect.stringContaining('Settle')]);

    for (const id of [newer.traceId, newer.attributes['a2a.message.id'] as string]) {
      await jump(page, ` ${id} `, 'File the minutes');
      await page.waitForURL(new RegExp(`conversations/${newer.traceId}`));
      await page.goBack();
    }

    await jump(page, 'dark', 'Dark theme');
    expect(await page.evaluate('getComputedStyle(document.body).colorScheme')).toBe('dark');
  });

  it('moves by single keys, except while typing or once they are turned off', async () => {
    const page = await open(`${collector.url}/alerts`);
    await page.getByText('Nothing is firing').waitFor();
    await page.keyboard.type('gc');
    await expect.poll(() => rowsOf(page, 'Conversations').count()).toBe(2);
    await page.keyboard.type('jjkj');
    await page.keyboard.press('Enter');
    await page.waitForURL(new RegExp(`conversations/${older.traceId}`));
    await page.goBack();

    await page.getByRole('searchbox').waitFor();
    await page.keyboard.type('/ga?');
    await page.waitForURL(/conversations\?q=ga%3F$/);

    const opener = page.getByRole('button', { name: 'Keyboard shortcuts' });
    await opener.focus();
    await page.keyboard.press('?');
    await page.getByRole('dialog').getByText('Use the shortcuts that need no').click();
    await page.keyboard.press('Escape');
    await expect.poll(() => opener.evaluate((button) => button.matches(':focus'))).toBe(true);
    await page.keyboard.type('ga');
    await page.keyboard.press('Control+k');
    await page.getByRole('dialog').waitFor();
    expect(page.url()).toContain('/conversations');
  });
});
