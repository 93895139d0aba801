import { randomBytes } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { archiveRecords } from '../../collector/src/import/archive.js';
import type { Alert, Delivery } from '../../collector/src/model/alerts.js';
import { BUCKET_WIDTHS_MS } from '../../collector/src/model/buckets.js';
import { parseSize } from '../../collector/src/model/sizes.js';
import { decodeRequest } from '../../collector/src/otlp/decode.js';
import { openPipeline, type Pipeline } from '../collector/pipeline.js';
import { type Export, heartbeatExport, pairs, progressExport, spansExport } from '../support/otlp-json.js';
import { span } from '../support/telemetry.js';
import { agent, ask, DAY_MS, failing, sweep } from './harness.js';

const titles = async (pipeline: Pipeline) => (await pipeline.conversations()).map(({ title }) => title).sort();
const inDays = (days: number) => Date.now() + days * DAY_MS;
const bulk = () => randomBytes(15_000).toString('base64');

/** For each width of bucket. */
function callsCounted({ store }: Pipeline) {
  return Promise.all(
    BUCKET_WIDTHS_MS.map(async (widthMs) => {
      const rollups = await store.findRollups([{ widthMs, fromMs: 0, toMs: 1e14 }], { withImported: true });
      return rollups.reduce((sum, { tally }) => sum + tally.calls, 0);
    }),
  );
}

const modelSpan = ({ server }: ReturnType<typeof ask>) =>
  span(agent, {
    ...{ traceId: server.traceId, parentSpanId: server.spanId, name: 'chat', startMs: server.startMs },
    attributes: { 'gen_ai.operation.name': 'chat', 'gen_ai.request.model': 'm', 'gen_ai.usage.input_tokens': 7 },
  });

const resource = { attributes: pairs({ 'service.name': 'other' }) };

const looseLog = (text: string): Export => ({
  signal: 'logs',
  body: { resourceLogs: [{ resource, scopeLogs: [{ logRecords: [{ body: { stringValue: text } }] }] }] },
});

const point = (value: number): Export => {
  const metrics = [{ name: 'depth', gauge: { dataPoints: [{ timeUnixNano: `${value}000000`, asInt: value }] } }];
  return { signal: 'metrics', body: { resourceMetrics: [{ resource, scopeMetrics: [{ metrics }] }] } };
};

