import { expect, test } from 'vitest';
import { InvalidCursor } from '../../../collector/src/store/store.js';
import { newTraceId } from '../../support/telemetry.js';
import {
  ALL_TIME,
  AT,
  AWKWARD,
  addTraces,
  allPages,
  batch,
  drain,
  logRecord,
  metric,
  openStorage,
  spanRecord,
} from '../things.js';

const bySpanId = (a, b) => a.spanId.localeCompare(b.spanId);

test('records come back as they were given, and are counted once however often they are sent', async () => {
  const { store } = openStorage();
  const text = `${AWKWARD} \ud83d`;
  const first = spanRecord({ name: text, attributes: { [text]: [text, 0.1 + 0.2, { deep: null }] } });
  const { traceId } = first;
  const second = spanRecord({ traceId, events: [{ name: 'e', timeNano: '18446744073709551615', attributes: {} }] });
  const log = logRecord(text, { traceId, spanId: second.spanId });
  await store.append(batch({ spans: [first, first], logs: [log] }), AT);
  const before = await store.measureTraces([traceId]);
  await store.append(batch({ spans: [{ ...first, name: 'changed' }], logs: [log] }), AT + 1);
  expect(await store.measureTraces([traceId])).toEqual(before);
  await store.append(batch({ spans: [first, second] }), AT + 2);

  const [trace, ...others] = await store.getTraces([newTraceId(), traceId]);
  const spans = [
    { ...first, arrivedMs: AT },
    { ...second, arrivedMs: AT + 2 },
  ];
  const logs = [{ ...log, arrivedMs: AT }];
  expect([trace.spans.sort(bySpanId), trace.logs, others]).toEqual([spans.toSorted(bySpanId), logs, []]);
  expect(await store.getSpans(traceId, [second.spanId])).toEqual({ traceId, spans: [spans[1]], logs });
  expect(await store.getSpans(newTraceId(), [second.spanId])).toMatchObject({ spans: [], logs: [] });
  expect(await store.getFirstSpanIds(traceId, 1)).toEqual([first.spanId]);
  expect(await store.getStatus()).toMatchObject({ spans: 2 });
  const after = await store.measureTraces([traceId, newTraceId()]);
  expect(after).toMatchObject({ spans: 2, logs: 1 });
  expect((await store.measureTraces([traceId])).version).not.toBe(before.version);
});

test("the SDK's copy of a span replaces the host's own, whichever comes first", async () => {
  const { store } = openStorage();
  const [early, late] = [spanRecord(), spanRecord()];
  const copyOf = (span) => ({ ...span, attributes: { 'a2ascope.kind': 'work' } });
  await store.append(batch({ spans: [copyOf(early), late] }), AT);
  await drain(store);
  await store.append(batch({ spans: [early, copyOf(late)] }), AT + 1);
  const traces = await store.getTraces([early.traceId, late.traceId]);
  expect(traces.map(({ spans }) => spans)).toMatchObject([[copyOf(early)], [copyOf(late)]]);
  expect(await drain(store)).toContain(late.traceId);
  expect(await store.getStatus()).toMatchObject({ spans: 2 });
});

test('log records are listed newest first and once, without progress records', async () => {
  const { store } = openStorage();
  const [traceId] = await addTraces(store, 1);
  const inTrace = (body: string) => logRecord(body, { traceId });
  const progress = logRecord('progress', { traceId, eventName: 'a2ascope.progress' });
  const batches = [
    [inTrace('a'), progress, inTrace('b'), inTrace('c')],
    [logRecord('d'), logRecord('e')],
    [inTrace('f')],
  ];
  for (const [index, logs] of [...batches, batches.flat()].entries()) await store.append(batch({ logs }), AT + index);
  const bodies = async (filter) =>
    (await allPages((page) => store.findLogs(filter, page))).map(({ body }) => body).join('');
  expect([await bodies({}), await bodies({ traceId })]).toEqual(['fedcba', 'fcba']);
  await expect(store.findLogs({}, { limit: 1, cursor: 'nonsense' })).rejects.toThrow(InvalidCursor);
});

test('metric points are kept once, by series and in order of time', async () => {
  const { store } = openStorage();
  const metrics = [metric('depth', AT + 2, 2), metric('depth', AT + 1, 1), metric(AWKWARD, AT, 5), metric('old', 1, 0)];
  await store.append(batch({ metrics }), AT);
  await store.append(batch({ metrics: [metric('depth', AT + 2, 99), metric('depth', AT + 3, 3)] }), AT + 1);
  async function find(filter) {
    const series = await allPages((page) => store.findMetrics({ ...ALL_TIME, ...filter }, page));
    return Object.fromEntries(series.map(({ name, points }) => [name, points.map(({ values }) => values.value)]));
  }
  expect(await find({ service: 'agent' })).toEqual({ depth: [1, 2, 3], [AWKWARD]: [5], old: [0] });
  expect(await find({ fromMs: AT + 1, toMs: AT + 3 })).toEqual({ depth: [1, 2] });
  expect(await find({ service: 'other' })).toEqual({});
  const { items } = await store.findMetrics({ ...ALL_TIME, name: AWKWARD }, { limit: 5 });
  expect(items).toEqual([{ ...metrics[2].series, points: [metrics[2].point] }]);
});

test('an import is marked before its records, and keeps its mark when they are dropped for fuller ones', async () => {
  const { store } = openStorage();
  const [[live], span] = [await addTraces(store, 1), spanRecord()];
  const { traceId } = span;
  const mark = { importedMs: AT + 5, snapshotId: traceId };
  const snapshot = { id: traceId, exportedMs: AT, hasContent: false, claims: [], lostIds: [], awaitedIds: ['a'] };
  await store.saveSnapshot(snapshot);
  await store.markImported([traceId], mark);
  const marks = new Map([
    [live, null],
    [traceId, mark],
  ]);
  expect(await store.getImportMarks([live, traceId, newTraceId()])).toEqual(marks);

  await store.append(batch({ spans: [span] }), AT + 5);
  const { version } = await store.measureTraces([traceId]);
  await store.dropRecords([traceId]);
  expect([await store.getImportMarks([live, traceId]), (await store.getStatus()).spans]).toEqual([marks, 1]);
  await store.append(batch({ spans: [{ ...span, name: 'fuller' }] }), AT + 5);
  expect(await store.getTraces([traceId])).toMatchObject([{ spans: [{ name: 'fuller' }] }]);
  expect((await store.measureTraces([traceId])).version).not.toBe(version);

  expect(await store.getSnapshot(traceId)).toEqual(snapshot);
  await store.removeTraces([traceId], 'expired', AT + 9);
  expect([await store.getSnapshot(traceId), await store.getImportMarks([traceId])]).toEqual([null, new Map()]);
});
