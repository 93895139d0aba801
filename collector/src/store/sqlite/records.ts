/** Spans and log records. */

import { Attr, EventName } from '#sdk/wire/telemetry';
import { groupBy, memoise } from '../../model/collections.js';
import type { Arrived, LogRecord, Origin, SpanRecord, TraceRecords } from '../../model/records.js';
import type { Page, PageRequest } from '../store.js';
import { countBundled, getBundled, saveBundles } from './bundles.js';
import { type Database, digestOf, traceKey } from './database.js';
import { originLoader, releaseOrigins } from './origins.js';
import { compress, decompress, pack, unpack } from './packing.js';
import { END, positionOf, toPage } from './paging.js';

/** Each has the columns `trace` and `packed`. */
export const RECORD_TABLES = ['spans', 'span_bundles', 'logs', 'bodies'];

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
    const known = traceId === null ? NO_TRACE : traceKey(database, traceId);
    if (known === undefined && wasDeleted(database, traceId as string)) continue;
    const trace = known ?? addTrace(database, traceId as string, arrivedMs);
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
    if (trace === NO_TRACE) continue;
    for (const origin of new Set(traceRecords.map((record) => saveOrigin(record.origin))))
      database.run('INSERT OR IGNORE INTO trace_origins VALUES (?, ?)', trace, origin);
    if (added === 0) continue;
    if (known) database.run('UPDATE traces SET arrived_ms = max(arrived_ms, ?) WHERE id = ?', arrivedMs, trace);
    database.run('INSERT INTO feed VALUES (NULL, ?, ?)', trace, added);
  }
  if (newSpans > 0) database.run(`UPDATE counters SET value = value + ? WHERE name = 'spans'`, newSpans);
}

interface Place {
  trace: number;
  origin: number;
  arrivedMs: number;
  saveBody: (text: string) => number;
}

export function addTrace(database: Database, traceId: string, arrivedMs: number): number {
  return database.insert('INSERT INTO traces VALUES (NULL, unhex(?), ?)', traceId, arrivedMs);
}

export function arrivalOf(database: Database, trace: number): number {
  return database.ids('SELECT arrived_ms AS id FROM traces WHERE id = ?', trace)[0] ?? 0;
}

/** A span repeats its request, so one that ends after the deletion would bring the text back. */
function wasDeleted(database: Database, traceId: string): boolean {
  return Boolean(database.get(`SELECT 1 FROM removals WHERE trace_id = unhex(?) AND reason = 'deleted'`, traceId));
}

export function removeRecords(database: Database, traces: number[]): void {
  const [keys, listed] = [JSON.stringify(traces), 'trace IN (SELECT value FROM json_each(?))'];
  database.run(
    `UPDATE counters SET value = value - (SELECT count(*) FROM spans WHERE ${listed}) - ? WHERE name = 'spans'`,
    keys,
    countBundled(database, traces),
  );
  for (const table of RECORD_TABLES) database.run(`DELETE FROM ${table} WHERE ${listed}`, keys);
  releaseOrigins(database, database.ids(`DELETE FROM trace_origins WHERE ${listed} RETURNING origin AS id`, keys));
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
  const packed = trace === NO_TRACE ? compress(JSON.stringify(fields)) : pack(fields, saveBody);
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

export function measureTraces(
  database: Database,
  traceIds: string[],
): { spans: number; logs: number; version: string } {
  const keys = traceIds.flatMap((traceId) => traceKey(database, traceId) ?? []);
  const bundled = countBundled(database, keys);
  const [spans, logs] = ['spans', 'logs'].map((table) =>
    database.get<{ count: number }>(
      `SELECT count(*) AS count, max(id) AS latest FROM ${table} WHERE trace IN (SELECT value FROM json_each(?))`,
      JSON.stringify(keys),
    ),
  );
  return {
    spans: (spans?.count ?? 0) + bundled,
    logs: logs?.count ?? 0,
    version: JSON.stringify([traceIds, spans, logs, bundled]),
  };
}

export function findLogs(
  database: Database,
  { traceId }: { traceId?: string },
  page: PageRequest,
): Page<Arrived<LogRecord>> {
  const [before] = positionOf(page, [END]);
  const rows = database.all<RecordRow & { id: number }>(
    `SELECT logs.id, nullif(lower(hex(trace_id)), '') AS traceId, origin, logs.arrived_ms AS arrivedMs, packed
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
