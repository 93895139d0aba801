import { expect, onTestFinished, test } from 'vitest';
import type { LogRecord, SpanRecord } from '../../collector/src/model/records.js';
import { Database } from '../../collector/src/store/sqlite/database.js';
import { readFeed, saveCursor } from '../../collector/src/store/sqlite/feed.js';
import { originSaver } from '../../collector/src/store/sqlite/origins.js';
import { getSpans, getTraces, measureTraces, saveRecords } from '../../collector/src/store/sqlite/records.js';
import { tempDir } from '../support/processes.js';
import { newSpanId, newTraceId } from '../support/telemetry.js';

const origin = { resource: { 'service.name': 'desk' }, scope: { name: '', version: '', attributes: {} } };
const LONG = 'A "long" text, with a \\ and a \u0001 and a \u0002 in it. '.repeat(10);

function spanIn(traceId: string, attributes = {}): SpanRecord {
  const times = { startNano: '1', endNano: '2' };
  const rest = { status: 'unset', statusMessage: '', events: [], links: [] };
  return {
    origin,
    traceId,
    spanId: newSpanId(),
    parentSpanId: null,
    name: 'n',
    kind: 'client',
    attributes,
    ...times,
    ...rest,
  };
}

function progressOf({ traceId, spanId }: SpanRecord, body: string): LogRecord {
  return { origin, traceId, spanId, timeNano: '1', severity: '', eventName: 'a2ascope.progress', body, attributes: {} };
}

/** Each connection has a cache of its own, so a new one has only the file to go by. */
function newStore() {
  const folder = tempDir();
  const opened: Database[] = [];
  onTestFinished(() => {
    for (const database of opened) database.close();
    folder.remove();
  });
  return () => opened[opened.push(new Database(folder.path, 'write')) - 1];
}

const save = (database: Database, ...records: (SpanRecord | LogRecord)[]) =>
  database.write(() => saveRecords(database, records, originSaver(database), 5));
const arrived = (records: object[]) => records.map((record) => ({ ...record, arrivedMs: 5 }));

test('after a restart, repeats and stored texts are still known, and all comes back as it was sent', () => {
  const open = newStore();
  const traceId = newTraceId();
  const spans = Array.from({ length: 450 }, (_, index) => spanIn(traceId, { index, text: LONG }));
  const logs = [progressOf(spans[0], LONG), progressOf(spans[0], 'more')];
  save(open(), logs[0], ...spans.slice(0, 300));
  save(open(), ...spans, ...logs);

  const database = open();
  expect(getTraces(database, [traceId])).toEqual([{ traceId, spans: arrived(spans), logs: arrived(logs) }]);
  expect(getSpans(database, traceId, [spans[449].spanId]).spans).toEqual(arrived([spans[449]]));
  expect(measureTraces(database, [traceId])).toMatchObject({ spans: 450, logs: 2 });
  expect(database.ids('SELECT length(bodies) / 16 AS id FROM segments')).toEqual([1, 0, 0]);
});

test('what was rolled back is not taken for stored', () => {
  const open = newStore();
  const database = open();
  const [first, other] = [spanIn(newTraceId()), spanIn(newTraceId(), { text: 'other' })];
  const second = spanIn(first.traceId, { text: LONG });
  save(database, first);
  const failing = () => {
    save(database, second);
    throw new Error('the disk is full');
  };
  expect(() => database.write(failing)).toThrow('the disk is full');
  save(database, other);
  save(database, second);
  for (const reader of [database, open()]) {
    const traces = getTraces(reader, [first.traceId, other.traceId]);
    expect(traces.map(({ spans }) => spans)).toEqual([arrived([first, second]), arrived([other])]);
  }
});

test('the feed gives a trace again only for what came after it was read', () => {
  const database = newStore()();
  const [early, late] = [newTraceId(), newTraceId()];
  for (const traceId of [early, late, early, late]) save(database, spanIn(traceId));
  const next = (meanwhile = () => {}) => {
    const feed = readFeed(database, 1);
    meanwhile();
    if (feed) saveCursor(database, feed.cursor);
    return feed && [feed.traceIds, feed.records];
  };
  expect(next()).toEqual([[early], 1]);
  expect(next(() => save(database, spanIn(late)))).toEqual([[late], 1]);
  expect(next()).toEqual([[late], 3]);
  expect(next()).toBeNull();
});
