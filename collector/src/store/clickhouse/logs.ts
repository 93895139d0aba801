/** Log records that are in no trace, and the list of all log records. */

import { type Arrived, type LogRecord, toMs } from '../../model/records.js';
import { END, positionOf, toPage } from '../paging.js';
import type { Page, PageRequest } from '../store.js';
import {
  BUNDLE_COLUMNS,
  type BundleRow,
  bundlesOf,
  fromBundle,
  isListed,
  liveBundles,
  logDigester,
  takeIds,
} from './bundles.js';
import { type Database, isBefore, parse } from './database.js';
import { isKept } from './loose.js';
import { all, isIn, type Sql, sql, whole } from './sql.js';

export async function saveLooseLogs(db: Database, logs: Arrived<LogRecord>[]): Promise<void> {
  const digestOf = logDigester();
  const rows = logs.filter(isListed).map((log) => {
    const place = { time_ms: whole(toMs(log.timeNano)), digest: digestOf(log) };
    return { ...place, arrived_ms: whole(log.arrivedMs), id: takeIds(), payload: JSON.stringify(log) };
  });
  if (rows.length === 0) return;
  const isOne = all(
    isIn(sql`time_ms`, rows, (row) => row.time_ms),
    isIn(sql`digest`, rows, (row) => row.digest),
  );
  const known = new Set(
    await db.values(sql`SELECT digest FROM ${db.table('logs')} WHERE ${isOne} AND ${await isKept(db, 'logs')}`),
  );
  await db.insert(
    'logs',
    rows.filter(({ digest }) => !known.has(digest) && known.add(digest)),
  );
}

interface Listed {
  id: number;
  digest: string;
  log: Arrived<LogRecord>;
}

type Place = { arrived_ms: number; id: number };

const ORDER = ['arrived_ms', 'id'];

export async function findLogs(
  db: Database,
  { traceId }: { traceId?: string },
  page: PageRequest,
): Promise<Page<Arrived<LogRecord>>> {
  const [beforeMs, beforeId] = positionOf(page, [END, END]);
  const isEarlier = isBefore(ORDER, [beforeMs, beforeId]);
  // Each bundle has at least one, except that the cursor may stand in the first.
  const newest = sql`ORDER BY arrived_ms DESC, id DESC LIMIT ${page.limit + 2}`;
  const found = await Promise.all([
    findInTraces(db, traceId, isEarlier, newest),
    traceId === undefined ? findLoose(db, isEarlier, newest) : [],
  ]);
  const listed = found
    .flat()
    .filter(({ id, log }) => log.arrivedMs < beforeMs || id < beforeId)
    .sort((a, b) => b.log.arrivedMs - a.log.arrivedMs || b.id - a.id);
  const { items, next } = toPage(
    listed,
    page,
    ({ id, log }) => [log.arrivedMs, id],
    (one) => one,
  );
  const repeats = await findRepeats(db, items);
  return { items: items.flatMap((one) => (repeats.has(one) ? [] : one.log)), next };
}

/** The places come first, so that the scan reads no payload. */
async function findInTraces(db: Database, traceId: string | undefined, isEarlier: Sql, newest: Sql): Promise<Listed[]> {
  const early = traceId === undefined ? null : sql`trace_id = ${traceId.toLowerCase()}`;
  const places = await db.select<Place & { trace_id: string }>(
    sql`SELECT trace_id, arrived_ms, id FROM ${liveBundles(db, early, sql`listed_logs > 0`, isEarlier)} ${newest}`,
  );
  if (places.length === 0) return [];
  const bundles = bundlesOf(
    db,
    places.map((place) => place.trace_id),
    isIn(sql`id`, places, ({ id }) => id),
  );
  return (await db.select<BundleRow>(sql`SELECT ${BUNDLE_COLUMNS} FROM ${bundles}`)).flatMap((row) =>
    fromBundle(row).logs.flatMap((log, index) =>
      isListed(log) ? { id: row.id + index, digest: row.log_ids[index] as string, log } : [],
    ),
  );
}

async function findLoose(db: Database, isEarlier: Sql, newest: Sql): Promise<Listed[]> {
  const places = await db.select<Place & { time_ms: number }>(
    sql`SELECT time_ms, arrived_ms, id FROM ${db.table('logs')} WHERE ${isEarlier} AND ${await isKept(db, 'logs')} ${newest}`,
  );
  if (places.length === 0) return [];
  const rows = await db.select<{ id: number; digest: string; payload: string }>(
    sql`SELECT id, digest, payload FROM ${db.table('logs')}
      PREWHERE ${isIn(sql`time_ms`, places, (place) => place.time_ms)} AND ${isIn(sql`id`, places, ({ id }) => id)}`,
  );
  return rows.map(({ id, digest, payload }) => ({ id, digest, log: parse(payload) }));
}

/** Two collectors may have stored the same record at once. The copy with the lower id is the one that is listed. */
async function findRepeats(db: Database, listed: Listed[]): Promise<Set<Listed>> {
  if (listed.length === 0) return new Set();
  const isOne = isIn(sql`digest`, listed, ({ digest }) => digest);
  const times = isIn(sql`time_ms`, listed, ({ log }) => whole(toMs(log.timeNano)));
  const bundles = bundlesOf(
    db,
    listed.flatMap(({ log }) => log.traceId ?? []),
  );
  const copies = await db.select<{ trace_id: string; digest: string; first: number }>(
    sql`SELECT trace_id, digest, min(place) AS first FROM (
        SELECT trace_id, digest, toInt64(id + position - 1) AS place FROM (SELECT trace_id, id, log_ids FROM ${bundles})
          ARRAY JOIN log_ids AS digest, arrayEnumerate(log_ids) AS position WHERE ${isOne}
        UNION ALL
        SELECT '' AS trace_id, digest, id AS place FROM ${db.table('logs')} WHERE ${all(times, isOne, await isKept(db, 'logs'))})
      GROUP BY trace_id, digest HAVING count() > 1`,
  );
  const firsts = new Map(copies.map((row) => [row.trace_id + row.digest, row.first]));
  return new Set(listed.filter(({ id, digest, log }) => (firsts.get((log.traceId ?? '') + digest) ?? id) !== id));
}
