/** Spans and log records. */

import { EventName } from '#sdk/wire/telemetry';
import { groupBy, memoise } from '../../model/collections.js';
import type { Arrived, LogRecord, Origin, SpanRecord, TraceRecords } from '../../model/records.js';
import type { Page, PageRequest } from '../store.js';
import { type Database, digestOf, traceKey } from './database.js';
import { originLoader } from './origins.js';
import { compress, decompress, pack, unpack } from './packing.js';
import { END, positionOf, toPage } from './paging.js';

const NO_TRACE = 0;

export function saveRecords(
  database: Database,
  records: (SpanRecord | LogRecord)[],
  saveOrigin: (origin: Origin) => number,
  arrivedMs: number,
): void {
  let newSpans = 0;
  for (const [traceId, traceRecords] of groupBy(records, (record) => record.traceId)) {
    const trace = traceId === null ? NO_TRACE : saveTrace(database, traceId);
    const saveBody = bodySaver(database, trace);
    let added = 0;
    for (const record of traceRecords) {
      const place = { trace, origin: saveOrigin(record.origin), arrivedMs, saveBody };
      const isSpan = 'kind' in record;
      if (!(isSpan ? saveSpan(database, record, place) : saveLog(database, record, place))) continue;
      added += 1;
      if (isSpan) newSpans += 1;
    }
    if (added > 0 && trace !== NO_TRACE) database.run('INSERT INTO feed VALUES (NULL, ?, ?)', trace, added);
  }
  if (newSpans > 0) database.run(`UPDATE counters SET value = value + ? WHERE name = 'spans'`, newSpans);
}

interface Place {
  trace: number;
  origin: number;
  arrivedMs: number;
  saveBody: (text: string) => number;
}

function saveTrace(database: Database, traceId: string): number {
  return traceKey(database, traceId) ?? database.insert('INSERT INTO traces VALUES (NULL, unhex(?))', traceId);
}

/** Returns whether it was new. */
function saveSpan(database: Database, span: SpanRecord, { trace, origin, arrivedMs, saveBody }: Place): boolean {
  const { origin: _, traceId: __, spanId, ...fields } = span;
  if (database.get('SELECT 1 FROM spans WHERE trace = ? AND span_id = unhex(?)', trace, spanId)) return false;
  const packed = pack(fields, saveBody);
  database.run('INSERT INTO spans VALUES (NULL, ?, unhex(?), ?, ?, ?)', trace, spanId, origin, arrivedMs, packed);
  return true;
}

/** Returns whether it was new. A log record has no id, so a repeat is told by its content. */
function saveLog(database: Database, log: LogRecord, { trace, origin, arrivedMs, saveBody }: Place): boolean {
  const { origin: _, traceId: __, ...fields } = log;
  const digest = digestOf(JSON.stringify([origin, fields]));
  if (database.get('SELECT 1 FROM logs WHERE trace = ? AND digest = ?', trace, digest)) return false;
  const isProgress = Number(log.eventName === EventName.progress);
  const packed = pack(fields, saveBody);
  database.run(
    'INSERT INTO logs VALUES (NULL, ?, ?, ?, ?, ?, ?)',
    trace,
    digest,
    origin,
    arrivedMs,
    isProgress,
    packed,
  );
  return true;
}

function bodySaver(database: Database, trace: number): (text: string) => number {
  return memoise((text) => {
    const digest = digestOf(text);
    return (
      database.ids('SELECT id FROM bodies WHERE trace = ? AND digest = ?', trace, digest)[0] ??
      database.insert('INSERT INTO bodies VALUES (NULL, ?, ?, ?)', trace, digest, compress(text))
    );
  });
}

interface Row {
  origin: number;
  arrivedMs: number;
  packed: Buffer;
  /** The fields of the record that are columns. */
  [field: string]: unknown;
}

function recordLoader(database: Database): <Record>(row: Row) => Arrived<Record> {
  const loadOrigin = originLoader(database);
  const loadBody = memoise((id: number) => {
    const row = database.get<{ packed: Buffer }>('SELECT packed FROM bodies WHERE id = ?', id);
    if (!row) throw new Error(`The store is damaged: body ${id} is missing`);
    return decompress(row.packed);
  });
  return <Record>({ origin, packed, ...columns }: Row) => ({
    ...unpack<Record>(packed, loadBody),
    ...columns,
    origin: loadOrigin(origin),
  });
}

export function getTraces(database: Database, traceIds: string[]): TraceRecords[] {
  const load = recordLoader(database);
  return traceIds.flatMap((traceId) => {
    const trace = traceKey(database, traceId);
    if (trace === undefined) return [];
    const columns = '? AS traceId, origin, arrived_ms AS arrivedMs, packed';
    const spans = database.all<Row>(
      `SELECT ${columns}, lower(hex(span_id)) AS spanId FROM spans WHERE trace = ?`,
      traceId,
      trace,
    );
    const logs = database.all<Row>(`SELECT ${columns} FROM logs WHERE trace = ?`, traceId, trace);
    return [{ traceId, spans: spans.map(load<SpanRecord>), logs: logs.map(load<LogRecord>) }];
  });
}

export function findLogs(database: Database, page: PageRequest): Page<Arrived<LogRecord>> {
  const rows = database.all<Row & { id: number }>(
    `SELECT logs.id, nullif(lower(hex(trace_id)), '') AS traceId, origin, arrived_ms AS arrivedMs, packed
     FROM logs LEFT JOIN traces ON traces.id = trace
     WHERE NOT is_progress AND logs.id < ? ORDER BY logs.id DESC LIMIT ?`,
    ...positionOf(page, [END]),
    page.limit + 1,
  );
  const load = recordLoader(database);
  return toPage(
    rows,
    page,
    (row) => [row.id],
    ({ id: _, ...row }) => load<LogRecord>(row),
  );
}
