/** Buckets of every width, recomputed from the shares of traces. */

import { BUCKET_WIDTHS_MS, type BucketRange, floorTo } from '../../model/buckets.js';
import { groupBy, keyOf, largest, smallest, unique } from '../../model/collections.js';
import type { UsageRollup } from '../../model/tally.js';
import type { FigureFilter, Pair, Rollup } from '../store.js';
import { type Database, parse } from './database.js';
import {
  type AmountColumns,
  type Amounts,
  addAmounts,
  type Series,
  type Share,
  shareColumns,
  toAmounts,
  toModelTally,
  toTally,
} from './shares.js';
import { all, any, isIn, type Sql, sql, whole } from './sql.js';

export const WIDEST_MS = BUCKET_WIDTHS_MS.at(-1) as number;

/** A narrowest bucket in which a share came, went or changed. */
export interface Touch extends Pick<Share, 'series' | 'startMs'> {
  arrivedMs: number;
}

type Bucket = Omit<Share, 'series' | 'startMs'> & { arrivedMs: number };

const bucketKey = ({ startMs, series }: Pick<Touch, 'series' | 'startMs'>, widthMs: number): string =>
  keyOf(widthMs, floorTo(startMs, widthMs), series);

const emptyBucket = (): Bucket => ({ firstMs: Infinity, lastMs: -Infinity, arrivedMs: 0, amounts: new Map() });

/** The function that it returns gives the sum of the shares in one of these narrowest buckets. */
export async function sumShares(
  db: Database,
  places: Omit<Touch, 'arrivedMs'>[],
  where?: Sql,
): Promise<(place: Omit<Touch, 'arrivedMs'>) => Bucket> {
  const byKey = all(
    isIn(sql`start_ms`, places, ({ startMs }) => startMs),
    isIn(sql`series`, places, ({ series }) => series),
  );
  const rows = await db.select<{
    start_ms: number;
    series: string;
    measure: string;
    total: number;
    first: number;
    last: number;
  }>(
    sql`SELECT start_ms, series, measure, sum(amount) AS total, min(first_ms) AS first, max(last_ms) AS last
      FROM (SELECT start_ms, series, first_ms, last_ms, measures, amounts FROM ${db.current('shares', byKey, where)})
      ARRAY JOIN measures AS measure, amounts AS amount GROUP BY start_ms, series, measure ORDER BY measure`,
  );
  const buckets = groupBy(rows, (row) => keyOf(row.start_ms, row.series));
  return ({ startMs, series }) => {
    const own = buckets.get(keyOf(startMs, series)) ?? [];
    const [firstMs, lastMs] = [smallest(own.map(({ first }) => first)), largest(own.map(({ last }) => last))];
    return { firstMs, lastMs, arrivedMs: 0, amounts: new Map(own.map(({ measure, total }) => [measure, total])) };
  };
}

/** The starts of the buckets one level below that which holds `startMs`. */
function startsWithin(startMs: number, level: number): number[] {
  const [widthMs, narrowerMs] = [BUCKET_WIDTHS_MS[level] as number, BUCKET_WIDTHS_MS[level - 1]];
  if (!narrowerMs) return [];
  return Array.from({ length: widthMs / narrowerMs }, (_, index) => floorTo(startMs, widthMs) + index * narrowerMs);
}

interface BucketRow extends Record<'width_ms' | 'start_ms' | 'first_ms' | 'last_ms' | 'arrived_ms', number> {
  series: string;
  names: string[];
  totals: number[];
}

/** The touched buckets of every width, and the first and last calls of the others within them. */
async function readBuckets(db: Database, touches: Touch[]): Promise<Map<string, Bucket>> {
  const starts = unique(touches.map(({ startMs }) => startMs));
  const series = touches.map((touch) => touch.series);
  const ofEachWidth = (startsAt: (widthMs: number, level: number) => number[]): Sql =>
    any(
      BUCKET_WIDTHS_MS.map(
        (widthMs, level) => sql`width_ms = ${widthMs} AND ${isIn(sql`start_ms`, startsAt(widthMs, level))}`,
      ),
    );
  const floors = (widthMs: number): number[] => starts.map((startMs) => floorTo(startMs, widthMs));
  const isNear = ofEachWidth((widthMs, level) =>
    widthMs === WIDEST_MS ? floors(widthMs) : starts.flatMap((startMs) => startsWithin(startMs, level + 1)),
  );
  const isTouched = ofEachWidth(floors);
  const rows = await db.select<BucketRow>(
    sql`SELECT width_ms, start_ms, series, first_ms, last_ms, arrived_ms,
        if(${isTouched}, measures, emptyArrayString()) AS names, if(${isTouched}, amounts, emptyArrayFloat64()) AS totals
      FROM ${db.current('rollups', all(isNear, isIn(sql`series`, series)))}`,
  );
  return new Map(
    rows.map((row) => [
      keyOf(row.width_ms, row.start_ms, row.series),
      {
        firstMs: row.first_ms,
        lastMs: row.last_ms,
        arrivedMs: row.arrived_ms,
        amounts: toAmounts({ measures: row.names, amounts: row.totals }),
      },
    ]),
  );
}

/**
 * A narrowest bucket is summed afresh, and the wider ones move by as much as it has. All widths of a series go to one
 * shard in one insert, so they never disagree, and doing it again changes nothing.
 */
