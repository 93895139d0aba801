/** Lists all that a store holds, where its contract has no need to. Each list is read in pages, from a cursor. */

import type { Alert, Delivery } from '../../model/alerts.js';
import { BUCKET_WIDTHS_MS } from '../../model/buckets.js';
import type { Arrived, Batch } from '../../model/records.js';
import type { Removal, Rollup, StoredFinding } from '../store.js';
import { Database } from './database.js';
import { getFindingByKey } from './findings.js';
import { originLoader } from './origins.js';

/** A cursor is JSON, and null at the start. A page is empty only at the end. */
export interface Listing<Item> {
  total: number;
  after(cursor: unknown): { item: Item; cursor: unknown }[];
}

const PAGE = 500;
const POINTS_PAGE = 5000;
const ALL_EVIDENCE = -1;

/** The live figures of one widest bucket, and when they last had news. */
export interface Period {
  fromMs: number;
  toMs: number;
  arrivedMs: number;
}

export function openUnloader(folder: string) {
  const database = new Database(folder, 'read');
  const count = (source: string): number => database.ids(`SELECT count(*) AS id FROM ${source}`)[0] as number;

  /** `source` has a whole number `key`. */
  function byKey<Row, Item>(source: string, toItem: (row: Row & { key: number }) => Item, limit = PAGE): Listing<Item> {
    return {
      total: count(`(${source})`),
      after: (cursor) =>
        database
          .all<Row & { key: number }>(
            `SELECT * FROM (${source}) WHERE key > ? ORDER BY key LIMIT ?`,
            cursor ?? -1,
            limit,
          )
          .map((row) => ({ item: toItem(row), cursor: row.key })),
    };
  }
  const parse = <Item>({ record }: { record: string }): Item => JSON.parse(record);
  const widestMs = BUCKET_WIDTHS_MS.at(-1) as number;
  const periodsOf = (table: string): string =>
    `SELECT start_ms, arrived_ms FROM ${table} WHERE width_ms = ${widestMs} AND NOT imported`;

  return {
    traceIds: byKey(
      'SELECT id AS key, lower(hex(trace_id)) AS traceId FROM traces',
      (row: { traceId: string }) => row.traceId,
    ),
    judgingIds: (): string[] =>
      database.ids('SELECT lower(hex(trace_id)) AS id FROM judging CROSS JOIN traces ON traces.id = judging.trace'),
    findings: byKey<object, StoredFinding>('SELECT key FROM findings', ({ key }) =>
      getFindingByKey(database, key, ALL_EVIDENCE),
    ),
    alerts: byKey('SELECT key, record FROM alerts', parse<Alert>),
    deliveries: byKey('SELECT key, record FROM deliveries', parse<Delivery>),
    removals: byKey<object, Removal>('SELECT DISTINCT conversation AS key FROM removals', ({ key }) =>
      removalOf(database, key),
    ),
    periods: byKey(
      `SELECT start_ms AS key, max(arrived_ms) AS arrivedMs
       FROM (${periodsOf('rollups')} UNION ALL ${periodsOf('usage_rollups')}) GROUP BY start_ms`,
      ({ key, arrivedMs }: { key: number; arrivedMs: number }): Period => ({
        fromMs: key,
        toMs: key + widestMs,
        arrivedMs,
      }),
      1,
    ),
    points: { total: count('metric_points'), after: (cursor: unknown) => pointsAfter(database, cursor) },
    /** When the first and last call of each of a period's narrowest buckets began. */
    boundsIn: ({ fromMs, toMs }: Period) =>
      database.all<Omit<Rollup, 'tally'> & { firstMs: number; lastMs: number }>(
        `SELECT start_ms AS startMs, nullif(caller, '') AS caller, callee, first_ms AS firstMs, last_ms AS lastMs
         FROM rollups WHERE width_ms = ? AND start_ms >= ? AND start_ms < ? AND NOT imported`,
        ...[BUCKET_WIDTHS_MS[0], fromMs, toMs],
      ),
    /** It changes when a collector has used the store. */
    fingerprint: (): string =>
      JSON.stringify([
        database.get('SELECT count(*), max(id), min(arrived_ms), max(arrived_ms) FROM traces'),
        database.get('SELECT max(heard_ms) FROM instances'),
        ...['findings', 'removals', 'metric_points', 'logs'].map(count),
      ]),
    close: () => database.close(),
  };
}

export type Unloader = ReturnType<typeof openUnloader>;

function removalOf(database: Database, conversation: number): Removal {
  const rows = database.all<Omit<Removal, 'traceIds'> & { isFirst: number }>(
    `SELECT lower(hex(trace_id)) AS id, trace = conversation AS isFirst, reason, removed_ms AS removedMs FROM removals
     WHERE conversation = ?`,
    conversation,
  );
  const { id, reason, removedMs } = rows.find(({ isFirst }) => isFirst) ?? (rows[0] as Omit<Removal, 'traceIds'>);
  return { reason, removedMs, id, traceIds: rows.map((row) => row.id) };
}

function pointsAfter(
  database: Database,
  cursor: unknown,
): { item: Arrived<Batch['metrics'][number]>; cursor: unknown }[] {
  const loadOrigin = originLoader(database);
  type Row = {
    id: number;
    origin: number;
    series: string;
    time: string;
    start: string;
    arrivedMs: number;
    point: string;
  };
  return database
    .all<Row>(
      `SELECT s.id, s.origin, s.series, time_nano AS time, start_nano AS start, arrived_ms AS arrivedMs, point
       FROM metric_points p CROSS JOIN metric_series s ON s.id = p.series
       WHERE (p.series, time_nano, start_nano) > (?, ?, ?) ORDER BY p.series, time_nano, start_nano LIMIT ${POINTS_PAGE}`,
      ...((cursor as unknown[] | null) ?? [-1, '', '']),
    )
    .map(({ id, origin, series, time, start, arrivedMs, point }) => ({
      item: {
        series: { ...JSON.parse(series), origin: loadOrigin(origin) },
        point: { timeNano: BigInt(time).toString(), startNano: start, values: JSON.parse(point) },
        arrivedMs,
      },
      cursor: [id, time, start],
    }));
}
