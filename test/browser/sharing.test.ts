import { readFileSync } from 'node:fs';
import type { Page } from 'playwright-core';
import { afterAll, beforeAll, expect, it, vi } from 'vitest';
import { type Collector, startCollector } from '../support/collector.js';
import { post, spansExport } from '../support/otlp-json.js';
import { call, message, task } from '../support/telemetry.js';
import { findFlaws } from './flaws.js';
import { describeInBrowser, region } from './harness.js';

const [travel, weather, hotels] = [{ name: 'travel' }, { name: 'weather' }, { name: "it's <b>hotels</b>" }];

const answered = (taskId: string, state: string, text: string) => ({
  ...{ taskId, state },
  reply: task(taskId, state, { says: message(`${taskId}-reply`, text) }),
});

function trip(at: number, forecast: string | null, attributes = {}) {
  const state = forecast ? 'completed' : 'failed';
  const outer = call({
    ...{ from: { name: 'user' }, to: travel, at, tookMs: 900, text: 'Plan three days in Lisbon', attributes },
    ...answered(`trip-${at}`, state, forecast ? 'Pack for the sun, and stay by the river' : 'Pack for anything'),
  });
  const inner = { from: travel, under: outer.server };
  const asked = call({
    ...inner,
    to: weather,
    at: at + 10,
    text: 'Lisbon',
    ...answered(`ask-${at}`, state, forecast ?? 'No station'),
  });
  const booked = call({
    ...inner,
    to: hotels,
    at: at + 300,
    text: 'x'.repeat(900),
    ...answered(`book-${at}`, state, 'Booked'),
  });
  return { id: outer.client.traceId, spans: [...outer.spans, ...asked.spans, ...(forecast ? booked.spans : [])] };
}

const original = trip(0, null);
const replay = trip(60_000, 'Sunny', { 'a2ascope.replay.of': original.id, 'a2ascope.replay.run': 'run' });

async function downloaded(page: Page, link: string | RegExp) {
  const [download] = await Promise.all([page.waitForEvent('download'), page.getByRole('link', { name: link }).click()]);
  return { name: download.suggestedFilename(), text: readFileSync(await download.path(), 'utf8') };
}

describeInBrowser('comparing and sharing', (open) => {
  let collector: Collector;
  let other: Collector;
  beforeAll(async () => {
    [collector, other] = await Promise.all([startCollector(), startCollector()]);
    await post(collector.url, spansExport([...original.spans, ...replay.spans]));
    await vi.waitUntil(async () => (await collector.get('/findings')).items.length > 0, { timeout: 60_000 });
  });
  afterAll(() => Promise.all([collector.stop(), other.stop()]));

  it('leads from a replay to its original, side by side, and marks where they first part', async () => {
    const page = await open(`${collector.url}/conversations/${replay.id}`);
    await page.getByRole('link', { name: `A replay of ${original.id.slice(0, 8)}` }).click();
    await page.getByRole('link', { name: '1 replay: completed' }).click();
    await expect
      .poll(() => region(page, 'Verdict').innerText())
      .toMatch(/first part\s+SendMessage from travel to weather is failed in A, and completed in B/);
    const rows = region(page, 'Calls').getByRole('listitem');
    expect(await rows.allInnerTexts()).toEqual([
      expect.not.stringContaining('first part'),
      expect.stringMatching(/^They first part here[\s\S]*No station[\s\S]*Sunny/),
      expect.stringMatching(/Not in A[\s\S]*it's <b>hotels<\/b>/),
    ]);
    expect(await rows.first().locator('mark').allInnerTexts()).toEqual(expect.arrayContaining(['anything']));
    expect(await region(page, 'Findings').innerText()).toMatch(/Task failed[\s\S]*Not in B/);
    expect(await findFlaws(page)).toEqual([]);

    await page.getByRole('button', { name: 'Swap' }).click();
    await page.getByRole('button', { name: 'Differences' }).click();
    await page.reload();
    await expect.poll(() => region(page, 'Verdict').innerText()).toContain('completed in A, and failed in B');
    expect(await page.getByRole('button', { name: 'Differences' }).getAttribute('aria-pressed')).toBe('true');

    await page.getByRole('link', { name: 'Change A' }).click();
    await region(page, 'Its replays').getByRole('link').waitFor();
    expect(await findFlaws(page)).toEqual([]);
    await region(page, 'The latest with travel').getByRole('link').click();
    expect(page.url()).toContain(`b=${original.id}&a=${replay.id}`);
  }, 180_000);

  it('gives the replay command, quoted for a shell', async () => {
    const page = await open(`${collector.url}/conversations/${replay.id}?dialog=replay`, {
      permissions: ['clipboard-read', 'clipboard-write'],
    });
    await page.getByRole('textbox', { name: 'To' }).fill('http://127.0.0.1:9/a2a?x=1&y=$z');
    const copied = async (name: string) => {
      await page.getByRole('button', { name }).click();
      return page.evaluate('navigator.clipboard.readText()');
    };
    const start = `${(await collector.get('/status')).command} replay ${replay.id}`;
    const end = `--endpoint ${collector.url}`;
    expect(await copied('Copy the replay command')).toBe(`${start} --to 'http://127.0.0.1:9/a2a?x=1&y=$z' ${end}`);
    expect(await copied('Copy the playback command')).toBe(`${start} --serve 'it'\\''s <b>hotels</b>' ${end}`);
    expect(await findFlaws(page)).toEqual([]);
  }, 180_000);

  it('exports a conversation and a list, and imports the file elsewhere beside one that is damaged', async () => {
    const page = await open(`${collector.url}/conversations?status=failed`);
    expect((await downloaded(page, 'CSV')).text.split('\r\n')).toEqual([
      expect.any(String),
      expect.stringContaining(original.id),
      '',
    ]);
    await page.getByRole('link', { name: /Plan three days/ }).click();
    await page.getByRole('button', { name: 'Export' }).click();
    const file = await downloaded(page, /^a2ascope file/);
    expect(file.name).toBe(`conversation-${original.id.slice(0, 8)}.a2ascope.json`);
    await page.getByText('Leave out what was said').click();
    expect((await downloaded(page, /^Markdown/)).text).toMatch(/^# Conversation(?![\s\S]*Lisbon)/);
    expect(await findFlaws(page)).toEqual([]);

    const elsewhere = await open(`${other.url}/conversations`, { expected: /status of 400/ });
    await elsewhere.getByRole('button', { name: 'Import' }).click();
    await elsewhere.getByLabel('Choose files').setInputFiles([
      { name: 'damaged.json', mimeType: 'application/json', buffer: Buffer.from('{\n"resourceSpans": [,') },
      { name: file.name, mimeType: 'application/json', buffer: Buffer.from(file.text) },
    ]);
    const link = elsewhere.getByRole('link', { name: 'Open the conversation' });
    await link.waitFor();
    expect(await elsewhere.getByRole('dialog').getByRole('alert').innerText()).toBe(
      'Line 2: expected a value, but found ","',
    );
    expect(await findFlaws(elsewhere)).toEqual([]);
    await link.click();
    await elsewhere.getByText(/Imported, as of/).waitFor();
    await elsewhere.getByText(/weather failed its task/).waitFor();
  }, 180_000);
});
