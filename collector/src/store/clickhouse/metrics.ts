/** Metric points. Each carries its series, which compresses to almost nothing. Of repeats, the first is read. */

import { groupBy, memoise } from '../../model/collections.js';
import { type Arrived, type Batch, type MetricPoint, type MetricSeries, serviceOf } from '../../model/records.js';
import { MAX_POINTS } from '../bounds.js';
import { positionOf, toPage } from '../paging.js';
import type { MetricFilter, Page, PageRequest } from '../store.js';
import { type Database, numberOf, parse } from './database.js';
import { isKept } from './loose.js';
import { all, isIn, sql, whole } from './sql.js';

export function savePoints(db: Database, metrics: Arrived<Batch['metrics'][number]>[]): Promise<void> {
  const describe = memoise((series: MetricSeries) => {
    // In one order, whoever made the object.
    const description = JSON.stringify(Object.fromEntries(Object.entries(series).sort(([a], [b]) => (a < b ? -1 : 1))));
    return { name: series.name, series: numberOf(description), service: serviceOf(series.origin), description };
  });
  return db.insert(
    'points',
    metrics.map(({ series, point, arrivedMs }) => ({
      ...describe(series),
      time_ms: Number(point.timeNano.slice(0, -6)),
      moment: `${point.timeNano.padStart(20, '0')} ${point.startNano}`,
      arrived_ms: whole(arrivedMs),
      value: JSON.stringify(point),
    })),
  );
}

export async function findMetrics(
  db: Database,
  { service, name, fromMs, toMs }: MetricFilter,
  page: PageRequest,
): Promise<Page<MetricSeries & { points: MetricPoint[] }>> {
  const [after] = positionOf(page, [-1]);
  const points = db.table('points');
  const inRange = all(sql`time_ms >= ${whole(fromMs)} AND time_ms < ${whole(toMs)}`, await isKept(db, 'points'));
  const matches = all(
    inRange,
    service !== undefined && sql`service = ${service}`,
    name !== undefined && sql`name = ${name}`,
  );
  const found = await db.select<{ name: string; series: number }>(
    sql`SELECT name, series FROM ${points} WHERE ${matches} AND series > ${after}
      GROUP BY name, series ORDER BY series LIMIT ${page.limit + 1}`,
  );
  const { items, next } = toPage(
    found,
    page,
    ({ series }) => [series],
    (row) => row,
  );
  if (items.length === 0) return { items: [], next };
  const isListed = all(
    isIn(sql`name`, items, (row) => row.name),
    isIn(sql`series`, items, (row) => row.series),
    inRange,
  );
  const [descriptions, latest] = await Promise.all([
    db.select<{ series: number; json: string }>(
      sql`SELECT series, any(description) AS json FROM ${points} WHERE ${isListed} GROUP BY series ORDER BY series`,
    ),
    db.select<{ series: number; json: string }>(
      sql`SELECT series, moment, argMin(value, arrived_ms) AS json FROM ${points} WHERE ${isListed}
        GROUP BY series, moment ORDER BY moment DESC LIMIT ${MAX_POINTS} BY series`,
    ),
  ]);
  const bySeries = groupBy(latest.reverse(), ({ series }) => series);
  return {
    items: descriptions.map(({ series, json }) => ({
      ...parse<MetricSeries>(json),
      points: (bySeries.get(series) ?? []).map((row) => parse<MetricPoint>(row.json)),
    })),
    next,
  };
}
