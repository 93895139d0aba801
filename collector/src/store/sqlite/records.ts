/** A trace's spans and log records. */

import { EventName } from '#sdk/wire/telemetry';
import { groupBy } from '../../model/collections.js';
import type { Arrived, LogRecord, Origin, SpanRecord, TraceRecords } from '../../model/records.js';
import type { Database } from './database.js';
import { getLogs, NO_TRACE, saveLog } from './logs.js';
import { originLoader, releaseOrigins } from './origins.js';
import { isSpan, type SegmentRecord } from './segments/layout.js';
import { listSegments, type Segment, SegmentReader } from './segments/read.js';
import { removeSegments, saveSegments, type TraceHead } from './segments/save.js';

export { findLogs } from './logs.js';

/** Each has the columns `trace` and `packed`. */
export const RECORD_TABLES = ['segments', 'logs'];

interface Head extends TraceHead {
  spans: number;
  logs: number;
}

const HEAD = 'traces.id AS key, latest_segment AS latestSegment, span_total AS spans, log_total AS logs';

function headOf(database: Database, traceId: string): Head | undefined {
  return database.get(`SELECT ${HEAD} FROM traces WHERE trace_id = unhex(?)`, traceId);
}

function goesInSegment(record: SpanRecord | LogRecord): record is SegmentRecord {
  return isSpan(record) || (record.eventName === EventName.progress && record.spanId !== null);
}

export function saveRecords(
  database: Database,
  records: (SpanRecord | LogRecord)[],
  saveOrigin: (origin: Origin) => number,
  arrivedMs: number,
): void {
  const saveLogs = (logs: LogRecord[], trace: number): number =>
    logs.filter((log) => saveLog(database, log, trace, saveOrigin(log.origin), arrivedMs)).length;
  let newSpans = 0;
  for (const [traceId, own] of groupBy(records, (record) => record.traceId)) {
    if (traceId === null) {
      saveLogs(own as LogRecord[], NO_TRACE);
      continue;
    }
    const known = headOf(database, traceId);
    if (!known && wasDeleted(database, traceId)) continue;
    const trace = known ?? { key: addTrace(database, traceId, arrivedMs), latestSegment: 0 };
    const saved = saveSegments(database, trace, own.filter(goesInSegment), saveOrigin, arrivedMs);
    const others = own.filter((record) => !goesInSegment(record)) as LogRecord[];
    const logs = saved.progress + saveLogs(others, trace.key);
    const added = saved.spans + saved.replaced + logs;
    if (added === 0) continue;
    database.run(
      `UPDATE traces SET arrived_ms = max(arrived_ms, ?), latest_segment = ?, span_total = span_total + ?,
         log_total = log_total + ? WHERE id = ?`,
      arrivedMs,
      saved.latestSegment,
      saved.spans,
      logs,
      trace.key,
    );
    database.run('INSERT INTO feed VALUES (NULL, ?, ?)', trace.key, added);
    newSpans += saved.spans;
  }
  if (newSpans > 0) database.run(`UPDATE counters SET value = value + ? WHERE name = 'spans'`, newSpans);
}

export function addTrace(database: Database, traceId: string, arrivedMs: number): number {
  return database.insert('INSERT INTO traces (trace_id, arrived_ms) VALUES (unhex(?), ?)', traceId, arrivedMs);
}

/** A span repeats its request, so one that ends after the deletion would bring the text back. */
function wasDeleted(database: Database, traceId: string): boolean {
  return Boolean(database.get(`SELECT 1 FROM removals WHERE trace_id = unhex(?) AND reason = 'deleted'`, traceId));
}

export function removeRecords(database: Database, traces: number[]): void {
  const [keys, listed] = [JSON.stringify(traces), 'IN (SELECT value FROM json_each(?))'];
  database.run(
    `UPDATE counters SET value = value - (SELECT coalesce(sum(span_total), 0) FROM traces WHERE id ${listed})
     WHERE name = 'spans'`,
    keys,
  );
  database.run(`UPDATE traces SET latest_segment = 0, span_total = 0, log_total = 0 WHERE id ${listed}`, keys);
  removeSegments(database, traces);
  database.run(`DELETE FROM logs WHERE trace ${listed}`, keys);
  releaseOrigins(
    database,
    database.ids(`DELETE FROM trace_origins WHERE trace ${listed} RETURNING origin AS id`, keys),
  );
}

/** Of two spans with one id, the later is the SDK's copy, which replaces the host's own. */
export function readSegments(
  reader: SegmentReader,
  segments: Segment[],
  wanted?: ReadonlySet<string>,
): Omit<TraceRecords, 'traceId'> {
  const spans = new Map<string, Arrived<SpanRecord>>();
  const logs: Arrived<LogRecord>[] = [];
  for (const segment of segments) {
    for (const record of reader.read(segment, wanted)) {
      if (isSpan(record)) spans.set(record.spanId, record);
      else logs.push(record);
    }
  }
  return { spans: [...spans.values()], logs };
}

export function getTraces(database: Database, traceIds: string[]): TraceRecords[] {
  const loadOrigin = originLoader(database);
  return traceIds.flatMap((traceId) => {
    const head = headOf(database, traceId);
    if (!head) return [];
    const reader = new SegmentReader(database, traceId, loadOrigin);
    const { spans, logs } = readSegments(reader, listSegments(database, head.key));
    return { traceId, spans, logs: logs.length < head.logs ? logs.concat(getLogs(database, head.key, traceId)) : logs };
  });
}

export function getSpans(database: Database, traceId: string, spanIds: string[]): TraceRecords {
  const head = headOf(database, traceId);
  if (!head) return { traceId, spans: [], logs: [] };
  const wanted = new Set(spanIds.map((id) => id.toLowerCase()));
  const reader = new SegmentReader(database, traceId);
  const { spans, logs } = readSegments(reader, listSegments(database, head.key), wanted);
  return { traceId, spans, logs: logs.concat(getLogs(database, head.key, traceId, spanIds)) };
}

export function getFirstSpanIds(database: Database, traceId: string, limit: number): string[] {
  const head = headOf(database, traceId);
  const ids = head ? listSegments(database, head.key).flatMap(({ spanIds }) => spanIds) : [];
  return [...new Set(ids)].slice(0, limit);
}

export function measureTraces(
  database: Database,
  traceIds: string[],
): { spans: number; logs: number; version: string } {
  const heads = database.all<Head>(
    `SELECT ${HEAD} FROM traces WHERE trace_id IN (SELECT unhex(value) FROM json_each(?))`,
    JSON.stringify(traceIds),
  );
  const sum = (field: keyof Head): number => heads.reduce((total, head) => total + head[field], 0);
  const [spans, logs] = [sum('spans'), sum('logs')];
  return { spans, logs, version: JSON.stringify([traceIds, spans, logs, sum('latestSegment')]) };
}
