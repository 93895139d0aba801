import { afterAll, beforeAll, expect, it } from 'vitest';
import { type Collector, startCollector } from '../support/collector.js';
import { freePort } from '../support/processes.js';
import { describeInBrowser, overflowOf, region, rowsOf } from './harness.js';
import { exportLog, exportSpans, newId, type PreparedSpan, send } from './telemetry.js';

describeInBrowser('the dashboard on unusual content', (open) => {
  let collector: Collector;
  beforeAll(async () => {
    collector = await startCollector();
  });
  afterAll(() => collector?.stop());

  async function openConversation(call: PreparedSpan, options?: Parameters<typeof open>[1]) {
    await exportSpans(collector.url, call);
    await collector.caughtUp();
    const page = await open(`${collector.url}/conversations/${call.traceId}`, options);
    await region(page, 'Transcript').waitFor();
    return page;
  }

  it('shows hostile text as text, on every page', async () => {
    const elsewhere = `http://127.0.0.1:${await freePort()}`;
    const markup = `<img src="${elsewhere}/a.png" onerror="alert(1)"><script>alert(2)</script>`;
    const markdown = `[click](javascript:alert(3)) ![pixel](${elsewhere}/b.png) ${elsewhere}/bare`;
    const callee = '<b>bold</b>/?#% agent';
    const page = await openConversation(
      send({
        callee,
        parts: [{ text: markup }, { data: { [markup]: markup } }],
        reply: [{ text: markdown }, { url: 'javascript:alert(4)', filename: '<i>x</i>.png', mediaType: 'image/png' }],
      }),
    );
    const injected = page.locator('main').locator('img, script, b, i, a[href^="javascript" i]');

    await page.getByRole('img', { name: 'Image, not loaded' }).waitFor();
    expect(await region(page, 'Transcript').getByRole('link').allInnerTexts()).toEqual([`${elsewhere}/bare`]);
    expect(await injected.count()).toBe(0);
    const transcript = await region(page, 'Transcript').innerText();
    for (const text of [markup, 'javascript:alert(3)', '/b.png', callee, 'javascript:alert(4)'])
      expect(transcript).toContain(text);
    await page.getByRole('button', { name: 'Raw' }).first().click();
    expect(await region(page, 'Request').innerText()).toContain('<script>alert(2)</script>');
    expect(await injected.count()).toBe(0);

    await page.getByRole('link', { name: callee }).click();
    await page.getByRole('heading', { name: callee }).waitFor();
    expect(await rowsOf(page, 'Conversations').first().innerText()).toContain('<img src=');
    expect(await injected.count()).toBe(0);
  });

  it('keeps long, Japanese and right-to-left text inside a phone-sized window', async () => {
    const long = `${'x'.repeat(30_000)}THE END`;
    const page = await openConversation(
      send({
        callee: 'agent-with-a-very-long-name-'.repeat(6),
        parts: [
          { text: 'ما هي حالة الطقس في القاهرة غدًا؟'.repeat(5) },
          { text: '明日の天気を教えてください。'.repeat(20) },
        ],
        reply: [{ text: long }],
      }),
      { viewport: { width: 390, height: 800 } },
    );
    const transcript = region(page, 'Transcript');
    expect(await transcript.innerText()).not.toContain('THE END');
    await transcript.getByRole('button', { name: 'Show all 30,007 characters' }).click();
    expect(await transcript.innerText()).toContain(long);
    expect(await overflowOf(page)).toBe(0);

    for (const section of ['Conversations', 'Agents', 'Traces', 'Overview']) {
      await page.getByRole('navigation').getByRole('link', { name: section }).click();
      await page.getByRole('heading', { name: section, exact: true }).waitFor();
      await page.getByRole('table').last().waitFor();
      expect(await overflowOf(page), section).toBe(0);
    }
  });

  it('marks content that was cut or hidden', async () => {
    const page = await openConversation(
      send({
        parts: [{ text: 'The start of a long', 'a2ascope.omitted': 'cut', 'a2ascope.size': 90_000 }],
        reply: [{ text: '', 'a2ascope.omitted': 'hidden', 'a2ascope.size': 12 }],
      }),
    );
    expect(await region(page, 'Transcript').innerText()).toMatch(/The start of a long\s+Cut:.*Text hidden:/s);
  });

  it('marks a link that was inferred because trace context was lost', async () => {
    const call = send({ parts: [{ text: 'Through a gateway' }], reply: [{ text: 'Got it' }] });
    await exportSpans(collector.url, {
      ...call,
      service: 'helper',
      kind: 'server',
      traceId: newId(16),
      spanId: newId(8),
    });
    const page = await openConversation(call);
    for (const view of ['Sequence diagram', 'Transcript']) {
      expect(await region(page, view).getByText('inferred').count()).toBe(1);
    }
  });

  it('names an error that came inside HTTP 200', async () => {
    const call = send({ parts: [{ text: 'Carry on' }] });
    Object.assign(call.attributes, {
      'http.response.status_code': 200,
      'error.type': 'TASK_NOT_FOUND',
      'a2ascope.error.layer': 'rpc',
      'a2ascope.error.message': 'No task 42',
    });
    const page = await openConversation(call);
    expect(await region(page, 'Transcript').innerText()).toMatch(/A2A error: TASK_NOT_FOUND\s+No task 42/);
    expect(await region(page, 'Sequence diagram').innerText()).toContain('TASK_NOT_FOUND');
  });

  it('reads a trace that has nothing to do with A2A, with its logs', async () => {
    const shared = { service: 'shop', traceId: newId(16), startMs: Date.now() };
    const root: PreparedSpan = { ...shared, spanId: newId(8), name: 'GET /cart', kind: 'server', attributes: {} };
    const query: PreparedSpan = {
      ...shared,
      spanId: newId(8),
      parentSpanId: root.spanId,
      name: 'SELECT carts',
      kind: 'client',
      attributes: { 'db.system.name': 'sqlite' },
    };
    await exportSpans(collector.url, root, query);
    await exportLog(collector.url, query, { severityText: 'WARN', body: { stringValue: 'Slow query' } });

    const page = await open(`${collector.url}/traces?service=shop`);
    await page.getByRole('link', { name: 'GET /cart' }).click();
    await region(page, 'Waterfall')
      .getByRole('button', { name: /SELECT carts/ })
      .click();
    await expect.poll(() => region(page, 'Details').innerText()).toMatch(/db\.system\.name\s+sqlite.*Slow query/s);
  });

  it("follows the system's theme until the reader chooses", async () => {
    const page = await open(`${collector.url}/no-such-page`, { colorScheme: 'dark' });
    await page.getByText('There is no such page').waitFor();
    const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor');
    const dark = await background();
    await page.getByRole('button', { name: 'Switch theme' }).click();
    const light = await background();
    expect(light).not.toBe(dark);
    await page.reload();
    expect(await background()).toBe(light);
  });
});
