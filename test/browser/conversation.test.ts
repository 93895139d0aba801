import type { Page } from 'playwright-core';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { type Collector, startCollector } from '../support/collector.js';
import { describeInBrowser, region, rowsOf } from './harness.js';
import { modelCall, script } from './script.js';
import { exportLog, exportSpans, newId, type PreparedSpan, send } from './telemetry.js';

const selected = (page: Page, view: string) => region(page, view).locator('[aria-current="true"]');
const button = (page: Page, name: string | RegExp) => page.getByRole('button', { name, exact: true });

/** An editor asks two sources at once, then has a draft written and judged four times. */
function newsroom() {
  const { traceId, spans, actor } = script();
  const editor = actor('user').asks('editor', [0, 6000], 'Write the post');
  editor.asks('news', [100, 400], 'Any news?', [{ data: { stories: [{ city: 'Kyoto' }] } }]);
  const archive = editor.asks('archive', [110, 800], "What's on file?", 'It is **all** here');
  archive.span('EventQueue.enqueue_event', [120, 5], {}, 'a2a-python-sdk');
  archive.span('chat gpt-4o', [200, 600], modelCall('gpt-4o', 1200, 300));
  for (const round of [1, 2, 3, 4]) {
    editor.asks('writer', [round * 1000, 500], `Draft ${round}`);
    editor.asks('critic', [round * 1000 + 600, 300], `Judge ${round}`, round === 2 ? 'Too little of Kyoto' : 'Hm.');
  }
  return { traceId, spans, archive };
}

describeInBrowser('one conversation', (open) => {
  let collector: Collector;
  beforeAll(async () => {
    collector = await startCollector();
  });
  afterAll(() => collector?.stop());

  async function show(spans: PreparedSpan[], search = '') {
    await exportSpans(collector.url, ...spans);
    await collector.caughtUp();
    const permissions = ['clipboard-read', 'clipboard-write'];
    return open(`${collector.url}/conversations/${spans[0]?.traceId}${search}`, { permissions });
  }

  it('names its shape, and follows a search into data and into a folded round', async () => {
    const page = await show(newsroom().spans, '?q=kyoto');
    expect(await region(page, 'Shape').innerText()).toMatch(
      /Supervisor.*Parallel\s+2 calls.*Writer and critic\s+4 rounds/s,
    );
    expect(await selected(page, 'Transcript').innerText()).toMatch(/city:\s+"Kyoto"/);
    expect(await region(page, 'Transcript').getByRole('mark').allInnerTexts()).toEqual(['Kyoto', 'Kyoto']);
    await region(page, 'Transcript').getByRole('strong').getByText('all').waitFor();

    const diagram = region(page, 'Sequence diagram');
    expect(await diagram.innerText()).toMatch(/Judge 1.*2 more rounds.*Draft 4/s);
    expect(await diagram.innerText()).not.toContain('Judge 2');
    await button(page, 'Next match').click();
    await selected(page, 'Sequence diagram').getByText('Too little of').waitFor();
    await page.getByText('2 of 2').waitFor();
  });

  it('shows where the time went, and copies the selected call', async () => {
    const { spans, archive } = newsroom();
    await exportLog(collector.url, archive.client, { body: { stringValue: 'Opening the archive' } });
    const page = await show(spans, '?view=waterfall');
    const row = (name: RegExp) => region(page, 'Waterfall').getByRole('button', { name });
    expect(await row(/^archive/).innerText()).toContain('critical path');
    expect(await row(/^news/).innerText()).not.toContain('critical path');
    expect(await rowsOf(page, 'Where the time went').filter({ hasText: 'archive' }).innerText()).toMatch(
      /600 ms.*1,500\s+\$0\.0/s,
    );
    expect(await row(/enqueue_event/).count()).toBe(0);
    await button(page, 'Show 1 library span').click();
    await row(/enqueue_event/).waitFor();

    await row(/chat gpt-4o/).click();
    await region(page, 'Details').getByText('1,200 in (0 cached), 300 out').waitFor();
    await row(/^archive/).click();
    await region(page, 'Request').waitFor();
    await region(page, 'Logs of this trace').getByText('Opening the archive').waitFor();
    const copies = {
      JSON: '"callee": "archive"',
      curl: `What'\\''s on file?`,
      Mermaid: "a0->>a1: What's on file?",
    };
    for (const [format, text] of Object.entries(copies)) {
      await button(page, `Copy as ${format}`).click();
      await expect.poll(() => page.evaluate('navigator.clipboard.readText()')).toContain(text);
    }

    await button(page, 'Sequence').click();
    expect(await selected(page, 'Sequence diagram').innerText()).toContain("What's on file?");
    await page.goBack();
    expect(await selected(page, 'Waterfall').innerText()).toContain('archive');
  });

  it('draws only what is in sight of a long one, and reaches all of it', { timeout: 180_000 }, async () => {
    const { spans, actor } = script();
    const boss = actor('user').asks('boss', [0, 60_000], 'Do it all', 'All done');
    for (let n = 1; n <= 600; n++) {
      const reply = n === 400 ? `${'Hay. '.repeat(20_000)}A needle.` : `Did ${n}`;
      boss.asks(`worker-${n % 9}`, [n * 20, 10], `Job ${n}`, reply);
    }
    const page = await show(spans, '?q=needle');
    const inSight = async (view: string, text: string) => {
      const box = await selected(page, view).getByText(text).boundingBox();
      return box !== null && box.y > 0 && box.y + box.height < 900;
    };
    await expect.poll(() => inSight('Transcript', 'needle')).toBe(true);
    await expect.poll(() => inSight('Sequence diagram', 'Hay.')).toBe(true);
    expect(await page.locator('[data-id]').count()).toBeLessThan(100);

    await selected(page, 'Sequence diagram').press('End');
    await expect.poll(() => inSight('Transcript', 'All done')).toBe(true);
    await page.keyboard.press('ArrowUp');
    await expect.poll(() => inSight('Sequence diagram', 'Did 600')).toBe(true);
  });

  it('shows a note on its call, and no diagnosis for it', async () => {
    const { traceId, spans, actor } = script();
    const planner = actor('user').asks('planner', [0, 1000], 'Plan it');
    planner.asks('helper', [200, 100], 'Help');
    const card = { name: 'helper', url: 'http://helper.example/a2a', protocolVersion: '0.3.0', skills: [] };
    const parentSpanId = spans[2]?.spanId;
    const attributes = {
      'a2ascope.kind': 'call',
      'a2a.method.name': 'GetAgentCard',
      'a2ascope.execution.span_id': parentSpanId,
      'gen_ai.agent.name': 'helper',
      'url.full': 'http://helper.example/.well-known/agent-card.json',
      'http.response.status_code': 200,
      'a2ascope.response.body': JSON.stringify(card),
    };
    const fetched = {
      ...send({ parts: [] }),
      traceId,
      spanId: newId(8),
      parentSpanId,
      name: 'GetAgentCard',
      attributes,
    };
    const page = await show([...spans, { ...fetched, startMs: planner.client.startMs + 100 }]);

    const noted = region(page, 'Sequence diagram').getByRole('button', { name: /note Card fetch/ });
    await noted.click();
    expect(await selected(page, 'Transcript').getByRole('note').innerText()).toMatch(
      /helper's card .* has no valid .* Add /s,
    );
    await noted.dblclick();
    await region(page, 'Details').getByRole('note').waitFor();
    expect(await region(page, 'Diagnosis').count()).toBe(0);
  });
});
