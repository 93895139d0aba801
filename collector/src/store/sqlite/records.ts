/** Spans and log records. */

import { Attr, EventName } from '#sdk/wire/telemetry';
import { groupBy, memoise } from '../../model/collections.js';
import type { Arrived, LogRecord, Origin, SpanRecord, TraceRecords } from '../../model/records.js';
import type { Page, PageRequest } from '../store.js';
import { countBundled, getBundled, saveBundles } from './bundles.js';
import { type Database, digestOf, traceKey } from './database.js';
import { originLoader } from './origins.js';
import { compress, decompress, pack, unpack } from './packing.js';
import { END, positionOf, toPage } from './paging.js';

const NO_TRACE = 0;
const COLUMNS = '? AS traceId, origin, arrived_ms AS arrivedMs, packed';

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
    const bundled = saveBundles(database, traceRecords, { trace, arrivedMs }, saveOrigin);
    let { added } = bundled;
    newSpans += added;
    for (const record of bundled.rest) {
      const place = { trace, origin: saveOrigin(record.origin), arrivedMs, saveBody };
      const isSpan = 'kind' in record;
      const outcome = isSpan ? saveSpan(database, record, place) : saveLog(database, record, place);
      if (outcome !== 'known') added += 1;
      if (isSpan && outcome === 'new') newSpans += 1;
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

export function saveTrace(database: Database, traceId: string): number {
  return traceKey(database, traceId) ?? database.insert('INSERT INTO traces VALUES (NULL, unhex(?))', traceId);
}

type Saved = 'new' | 'known' | 'replaced';

/** Only the SDK's copy of a host's span says which call it served, so the copy is kept whichever comes first. */
function saveSpan(database: Database, span: SpanRecord, { trace, origin, arrivedMs, saveBody }: Place): Saved {
  const { origin: _, traceId: __, spanId, ...fields } = span;
  const known = database.get<RecordRow>(
    'SELECT origin, packed FROM spans WHERE trace = ? AND span_id = unhex(?)',
    trace,
    spanId,
  );
  if (known && (!isCopy(span) || isCopy(recordLoader(database)<SpanRecord>(known)))) return 'known';
  const packed = pack(fields, saveBody);
  database.run(
    'INSERT OR REPLACE INTO spans VALUES (NULL, ?, unhex(?), ?, ?, ?)',
    trace,
    spanId,
    origin,
    arrivedMs,
    packed,
  );
  return known ? 'replaced' : 'new';
}

function isCopy({ attributes }: SpanRecord): boolean {
  return attributes[Attr.kind] === 'work' || attributes[Attr.kind] === 'agent';
}

/** A log record has no id, so a repeat is told by its content. */
function saveLog(database: Database, log: LogRecord, { trace, origin, arrivedMs, saveBody }: Place): Saved {
  const { origin: _, traceId: __, ...fields } = log;
  const digest = digestOf(JSON.stringify([origin, fields]));
  if (database.get('SELECT 1 FROM logs WHERE trace = ? AND digest = ?', trace, digest)) return 'known';
  const isProgress = Number(log.eventName === EventName.progress);
  const packed = pack(fields, saveBody);
  database.run(
    'INSERT INTO logs VALUES (NULL, ?, ?, ?, ?, ?, unhex(?), ?)',
    trace,
    digest,
    origin,
    arrivedMs,
    isProgress,
    log.spanId,
    packed,
  );
  return 'new';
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

export interface RecordRow {
  origin: number;
  arrivedMs: number;
  packed: Buffer;
  /** The fields of the record that are columns. */
  [field: string]: unknown;
}

export function recordLoader(database: Database): <Record>(row: RecordRow) => Arrived<Record> {
  const loadOrigin = originLoader(database);
  const loadBody = memoise((id: number) => {
    const row = database.get<{ packed: Buffer }>('SELECT packed FROM bodies WHERE id = ?', id);
    if (!row) throw new Error(`The store is damaged: body ${id} is missing`);
    return decompress(row.packed);
  });
  return <Record>({ origin, packed, ...columns }: RecordRow) =>
    Object.assign(unpack<Record & object>(packed, loadBody), columns, { origin: loadOrigin(origin) });
}

export function getTraces(database: Database, traceIds: string[]): TraceRecords[] {
  const load = recordLoader(database);
  return traceIds.flatMap((traceId) => {
    const trace = traceKey(database, traceId);
    if (trace === undefined) return [];
    const spans = database.all<RecordRow>(
      `SELECT ${COLUMNS}, lower(hex(span_id)) AS spanId FROM spans WHERE trace = ?`,
      traceId,
      trace,
    );
    const logs = database.all<RecordRow>(`SELECT ${COLUMNS} FROM logs WHERE trace = ?`, traceId, trace);
    return [
      {
        traceId,
        spans: spans.map(load<SpanRecord>).concat(getBundled(database, trace, traceId)),
        logs: logs.map(load<LogRecord>),
      },
    ];
  });
}

export function getSpans(database: Database, traceId: string, spanIds: string[]): TraceRecords {
  const load = recordLoader(database);
  const which = 'trace = ? AND span_id IN (SELECT unhex(value) FROM json_each(?))';
  const trace = traceKey(database, traceId);
  const bundled = getBundled(database, trace, traceId, spanIds);
  const parameters = [traceId, trace ?? null, JSON.stringify(spanIds)];
  const spans = database.all<RecordRow>(
    `SELECT ${COLUMNS}, lower(hex(span_id)) AS spanId FROM spans WHERE ${which}`,
    ...parameters,
  );
  const logs = database.all<RecordRow>(`SELECT ${COLUMNS} FROM logs WHERE ${which}`, ...parameters);
  return { traceId, spans: spans.map(load<SpanRecord>).concat(bundled), logs: logs.map(load<LogRecord>) };
}

export function getFirstSpanIds(database: Database, traceId: string, limit: number): string[] {
  const sql = 'SELECT lower(hex(span_id)) AS spanId FROM spans WHERE trace = ? ORDER BY +id LIMIT ?';
  return database.all<{ spanId: string }>(sql, traceKey(database, traceId) ?? null, limit).map(({ spanId }) => spanId);
}

export function measureTraces(database: Database, traceIds: string[]): { spans: number; version: string } {
  const keys = traceIds.flatMap((traceId) => traceKey(database, traceId) ?? []);
  const bundled = countBundled(database, keys);
  const [spans, logs] = ['spans', 'logs'].map((table) =>
    database.get<{ count: number }>(
      `SELECT count(*) AS count, max(id) AS latest FROM ${table} WHERE trace IN (SELECT value FROM json_each(?))`,
      JSON.stringify(keys),
    ),
  );
  return { spans: (spans?.count ?? 0) + bundled, version: JSON.stringify([traceIds, spans, logs, bundled]) };
}

export function findLogs(
  database: Database,
  { traceId }: { traceId?: string },
  page: PageRequest,
): Page<Arrived<LogRecord>> {
  const [before] = positionOf(page, [END]);
  const rows = database.all<RecordRow & { id: number }>(
    `SELECT logs.id, nullif(lower(hex(trace_id)), '') AS traceId, origin, arrived_ms AS arrivedMs, packed
     FROM logs LEFT JOIN traces ON traces.id = trace
     WHERE NOT is_progress AND logs.id < @before ${traceId === undefined ? '' : 'AND trace = @trace'}
     ORDER BY logs.id DESC LIMIT @limit`,
    { before, trace: (traceId && traceKey(database, traceId)) ?? null, limit: page.limit + 1 },
  );
  const load = recordLoader(database);
  return toPage(
    rows,
    page,
    (row) => [row.id],
    ({ id: _, ...row }) => load<LogRecord>(row),
  );
}