describe('by age', () => {
  test('a conversation goes whole, once its latest trace is old, and a plain trace goes too', async () => {
    const pipeline = openPipeline();
    const [first, second] = [ask('two turns', { contextId: 'c' }), ask('again', { contextId: 'c', at: 1000 })];
    const plain = span(agent);
    await pipeline.send(first.spans, ask('single').spans, plain);
    await pipeline.ingest(spansExport(second.spans), inDays(20));
    await pipeline.verdicts();

    expect((await sweep(pipeline, 29)).steps).toEqual([]);
    await sweep(pipeline, 31);
    expect(await pipeline.conversations()).toMatchObject([{ title: 'two turns', callCount: 2 }]);
    expect(await pipeline.query('getTrace', plain.traceId)).toBeNull();
    expect(await pipeline.search('single')).toEqual([]);

    expect((await sweep(pipeline, 51)).steps.flat().sort()).toEqual([first.id, second.id].sort());
    expect(await pipeline.query('getStatus')).toMatchObject({ spans: 0 });
  });

  test('pinned, open and unread ones stay, but an abandoned one does not', async () => {
    const pipeline = openPipeline();
    const [pinned, hung] = [ask('pinned', { contextId: 'c' }), ask('hung')];
    await pipeline.send(pinned.spans, ask('waiting', { state: 'input-required' }).spans, ask('over').spans);
    await pipeline.store.setPinned([pinned.id], true);
    await pipeline.send(ask('a later turn', { contextId: 'c', at: 1000 }).spans);
    await pipeline.verdicts();
    await pipeline.ingest(progressExport(hung.client));
    await pipeline.catchUp();
    await pipeline.ingest(spansExport(ask('unread').spans));

    await sweep(pipeline, 31);
    await pipeline.catchUp();
    expect(await titles(pipeline)).toEqual(['hung', 'pinned', 'unread', 'waiting']);
    await sweep(pipeline, 61);
    await pipeline.verdicts();
    expect(await pipeline.conversations()).toMatchObject([{ title: 'pinned', callCount: 2 }]);
    expect(await pipeline.store.getFacts('doing')).toEqual([]);

    await pipeline.store.setPinned([pinned.id], false);
    await sweep(pipeline, 61);
    expect(await titles(pipeline)).toEqual([]);
  });

  test('nothing goes when it is off', async () => {
    const pipeline = openPipeline();
    await pipeline.send(ask('kept').spans);
    await pipeline.verdicts();
    const before = await pipeline.storage.rowCounts();
    await sweep(pipeline, 9999, { contentMs: Infinity });
    expect(await pipeline.storage.rowCounts()).toEqual(before);
  });

  test('figures outlive their calls, and late spans add to them', async () => {
    const pipeline = openPipeline();
    const [first, pinned] = [ask('first'), ask('pinned')];
    await pipeline.send(first.spans, modelSpan(first), ask('second').spans, pinned.spans);
    await pipeline.store.setPinned([pinned.id], true);
    await pipeline.verdicts();
    await sweep(pipeline, 31);
    expect(await callsCounted(pipeline)).toEqual([3, 3, 3]);

    await pipeline.send(ask('late').spans);
    expect(await callsCounted(pipeline)).toEqual([4, 4, 4]);
    await pipeline.store.setPinned([pinned.id], false);
    await pipeline.verdicts();
    await sweep(pipeline, 31);
    await pipeline.send(ask('later').spans);
    expect(await titles(pipeline)).toEqual(['later']);
    expect(await callsCounted(pipeline)).toEqual([5, 5, 5]);
    const usage = await pipeline.store.findUsage([{ widthMs: BUCKET_WIDTHS_MS[0], fromMs: 0, toMs: 1e14 }]);
    expect(usage).toMatchObject([{ tally: { input: 7 } }]);
  });

  test('a finding outlives its conversation, and says that it has expired', async () => {
    const pipeline = openPipeline();
    const one = failing('doomed', 'out of paper');
    await pipeline.send(one.spans);
    const [{ id }] = (await pipeline.verdicts()).findings;
    await sweep(pipeline, 31);
    await pipeline.send(ask('newcomer').spans);
    expect(await pipeline.query('getFinding', id)).toMatchObject({
      summary: expect.stringContaining('out of paper'),
      evidence: [{ traceId: one.id, conversationId: null, removed: 'expired' }],
    });
    expect(await pipeline.query('getKeeping', one.id)).toMatchObject({ removed: { reason: 'expired' } });
    expect(await pipeline.conversations()).toMatchObject([{ title: 'newcomer', findingKinds: [] }]);
  });

  test('imported history ages from its import, and is counted once when it is imported again', async () => {
    const pipeline = openPipeline();
    const body = Buffer.from(JSON.stringify(spansExport(ask('ancient', { at: -2000 * DAY_MS }).spans).body));
    async function importIt() {
      const { batch } = decodeRequest({ signal: 'traces', encoding: 'json', gzipped: false, body });
      await archiveRecords(pipeline.store, batch, Date.now());
      await pipeline.catchUp();
    }
    await importIt();
    await sweep(pipeline, 29);
    expect([await titles(pipeline), await callsCounted(pipeline)]).toEqual([['ancient'], [1, 1, 1]]);
    await sweep(pipeline, 31);
    expect(await titles(pipeline)).toEqual([]);
    await importIt();
    expect([await titles(pipeline), await callsCounted(pipeline)]).toEqual([['ancient'], [1, 1, 1]]);
  });

  test('every table that grows is emptied in the end', async () => {
    const pipeline = openPipeline();
    const one = failing('doomed', 'out of paper', { contextId: 'c' });
    await pipeline.ingest(progressExport(one.client));
    await pipeline.send(one.spans, modelSpan(one), ask(bulk()).spans);
    const goodbye = heartbeatExport(agent, 1, { 'a2ascope.exit': 'goodbye' });
    for (const sent of [looseLog(bulk()), point(1), goodbye]) await pipeline.ingest(sent);
    await pipeline.verdicts();
    await pipeline.store.saveAlerting({
      alerts: [{ id: 'a', status: 'resolved', archived: true, resolvedMs: Date.now() } as Alert],
      deliveries: [{ id: 'd', status: 'sent', finishedMs: Date.now() } as Delivery],
      droppedIds: [],
      facts: Array.from({ length: 1100 }, (_, key) => ({ shelf: 'questions', key: String(key), value: [] })),
    });
    const { content, history, lasting } = pipeline.storage.tables;
    const filled = async () => {
      while (!(await pipeline.store.reclaimSpace()));
      return Object.keys(await pipeline.storage.rowCounts()).sort();
    };
    expect(await filled()).toEqual(expect.arrayContaining(content));

    await sweep(pipeline, 31);
    expect(await filled()).toEqual([...history, ...lasting].sort());
    await sweep(pipeline, 212);
    expect(await filled()).toEqual(lasting);
    expect(await pipeline.store.getFacts('questions')).toHaveLength(1000);
  });

  test('a pinned conversation keeps its findings, its names and its instances past all periods', async () => {
    const pipeline = openPipeline();
    const named = { ...agent, card: 'Card name' };
    const one = failing('pinned', 'out of paper', { to: named, seenBy: 'client' });
    const lost = ask('lost', { under: one.client });
    await pipeline.ingest(progressExport(lost.server));
    await pipeline.ingest(heartbeatExport(agent, 1, { 'a2ascope.exit': 'goodbye' }));
    await pipeline.send(ask('names it', { to: named }).spans, one.spans);
    await pipeline.verdicts();
    await pipeline.store.setPinned([one.id], true);
    const before = await pipeline.query('getConversation', one.id);
    expect(before).toMatchObject({
      calls: [{ callee: 'agent' }, { lost: true }],
      findings: expect.arrayContaining([expect.anything()]),
    });
    await sweep(pipeline, 999);
    expect(await pipeline.conversations()).toEqual([before]);
  });
});

