/**
 * Lets a connection keep the figures that it has read. All the buckets of one width and start share a stamp, which is
 * drawn again whenever one of them changes, so a chart that is asked for again reads only its steps that have news.
 */

import { LRUCache } from 'lru-cache';
import { BUCKET_WIDTHS_MS, type BucketRange, floorTo } from '../../model/buckets.js';
import { groupBy, keyOf } from '../../model/collections.js';
import type { FigureFilter } from '../store.js';
import type { Database } from './database.js';

const KEPT_BYTES = 24 * 1024 * 1024;
/** Of a rollup in memory, without its latencies. */
const ROW_BYTES = 900;
const BUCKETS_PER_SLICE = 12;

/** Random rather than counted, so that one which was rolled back or removed does not come again. */
const NEW_STAMP = 'random() & 0xffffffffff';

const IS_EMPTY = ['rollups', 'usage_rollups']
  .map((table) => `NOT EXISTS (SELECT 1 FROM ${table} WHERE width_ms = own.width_ms AND start_ms = own.start_ms)`)
  .join(' AND ');

/** Marks the buckets of every width that hold these times as changed. Those that lost something may now be empty. */
export function stampBuckets(database: Database, changes: { atMs: number; isLoss: boolean }[]): void {
  for (const widthMs of BUCKET_WIDTHS_MS) {
    for (const [startMs, own] of groupBy(changes, ({ atMs }) => floorTo(atMs, widthMs))) {
      database.run(`INSERT OR REPLACE INTO bucket_stamps VALUES (?, ?, ${NEW_STAMP})`, widthMs, startMs);
      if (own.some(({ isLoss }) => isLoss))
        database.run(
          `DELETE FROM bucket_stamps AS own WHERE width_ms = ? AND start_ms = ? AND ${IS_EMPTY}`,
          widthMs,
          startMs,
        );
    }
  }
}

/** Call it after buckets in the widest one that begins at `startMs` have been removed. */
export function stampRemoval(database: Database, startMs: number): void {
  const within = `width_ms IN (${BUCKET_WIDTHS_MS.join()}) AND start_ms >= @startMs
    AND start_ms < @startMs + ${BUCKET_WIDTHS_MS.at(-1)}`;
  database.run(`DELETE FROM bucket_stamps AS own WHERE ${within} AND ${IS_EMPTY}`, { startMs });
  database.run(`UPDATE bucket_stamps SET stamp = ${NEW_STAMP} WHERE ${within}`, { startMs });
}

export interface Reading<Row> {
  /** Tells this reading from every other. */
  name: string;
  /** The buckets that start within one such stretch are read together. */
  sliceMs(widthMs: number): number;
  /** Whether the range's latest bucket, which is the one that keeps changing, is read apart from the rest. */
  latestApart: boolean;
  read(slice: BucketRange): { rows: Row[]; extraBytes?: number };
}

/** How to slice for a reader of figures. */
export function slicingFor(table: string, filter: FigureFilter): Omit<Reading<unknown>, 'read'> {
  const { caller, callee, withImported = false, sumBy } = filter;
  return {
    name: JSON.stringify([table, caller, callee, withImported, sumBy]),
    sliceMs: (widthMs) => (sumBy === 'pair' ? BUCKETS_PER_SLICE * widthMs : (sumBy?.stepMs ?? widthMs)),
    latestApart: sumBy === 'pair',
  };
}

interface Kept {
  stamp: number;
  rows: unknown[];
}

const caches = new WeakMap<Database, LRUCache<string, Kept>>();

/** Call it in a transaction. Its rows are shared with later readers, and must not be changed. */
export function readBuckets<Row>(database: Database, ranges: BucketRange[], reading: Reading<Row>): Row[] {
  const cache = caches.get(database) ?? new LRUCache<string, Kept>({ maxSize: KEPT_BYTES });
  caches.set(database, cache);
  return ranges.flatMap(({ widthMs, fromMs, toMs }) => {
    const buckets = database.all<{ startMs: number; stamp: number }>(
      'SELECT start_ms AS startMs, stamp FROM bucket_stamps WHERE width_ms = ? AND start_ms >= ? AND start_ms < ? ORDER BY 1',
      widthMs,
      fromMs,
      toMs,
    );
    const [sliceMs, latest] = [reading.sliceMs(widthMs), reading.latestApart && buckets.at(-1)];
    const slices = groupBy(buckets, (bucket) => (bucket === latest ? 'latest' : floorTo(bucket.startMs, sliceMs)));
    return [...slices.values()].flatMap((own) => {
      const slice = { widthMs, fromMs: own[0]?.startMs as number, toMs: (own.at(-1)?.startMs as number) + widthMs };
      const key = keyOf(reading.name, widthMs, slice.fromMs, slice.toMs);
      const stamp = own.reduce((sum, bucket) => sum + bucket.stamp, 0);
      const kept = cache.get(key);
      if (kept?.stamp === stamp) return kept.rows as Row[];
      const { rows, extraBytes = 0 } = reading.read(slice);
      cache.set(key, { stamp, rows }, { size: (rows.length + 1) * ROW_BYTES + extraBytes });
      return rows;
    });
  });
}
