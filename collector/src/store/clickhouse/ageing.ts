/** The end of what outlives raw records. */

import { LIVE_KINDS } from '../../findings/finding.js';
import { BUCKET_WIDTHS_MS } from '../../model/buckets.js';
import { groupBy, keyOf, smallest, unique } from '../../model/collections.js';
import type { Claim } from '../../model/names.js';
import { KEPT_CLAIMS, KEPT_FACTS } from '../bounds.js';
import { IMPORTED, IMPORTED_CARDS, IMPORTED_CLAIMS, IMPORTED_ENDINGS } from '../history.js';
import { END } from '../paging.js';
import { liveBundles } from './bundles.js';
import type { Database } from './database.js';
import { getEntries, removeEntries } from './entries.js';
import { readPieces, removePieces, underFindings, underFindingsOf, underTraces } from './evidence.js';
import { readInstances, saveInstances } from './instances.js';
import { addMarks } from './marks.js';
import { aliasNumber } from './owned.js';
import { getPairs, WIDEST_MS } from './rollups.js';
import { any, isIn, type Sql, sql, whole } from './sql.js';
import type { TableName } from './tables.js';

const ROWS_PER_STEP = 500;
const WIDEST_PER_STEP = 20;

const IS_WIDEST = sql`width_ms = ${WIDEST_MS}`;

async function noteFreed(db: Database, table: TableName, amount: number): Promise<number> {
  await addMarks(db, [{ kind: 'freed', key: table, amount }]);
  return amount;
}

export async function removeHistory(db: Database, ms: number): Promise<number> {
  let count = 0;
  for (const remove of [removeRollups, removeFindings, removeRemovals, removeAlerting, removeInstances])
    count += await remove(db, whole(ms));
  return count;
}

/** The shares and narrower buckets go with the widest, which is moved by their changes. */
async function removeRollups(db: Database, beforeMs: number): Promise<number> {
  const widest = await db.select<{ start_ms: number; series: string }>(
    sql`SELECT start_ms, series FROM ${db.current('rollups', IS_WIDEST, sql`imported = 0 AND arrived_ms < ${beforeMs}`)}
      ORDER BY arrived_ms LIMIT ${WIDEST_PER_STEP}`,
  );
  if (widest.length === 0) return 0;
  const isWithin = any(
    widest.map(
      (row) => sql`series = ${row.series} AND start_ms >= ${row.start_ms} AND start_ms < ${row.start_ms + WIDEST_MS}`,
    ),
  );
  const inAnyWidth = sql`${isIn(sql`width_ms`, BUCKET_WIDTHS_MS)} AND ${isWithin}`;
  for (const [table, byKey] of [
    ['shares', isWithin],
    ['rollups', inAnyWidth],
  ] as const) {
    const [rows = 0] = await db.values<number>(sql`SELECT count() FROM ${db.current(table, byKey)}`);
    await noteFreed(db, table, rows);
    await db.remove(table, db.current(table, byKey));
  }
  return widest.length;
}

async function removeFindings(db: Database, beforeMs: number): Promise<number> {
  const isOld = sql`news_ms < ${beforeMs} AND NOT (status = 'open' AND imported = 0 AND ${isIn(sql`kind`, LIVE_KINDS)})`;
  const needed = sql`SELECT finding FROM ${db.local('evidence')} FINAL
    PREWHERE ${underFindingsOf(sql`SELECT id FROM ${db.local('findings')} WHERE ${isOld}`)} WHERE gone = 0 AND removed = ''`;
  const ids = await db.values(
    sql`SELECT id FROM ${db.few('findings', isOld)} AND id NOT IN (${needed}) ORDER BY news_ms LIMIT ${ROWS_PER_STEP}`,
  );
  if (ids.length === 0) return 0;
  await removeEvidence(db, underFindings(ids));
  await db.replace(
    'findings',
    ids.map((id) => ({ id, gone: 1 })),
  );
  return noteFreed(db, 'findings', ids.length);
}

async function removeEvidence(db: Database, byKey: Sql): Promise<void> {
  const pieces = await readPieces(db, byKey, sql`removed != ''`);
  await removePieces(db, pieces);
  await noteFreed(db, 'evidence', 2 * pieces.length);
}

async function removeRemovals(db: Database, beforeMs: number): Promise<number> {
  const old = await getEntries(db, 'removal', { where: sql`changed_ms < ${beforeMs}`, limit: ROWS_PER_STEP });
  if (old.length === 0) return 0;
  // An agent that stays down gains evidence for as long.
  await removeEvidence(db, underTraces(old.map(({ key }) => key)));
  await removeEntries(db, old);
  return noteFreed(db, 'entries', old.length);
}

