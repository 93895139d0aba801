/**
 * Rewrites the files without what was removed or replaced. These are the store's only mutations, and they run only when
 * retention asks for its space back or a conversation is deleted. Every step leaves the same rows to be read.
 */

import { randomUUID } from 'node:crypto';
import { setTimeout as pause } from 'node:timers/promises';
import { unique } from '../../model/collections.js';
import { type Database, together } from './database.js';
import { ClickHouseFault } from './errors.js';
import { isKept, LOOSE_TABLES } from './loose.js';
import { addMarks, getMarks } from './marks.js';
import { isOurs } from './replicas.js';
import { addSpacers, isNoSpacer } from './spacers.js';
import { all, list, name, type Sql, sql } from './sql.js';
import { REPLACING, TABLE_NAMES, TABLES, type TableName } from './tables.js';

/** How long a step waits for the purge, which goes on without it. */
const STEP_MS = 250;
const [FIRST_POLL_MS, LONGEST_POLL_MS] = [20, 2000];
const PATIENCE_MS = 6 * 3_600_000;

const REPLACED = TABLE_NAMES.filter((table) => TABLES[table].engine === REPLACING);
/** Their rows outlive a deleted trace, and are written again without its words. */
const REWORDED: TableName[] = ['findings', 'alerting', 'entries'];