export async function recomputeRollups(db: Database, touches: Touch[]): Promise<void> {
  if (touches.length === 0) return;
  const [sumOf, buckets] = await Promise.all([sumShares(db, touches), readBuckets(db, touches)]);
  const changed = new Map<string, object>();
  for (const group of groupBy(touches, ({ startMs, series }) => keyOf(startMs, series)).values()) {
    const touch = group[0] as Touch;
    const sum = sumOf(touch);
    const difference: Amounts = new Map(sum.amounts);
    addAmounts(difference, buckets.get(bucketKey(touch, BUCKET_WIDTHS_MS[0]))?.amounts ?? new Map(), -1);
    for (const [level, widthMs] of BUCKET_WIDTHS_MS.entries()) {
      const key = bucketKey(touch, widthMs);
      const bucket = buckets.get(key) ?? emptyBucket();
      const within = startsWithin(touch.startMs, level);
      const parts =
        level === 0
          ? [sum]
          : within.flatMap((ms) => buckets.get(keyOf(BUCKET_WIDTHS_MS[level - 1], ms, touch.series)) ?? []);
      addAmounts(bucket.amounts, difference, 1);
      bucket.firstMs = smallest(parts.map(({ firstMs }) => firstMs));
      bucket.lastMs = largest(parts.map(({ lastMs }) => lastMs));
      bucket.arrivedMs = largest([bucket, ...group].map(({ arrivedMs }) => arrivedMs));
      buckets.set(key, bucket);
      changed.set(key, { width_ms: widthMs, start_ms: floorTo(touch.startMs, widthMs), series: touch.series });
    }
  }
  await db.replace(
    'rollups',
    [...changed].map(([key, place]) => toRow(place as { series: string }, buckets.get(key) as Bucket)),
  );
}

function toRow(place: { series: string }, bucket: Bucket): object {
  if (bucket.firstMs > bucket.lastMs) return { ...place, gone: 1 };
  const [kind, imported, callee, caller] = parse<Series>(place.series);
  return {
    ...{ ...place, kind, imported: Number(imported), callee, caller: caller ?? '' },
    ...{ ...shareColumns(bucket), arrived_ms: bucket.arrivedMs },
  };
}

async function findBuckets<Kind extends Series[0]>(
  db: Database,
  kind: Kind,
  ranges: BucketRange[],
  { caller, callee, withImported, sumBy }: FigureFilter,
): Promise<{ startMs: number; series: Extract<Series, { 0: Kind }>; amounts: Amounts }[]> {
  if (ranges.length === 0) return [];
  const inRange = any(
    ranges.map(
      (range) =>
        sql`width_ms = ${range.widthMs} AND start_ms >= ${whole(range.fromMs)} AND start_ms < ${whole(range.toMs)}`,
    ),
  );
  const matches = all(
    sql`kind = ${kind}`,
    !withImported && sql`imported = 0`,
    caller !== undefined && sql`caller = ${caller}`,
    callee !== undefined && sql`callee = ${callee}`,
  );
  const buckets = sql`SELECT start_ms AS startMs, series AS who, measures, amounts
    FROM ${db.current('rollups', inRange, matches)}`;
  const slice = typeof sumBy === 'object' ? sql`intDiv(startMs, ${whole(sumBy.stepMs)})` : sql`0`;
  // A chart of calls tells no pair from another.
  const part = typeof sumBy === 'object' && kind === 'calls' ? sql`''` : sql`who`;
  const sums = sql`SELECT min(since) AS startMs, any(one) AS who, groupArray(measure) AS measures, groupArray(total) AS amounts
    FROM (
      SELECT materialize(${slice}) AS slice, materialize(${part}) AS part, measure, sum(amount) AS total,
        min(startMs) AS since, any(who) AS one
      FROM (${buckets}) ARRAY JOIN measures AS measure, amounts AS amount GROUP BY slice, part, measure)
    GROUP BY slice, part`;
  const rows = await db.select<AmountColumns & { startMs: number; who: string }>(
    sql`${sumBy ? sums : buckets} ORDER BY startMs, who`,
  );
  return rows.map((row) => ({ startMs: row.startMs, series: parse(row.who), amounts: toAmounts(row) }));
}

export async function findRollups(db: Database, ranges: BucketRange[], filter: FigureFilter): Promise<Rollup[]> {
  const buckets = await findBuckets(db, 'calls', ranges, filter);
  return buckets.map(({ startMs, series: [, , callee, caller], amounts }) => ({
    startMs,
    caller,
    callee,
    tally: toTally(amounts),
  }));
}

export async function findUsage(db: Database, ranges: BucketRange[], filter: FigureFilter): Promise<UsageRollup[]> {
  return (await findBuckets(db, 'usage', ranges, filter))
    .map(({ startMs, series: [, , agent, caller, inCall, ...model], amounts }) => {
      return { startMs, agent, inCall, caller, tally: toModelTally(model, amounts) };
    })
    .filter(({ inCall }) => inCall || filter.caller === undefined);
}

export async function getPairs(db: Database, { withImported }: FigureFilter): Promise<Pair[]> {
  const widest = db.current(
    'rollups',
    sql`width_ms = ${WIDEST_MS}`,
    sql`kind = 'calls'`,
    !withImported && sql`imported = 0`,
  );
  const pairs = await db.select<Pair>(
    sql`SELECT caller, callee, min(first_ms) AS firstMs, max(last_ms) AS lastMs FROM ${widest}
      GROUP BY callee, caller ORDER BY callee, caller`,
  );
  return pairs.map((pair) => ({ ...pair, caller: pair.caller || null }));
}