async function removeAlerting(db: Database, beforeMs: number): Promise<number> {
  const old = await db.select<object>(
    sql`SELECT id, sort FROM ${db.few('alerting', sql`ended_ms < ${beforeMs}`)} ORDER BY ended_ms LIMIT ${ROWS_PER_STEP}`,
  );
  await db.replace(
    'alerting',
    old.map((key) => ({ ...key, gone: 1 })),
  );
  return noteFreed(db, 'alerting', old.length);
}

/** One that a stored record came from stays. */
async function removeInstances(db: Database, beforeMs: number): Promise<number> {
  const old = await readInstances(db, db.few('instances', sql`alive = 0 AND heard_ms < ${beforeMs}`));
  if (old.length === 0) return 0;
  const isOld = isIn(sql`one`, old, ({ instance }) => instance.instanceId);
  const needed = new Set(
    await db.values(
      sql`SELECT DISTINCT arrayJoin(arrayFilter(one -> ${isOld}, instance_ids)) FROM ${liveBundles(db, null)}`,
    ),
  );
  const going = old.filter(({ instance }) => !needed.has(instance.instanceId));
  await saveInstances(
    db,
    going.map((kept) => ({ ...kept, edits: kept.edits + 1, gone: true })),
  );
  return noteFreed(db, 'instances', going.length);
}

export async function findOldestNews(db: Database): Promise<number | null> {
  const sources: [Sql, Sql][] = [
    [sql`arrived_ms`, db.current('rollups', IS_WIDEST, sql`imported = 0`)],
    [sql`news_ms`, db.current('findings', null)],
    [sql`changed_ms`, db.current('entries', sql`sort = 'removal'`)],
    [sql`ended_ms`, db.current('alerting', null)],
    [sql`heard_ms`, db.current('instances', null, sql`alive = 0`)],
  ];
  const times = sources.map(([time, rows]) =>
    db.values<number>(sql`SELECT ${time} FROM ${rows} ORDER BY ${time} LIMIT 1`),
  );
  const oldestMs = smallest((await Promise.all(times)).flat());
  return oldestMs < END ? oldestMs : null;
}

/** Those that have not changed since `beforeMs`, and either come after the newest `kept` of their group or are unwanted. */
function surplusOf<Item extends { changedMs: number }>(
  groups: Map<string, Item[]>,
  { beforeMs, kept, isUnwanted }: { beforeMs: number; kept: number; isUnwanted(item: Item): boolean },
): Item[] {
  return [...groups.values()].flatMap((group) =>
    group
      .sort((a, b) => b.changedMs - a.changedMs)
      .filter((item, rank) => item.changedMs < beforeMs && (rank >= kept || isUnwanted(item))),
  );
}

export async function removeKnowledge(db: Database, beforeMs: number, sparedShelves: string[]): Promise<number> {
  const [claims, facts, pairs, imports] = await Promise.all([
    getEntries<Claim>(db, 'claim'),
    getEntries(db, 'fact', { where: sql`NOT ${isIn(sql`shelf`, sparedShelves)}` }),
    getPairs(db, { withImported: true }),
    getEntries(db, 'import', { limit: 1 }),
  ]);
  const agents = new Set(unique(pairs.flatMap(({ caller, callee }) => [caller, callee])));
  const byAgentAndSort = groupBy(claims, ({ value }) =>
    keyOf(value.name, value.alias.slice(0, value.alias.indexOf(':') + 1)),
  );
  const surplus = surplusOf(byAgentAndSort, {
    beforeMs,
    kept: KEPT_CLAIMS,
    isUnwanted: ({ value }) => !agents.has(value.name),
  });
  const isAlias = isIn(sql`key`, surplus, ({ value }) => aliasNumber(value.alias));
  const used = new Set(await db.values<number>(sql`SELECT DISTINCT key FROM ${db.current('keys', isAlias)}`));

  const hasImports = imports.length > 0;
  const needed = hasImports ? [IMPORTED_CLAIMS, IMPORTED_ENDINGS, IMPORTED_CARDS].map(({ name }) => name) : [];
  const byShelf = groupBy(facts, ({ shelf }) => (needed.includes(shelf) ? undefined : shelf));
  const going = [
    ...surplus.filter(({ value }) => !used.has(aliasNumber(value.alias))),
    ...surplusOf(byShelf, {
      beforeMs,
      kept: KEPT_FACTS,
      isUnwanted: ({ shelf }) => !hasImports && shelf.startsWith(IMPORTED),
    }),
  ];
  await removeEntries(db, going);
  return noteFreed(db, 'entries', going.length);
}