describe('by size', () => {
  async function fill(pipeline: Pipeline, count: number) {
    const all = Array.from({ length: count }, (_, index) => ask(bulk(), { at: -index }));
    for (const [index, one] of all.entries()) await pipeline.ingest(spansExport(one.spans), Date.now() + index);
    await pipeline.verdicts();
    return all.map(({ id }) => id);
  }

  test('the oldest go in small steps, and the files shrink below the cap', async () => {
    const pipeline = openPipeline();
    await pipeline.ingest(looseLog('oldest'), inDays(-1));
    const ids = await fill(pipeline, 100);
    await pipeline.ingest(looseLog('newest'), inDays(1));
    await pipeline.store.setPinned([ids[0]], true);
    const maxBytes = 3e6;
    expect(await pipeline.storage.bytes()).toBeGreaterThan(2 * maxBytes);

    const { isOverCap, steps } = await sweep(pipeline, 0, { maxBytes });
    expect(isOverCap).toBe(false);
    expect(steps.flat()).toEqual(ids.slice(1, steps.flat().length + 1));
    expect(Math.max(...steps.map((step) => step.length))).toBeLessThan(20);
    expect(await pipeline.storage.bytes()).toBeLessThan(maxBytes);
    expect(await pipeline.storage.bytes()).toBeGreaterThan(0.7 * maxBytes);
    expect((await pipeline.store.findLogs({}, { limit: 9 })).items).toMatchObject([{ body: 'newest' }]);
    expect(await callsCounted(pipeline)).toEqual([100, 100, 100]);
  });

  test('what has to stay is reported when it alone is over the cap', async () => {
    const pipeline = openPipeline();
    const ids = await fill(pipeline, 50);
    await pipeline.store.setPinned(ids.slice(1), true);
    expect(await sweep(pipeline, 0, { maxBytes: 2e6 })).toEqual({ isOverCap: true, steps: [[ids[0]]] });
    expect(await callsCounted(pipeline)).toEqual([50, 50, 50]);
  });

  test('history that takes over half of the cap gives way, oldest first', async () => {
    const pipeline = openPipeline();
    const alerts = Array.from({ length: 6000 }, (_, index) => {
      return {
        id: `${index}`,
        archived: true,
        summary: randomBytes(750).toString('base64'),
        resolvedMs: inDays(index / 60 - 100),
      } as Alert;
    });
    await pipeline.store.saveAlerting({ alerts, deliveries: [], droppedIds: [], facts: [] });
    await fill(pipeline, 3);
    await sweep(pipeline, 0, { maxBytes: 5e6 });
    expect(await titles(pipeline)).toHaveLength(3);
    const { items } = await pipeline.store.findAlerts({}, { limit: alerts.length });
    expect(items.length).toSatisfy((left) => left > 1000 && left < 3000);
    expect(items).toEqual(alerts.slice(-items.length).reverse());
  });

  test.each([
    ['10GB', 10e9],
    ['1.5 mb', 1.5e6],
    ['2GiB', 2 ** 31],
    ['10', undefined],
    ['-1GB', undefined],
  ])('%s is read as %s', (text, bytes) => expect(parseSize(text)).toBe(bytes));
});