export class Purger {
  readonly #db: Database;
  #running: Promise<true> | undefined;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Begins a purge if one is needed. Returns whether it is over. */
  async step(): Promise<boolean> {
    this.#running ??= purge(this.#db).then(() => true);
    const waiting = new AbortController();
    try {
      const isOver = await Promise.race([this.#running, pause(STEP_MS, false, { signal: waiting.signal })]);
      if (isOver) this.#running = undefined;
      return isOver;
    } catch (error) {
      this.#running = undefined;
      throw error;
    } finally {
      waiting.abort();
    }
  }
}

async function purge(db: Database): Promise<void> {
  // Between two changes, so that no burial with a lower number is still on its way.
  const [owed, upTo] = await db.write(async () => [await getMarks(db, ['freed', 'erasing']), db.next()] as const);
  const isDue = sql`version < ${upTo}`;
  const hasBuried = await exists(db, 'buried', isDue);
  if (owed.length === 0 && !hasBuried) return;
  const isErasing = owed.some(({ kind }) => kind === 'erasing');
  // Those that an earlier purge left running.
  await mutationsDone(db);

  const replaced = await filterTables(REPLACED, (table) => exists(db, table, sql`gone = 1`));
  const outdated = isErasing ? REWORDED : [];
  await together(
    ...(hasBuried ? [purgeRecords(db, isDue)] : []),
    ...LOOSE_TABLES.map((table) => purgeLoose(db, table)),
    ...unique([...replaced, ...outdated]).map((table) => purgeHidden(db, table, outdated.includes(table))),
  );
  await mutationsDone(db);

  // What hid those rows can go now.
  await together(...replaced.map((table) => purgeGone(db, table)));
  if (hasBuried) {
    // Between two changes, since a text's words may be stored before it is. The mutation leaves later parts alone.
    await db.write(() =>
      mutate(db, 'words', sql`trace NOT IN (SELECT trace FROM ${db.local('texts')} WHERE gone = 0)`),
    );
    await mutate(db, 'buried', isDue);
  }
  await mutationsDone(db);
  if (isErasing) await oldPartsGone(db);
  await addMarks(
    db,
    owed.map((mark) => ({ ...mark, amount: -mark.amount })),
  );
}

async function exists(db: Database, table: TableName, condition: Sql): Promise<boolean> {
  const where = all(condition, isNoSpacer(db, table));
  return (await db.values(sql`SELECT 1 FROM ${db.table(table)} WHERE ${where} LIMIT 1`)).length > 0;
}

async function mutate(db: Database, table: TableName, condition: Sql): Promise<void> {
  const remove = (where: Sql): Promise<void> =>
    db.runOnEachShard((on) => sql`ALTER TABLE ${db.local(table)} ${on} DELETE WHERE ${where}`);
  if (!db.replication) return remove(condition);
  // A replica hears of a mutation a moment later, and until then would seem to have finished it.
  const tag = randomUUID();
  await remove(sql`(${condition}) AND notEmpty(${tag})`);
  await addSpacers(db, table);
  const heard = sql`SELECT 1 FROM system.mutations WHERE ${isOurs(db)} AND position(command, ${tag}) > 0`;
  await until(async () => (await db.selectOnNodes(heard)).every(({ length }) => length > 0));
}

async function filterTables(tables: TableName[], test: (table: TableName) => Promise<boolean>): Promise<TableName[]> {
  const passed = await Promise.all(tables.map(test));
  return tables.filter((_, index) => passed[index]);
}

function purgeRecords(db: Database, isDue: Sql): Promise<void> {
  const isLive = sql`(arrived_ms, id) NOT IN (SELECT arrived_ms, id FROM ${db.local('buried')} WHERE ${isDue})`;
  return mutate(db, 'records', sql`NOT (${all(isLive, isNoSpacer(db, 'records'))})`);
}

async function purgeLoose(db: Database, table: (typeof LOOSE_TABLES)[number]): Promise<void> {
  const isGone = sql`NOT (${await isKept(db, table)})`;
  if (await exists(db, table, isGone)) await mutate(db, table, isGone);
}

/** The key of a table, and a condition for the keys of which some version says `gone`. */
function goneKeys(db: Database, table: TableName): { key: Sql; wasGone: Sql } {
  const key = list(TABLES[table].key.map(name));
  return { key, wasGone: sql`(${key}) IN (SELECT ${key} FROM ${db.local(table)} WHERE gone = 1)` };
}

/** Removes the rows that a newer one hides: all of them, or those of the keys that were removed. */
function purgeHidden(db: Database, table: TableName, isEvery: boolean): Promise<void> {
  const { key, wasGone } = goneKeys(db, table);
  const among = isEvery ? sql`1` : wasGone;
  const newest = sql`SELECT ${key}, version, gone FROM ${db.local(table)} FINAL WHERE ${among}`;
  return mutate(db, table, sql`gone = 0 AND ${among} AND (${key}, version, gone) NOT IN (${newest})`);
}

/** A row that says `gone` can go only once it has nothing to hide. */
function purgeGone(db: Database, table: TableName): Promise<void> {
  const { key, wasGone } = goneKeys(db, table);
  const others = sql`SELECT ${key} FROM ${db.local(table)} WHERE gone = 0 AND ${wasGone}`;
  return mutate(db, table, sql`gone = 1 AND (${key}) NOT IN (${others})`);
}

async function until(isDone: () => Promise<boolean>): Promise<void> {
  const deadlineMs = performance.now() + PATIENCE_MS;
  for (let pollMs = FIRST_POLL_MS; !(await isDone()); pollMs = Math.min(pollMs * 1.2, LONGEST_POLL_MS)) {
    if (performance.now() > deadlineMs)
      throw new ClickHouseFault(
        'ClickHouse has not finished a purge, and system.mutations says why',
        'CLICKHOUSE_FAILED',
      );
    await pause(pollMs, undefined, { ref: false });
  }
}

function mutationsDone(db: Database): Promise<void> {
  const running = (from: Sql): Sql => sql`SELECT 1 FROM ${from} WHERE ${isOurs(db)} AND is_done = 0 LIMIT 1`;
  return until(async () => (await db.selectEverywhere('mutations', running)).length === 0);
}

/** A part that was rewritten stays on disk until no query reads it, and ClickHouse next tidies its table. */
async function oldPartsGone(db: Database): Promise<void> {
  const find = (): Promise<{ table: string; name: string }[]> =>
    db.selectEverywhere('parts', (from) => sql`SELECT table, name FROM ${from} WHERE ${isOurs(db)} AND NOT active`);
  const keyOf = (part: { table: string; name: string }): string => `${part.table} ${part.name}`;
  const old = new Set((await find()).map(keyOf));
  await until(async () => {
    const tables = new Set((await find()).flatMap((part) => (old.has(keyOf(part)) ? part.table : [])));
    // ClickHouse 18 tidies an idle table only every ten seconds, or when a partition is dropped. There is none with this id.
    for (const table of db.replication ? [] : tables)
      await db.runEverywhere((on) => sql`ALTER TABLE ${db.table(table)} ${on} DROP PARTITION ID 'none'`);
    return tables.size === 0;
  });
}
