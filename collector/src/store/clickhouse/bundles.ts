/** The rows of `records`. Each is whole in itself, so that it can be stored or removed alone. ClickHouse compresses what repeats. */

import { randomInt } from 'node:crypto';
import { EventName } from '#sdk/wire/telemetry';
import { memoise, unique } from '../../model/collections.js';
import { instanceOf } from '../../model/observations.js';
import type { LogRecord, Origin, SpanRecord, TraceRecords } from '../../model/records.js';
import { isCopy } from '../spans.js';
import { type Database, digestOf, parse } from './database.js';
import { isNoSpacer } from './spacers.js';
import { all, isIn, type Sql, sql, whole } from './sql.js';

/** Ids rise, so that what one collector stores within a millisecond keeps its order. */
let lastId = randomInt(2 ** 47) * 32;

/** Takes `count` ids, and returns the first. */
export function takeIds(count = 1): number {
  lastId += count;
  return lastId - count;
}

/** A log record has no id, so a repeat is told by its content. */
export function logDigester(): (log: LogRecord) => string {
  const originDigest = memoise((origin: Origin) => digestOf(JSON.stringify(origin)));
  return ({ origin, spanId, timeNano, severity, eventName, body, attributes }) =>
    digestOf(JSON.stringify([originDigest(origin), spanId, timeNano, severity, eventName, body, attributes]));
}

export const isListed = ({ eventName }: LogRecord): boolean => eventName !== EventName.progress;

export interface Contents {
  spans: SpanRecord[];
  /** By digest. */
  logs: [string, LogRecord][];
  /** What it adds to the count of spans. */
  newSpans: number;
}

export const NOTHING: Contents = { spans: [], logs: [], newSpans: 0 };

type Packed<Record> = Omit<Record, 'origin' | 'traceId'> & { origin: number };

interface Payload {
  origins: Origin[];
  spans: Packed<SpanRecord>[];
  logs: Packed<LogRecord>[];
}

export function toBundle(traceId: string, arrivedMs: number, { spans, logs, newSpans }: Contents): object {
  const origins: Origin[] = [];
  const indexOf = memoise((origin: Origin) => origins.push(origin) - 1);
  const pack = (record: SpanRecord | LogRecord): object => ({
    ...record,
    origin: indexOf(record.origin),
    traceId: undefined,
    arrivedMs: undefined,
  });
  const payload = JSON.stringify({ spans: spans.map(pack), logs: logs.map(([, log]) => pack(log)), origins });
  return {
    trace_id: traceId,
    arrived_ms: whole(arrivedMs),
    // One for each log record as well, which is its place in the list.
    id: takeIds(logs.length + 1),
    span_ids: spans.map(({ spanId }) => spanId),
    copy_ids: spans.filter(isCopy).map(({ spanId }) => spanId),
    log_ids: logs.map(([digest]) => digest),
    log_span_ids: unique(logs.map(([, { spanId }]) => spanId)),
    instance_ids: unique(origins.map(instanceOf)),
    new_spans: newSpans,
    listed_logs: logs.filter(([, log]) => isListed(log)).length,
    bytes: Buffer.byteLength(payload),
    payload,
  };
}

export interface BundleRow {
  trace_id: string;
  arrived_ms: number;
  id: number;
  log_ids: string[];
  payload: string;
}

export const BUNDLE_COLUMNS = sql`trace_id, arrived_ms, id, log_ids, payload`;

export function fromBundle({ trace_id: traceId, arrived_ms: arrivedMs, payload }: BundleRow): TraceRecords {
  const { origins, spans, logs } = parse<Payload>(payload);
  const unpack = <Record extends { origin: number }>(record: Record) =>
    Object.assign(record as Omit<Record, 'origin'>, { origin: origins[record.origin] as Origin, traceId, arrivedMs });
  return { traceId, spans: spans.map(unpack), logs: logs.map(unpack) };
}

/** The records of one trace's bundles, given in order of arrival. Two collectors may have stored the same one at once. */
export function joinBundles(traceId: string, rows: BundleRow[]): TraceRecords {
  const spans = new Map<string, TraceRecords['spans'][number]>();
  const logs = new Map<string | undefined, TraceRecords['logs'][number]>();
  for (const row of rows) {
    const bundle = fromBundle(row);
    for (const span of bundle.spans) {
      const known = spans.get(span.spanId);
      if (!known || (isCopy(span) && !isCopy(known))) spans.set(span.spanId, span);
    }
    for (const [index, log] of bundle.logs.entries())
      if (!logs.has(row.log_ids[index])) logs.set(row.log_ids[index], log);
  }
  return { traceId, spans: [...spans.values()], logs: [...logs.values()] };
}

/** What follows FROM, for the bundles that are not removed. `early` may use `trace_id` and `arrived_ms`. */
export function liveBundles(db: Database, early: Sql | null, ...conditions: Parameters<typeof all>): Sql {
  const isLive = sql`(arrived_ms, id) NOT IN (SELECT arrived_ms, id FROM ${db.local('buried')} WHERE ${early ?? sql`1`})`;
  return sql`${db.table('records')} ${early ? sql`PREWHERE ${early}` : sql``} WHERE ${all(isLive, isNoSpacer(db, 'records'), ...conditions)}`;
}

export function bundlesOf(db: Database, traceIds: string[], ...conditions: Parameters<typeof all>): Sql {
  return liveBundles(db, isIn(sql`trace_id`, traceIds), ...conditions);
}

/** Of the traces that exist, when the latest record arrived. */
export async function getArrivals(db: Database, traceIds: string[]): Promise<Map<string, number>> {
  if (traceIds.length === 0) return new Map();
  const rows = await db.select<{ trace_id: string; latest: number }>(
    sql`SELECT trace_id, max(arrived_ms) AS latest FROM ${bundlesOf(db, traceIds)} GROUP BY trace_id`,
  );
  return new Map(rows.map((row) => [row.trace_id, row.latest]));
}

/** Hides the bundles that `bundlesOf` gave, until a purge removes them. Call it inside `write`. */
export function bury(db: Database, bundles: Sql): Promise<void> {
  return db.run(
    sql`INSERT INTO ${db.table('buried')} SELECT trace_id, arrived_ms, id, bytes, toUInt64(${db.next()}) FROM ${bundles}`,
  );
}
