import type { Batch, MetricPoint, MetricSeries, Origin } from '../../model/records.js';
import { MAX_POINTS } from '../bounds.js';
import { positionOf, toPage } from '../paging.js';
import type { MetricFilter, Page, PageRequest } from '../store.js';
import type { Database } from './database.js';
import { digestOf } from './digest.js';
import { originLoader } from './origins.js';

/** Unix nanoseconds can pass SQLite's signed integers, so they are text of one width, which sorts the same. */
const sortable = (nano: string): string => nano.padStart(20, '0');
const sortableMs = (ms: number): string => sortable(`${Math.min(Math.max(Math.floor(ms), 0), 1e14 - 1)}000000`);

export function saveMetrics(
  database: Database,
  metrics: Batch['metrics'],
  saveOrigin: (origin: Origin) => number,
  arrivedMs: number,
): void {
  for (const { series, point } of metrics) {
    const { origin: emitter, ...fields } = series;
    const origin = saveOrigin(emitter);
    const json = JSON.stringify(fields);
    const digest = digestOf(`${origin} ${json}`);
    const id =
      database.ids('SELECT id FROM metric_series WHERE digest = ?', digest)[0] ??
      database.insert('INSERT INTO metric_series VALUES (NULL, ?, ?, ?, ?)', digest, origin, series.name, json);
    database.run(
      'INSERT OR IGNORE INTO metric_points VALUES (?, ?, ?, ?, ?)',
      id,
      sortable(point.timeNano),
      point.startNano,
      arrivedMs,
      JSON.stringify(point.values),
    );
  }
}

export function findMetrics(
  database: Database,
  { service, name, fromMs, toMs }: MetricFilter,
  page: PageRequest,
): Page<MetricSeries & { points: MetricPoint[] }> {
  const [after] = positionOf(page, [0]);
  const range = { from: sortableMs(fromMs), to: sortableMs(toMs) };
  const rows = database.all<{ id: number; origin: number; series: string }>(
    `SELECT s.id, s.origin, s.series
     FROM metric_series s JOIN origins ON origins.id = s.origin JOIN resources ON resources.id = origins.resource
     WHERE s.id > @after AND (@service IS NULL OR service = @service) AND (@name IS NULL OR name = @name)
       AND EXISTS (SELECT 1 FROM metric_points p WHERE p.series = s.id AND time_nano >= @from AND time_nano < @to)
     ORDER BY s.id LIMIT @limit`,
    { ...range, after, service: service ?? null, name: name ?? null, limit: page.limit + 1 },
  );
  const loadOrigin = originLoader(database);
  const pointsOf = (series: number): MetricPoint[] =>
    database
      .all<{ timeNano: string; startNano: string; point: string }>(
        `SELECT time_nano AS timeNano, start_nano AS startNano, point FROM metric_points
         WHERE series = @series AND time_nano >= @from AND time_nano < @to ORDER BY time_nano DESC LIMIT ${MAX_POINTS}`,
        { ...range, series },
      )
      .map(({ timeNano, startNano, point }) => ({
        timeNano: BigInt(timeNano).toString(),
        startNano,
        values: JSON.parse(point),
      }))
      .reverse();
  return toPage(
    rows,
    page,
    (row) => [row.id],
    (row) => ({ ...JSON.parse(row.series), origin: loadOrigin(row.origin), points: pointsOf(row.id) }),
  );
}
