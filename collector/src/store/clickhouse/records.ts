/** Reads the records of traces. */

import { setImmediate } from 'node:timers/promises';
import { groupBy, unique } from '../../model/collections.js';
import type { TraceRecords } from '../../model/records.js';
import type { RecordStore } from '../store.js';
import { BUNDLE_COLUMNS, type BundleRow, bundlesOf, joinBundles, liveBundles } from './bundles.js';
import type { Database } from './database.js';
import { isIn, type Sql, sql } from './sql.js';

const IN_ORDER = sql`ORDER BY arrived_ms, id`;

export async function getTraces(db: Database, traceIds: string[], where?: Sql): Promise<TraceRecords[]> {
  if (traceIds.length === 0) return [];
  const rows = await db.select<BundleRow>(
    sql`SELECT ${BUNDLE_COLUMNS} FROM ${bundlesOf(db, traceIds, where)} ${IN_ORDER}`,
  );
  const byTrace = groupBy(rows, (row) => row.trace_id);
  return traceIds.flatMap((traceId) => {
    const own = byTrace.get(traceId);
    return own ? joinBundles(traceId, own) : [];
  });
}

/** Calls that are made together share one query. A list of search results makes one for each row. */
export class SpanReader {
  readonly #db: Database;
  #next: { traceIds: Set<string>; spanIds: Set<string>; traces: Promise<TraceRecords[]> } | undefined;

  constructor(db: Database) {
    this.#db = db;
  }

  async read(traceId: string, spanIds: string[]): Promise<TraceRecords> {
    const wanted = new Set<string | null>(spanIds.map((id) => id.toLowerCase()));
    this.#next ??= this.#gather();
    this.#next.traceIds.add(traceId);
    for (const id of unique(wanted)) this.#next.spanIds.add(id);
    const { spans = [], logs = [] } = (await this.#next.traces).find((one) => one.traceId === traceId) ?? {};
    const isWanted = ({ spanId }: { spanId: string | null }): boolean => wanted.has(spanId);
    return { traceId, spans: spans.filter(isWanted), logs: logs.filter(isWanted) };
  }

  #gather() {
    const [traceIds, spanIds] = [new Set<string>(), new Set<string>()];
    const traces = setImmediate().then(() => {
      this.#next = undefined;
      const holdsOne = sql`arrayExists(one -> ${isIn(sql`one`, spanIds)}, arrayConcat(span_ids, log_span_ids))`;
      return getTraces(this.#db, [...traceIds], holdsOne);
    });
    return { traceIds, spanIds, traces };
  }
}

export async function getFirstSpanIds(db: Database, traceId: string, limit: number): Promise<string[]> {
  const ids = await db.values<string[]>(sql`SELECT span_ids FROM ${bundlesOf(db, [traceId])} ${IN_ORDER}`);
  return unique(ids.flat()).slice(0, limit);
}

export async function measureTraces(db: Database, traceIds: string[]): ReturnType<RecordStore['measureTraces']> {
  const rows = await db.select<{ spans: number; logs: number }>(
    sql`SELECT trace_id, uniqExactArray(span_ids) AS spans, uniqExactArray(log_ids) AS logs,
        toString(sum(intHash64(id))) AS bundles
      FROM ${bundlesOf(db, traceIds, sql`notEmpty(span_ids) OR notEmpty(log_ids)`)} GROUP BY trace_id ORDER BY trace_id`,
  );
  const sum = (field: 'spans' | 'logs'): number => rows.reduce((total, row) => total + row[field], 0);
  return { spans: sum('spans'), logs: sum('logs'), version: JSON.stringify([traceIds, rows]) };
}

export async function countSpans(db: Database): Promise<number> {
  const [spans = 0] = await db.values<number>(sql`SELECT sum(new_spans) FROM ${liveBundles(db, null)}`);
  return spans;
}
