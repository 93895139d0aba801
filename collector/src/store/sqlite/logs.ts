/** Log records other than a span's progress. Each has a row, since they are listed across traces. */

import { EventName } from '#sdk/wire/telemetry';
import type { Arrived, LogRecord, Origin } from '../../model/records.js';
import { END, positionOf, toPage } from '../paging.js';
import type { Page, PageRequest } from '../store.js';
import { compress, decompress } from './compression.js';
import { type Database, traceKey } from './database.js';
import { digestOf } from './digest.js';
import { originLoader } from './origins.js';

/**
 * The key of the records that are in no trace. Since an index tests for it, SQLite would plan `trace = ?` again at
 * every run, and `trace = +?` only once.
 */
export const NO_TRACE = 0;

interface Row {
  traceId: string | null;
  origin: number;
  arrivedMs: number;
  packed: Buffer;
}

/** Returns whether it was new. A log record has no id, so a repeat is told by its content. */
export function saveLog(database: Database, log: LogRecord, trace: number, origin: number, arrivedMs: number): boolean {
  const { origin: _, traceId: __, ...fields } = log;
  const json = JSON.stringify(fields);
  const digest = digestOf(`[${origin},${json}]`);
  if (database.get('SELECT 1 FROM logs WHERE trace = +? AND digest = ?', trace, digest)) return false;
  database.run(
    'INSERT INTO logs VALUES (NULL, ?, ?, ?, ?, ?, unhex(?), ?)',
    trace,
    digest,
    origin,
    arrivedMs,
    Number(log.eventName === EventName.progress),
    log.spanId,
    compress(json),
  );
  if (trace !== NO_TRACE) database.run('INSERT OR IGNORE INTO trace_origins VALUES (?, ?)', trace, origin);
  return true;
}

function toRecord({ traceId, origin, arrivedMs, packed }: Row, loadOrigin: (id: number) => Origin): Arrived<LogRecord> {
  return Object.assign(JSON.parse(String(decompress(packed))), { traceId, arrivedMs, origin: loadOrigin(origin) });
}

/** With `spanIds`, only those of these spans. */
export function getLogs(database: Database, trace: number, traceId: string, spanIds?: string[]): Arrived<LogRecord>[] {
  const rows = database.all<Row>(
    `SELECT @traceId AS traceId, origin, arrived_ms AS arrivedMs, packed FROM logs
     WHERE trace = +@trace ${spanIds ? 'AND span_id IN (SELECT unhex(value) FROM json_each(@spanIds))' : ''}`,
    { trace, traceId, spanIds: JSON.stringify(spanIds) },
  );
  const loadOrigin = originLoader(database);
  return rows.map((row) => toRecord(row, loadOrigin));
}

export function findLogs(
  database: Database,
  { traceId }: { traceId?: string },
  page: PageRequest,
): Page<Arrived<LogRecord>> {
  const [before] = positionOf(page, [END]);
  const rows = database.all<Row & { id: number }>(
    `SELECT logs.id, nullif(lower(hex(trace_id)), '') AS traceId, origin, logs.arrived_ms AS arrivedMs, packed
     FROM logs LEFT JOIN traces ON traces.id = trace
     WHERE NOT is_progress AND logs.id < @before ${traceId === undefined ? '' : 'AND trace = @trace'}
     ORDER BY logs.id DESC LIMIT @limit`,
    { before, trace: (traceId && traceKey(database, traceId)) ?? null, limit: page.limit + 1 },
  );
  const loadOrigin = originLoader(database);
  return toPage(
    rows,
    page,
    (row) => [row.id],
    (row) => toRecord(row, loadOrigin),
  );
}
