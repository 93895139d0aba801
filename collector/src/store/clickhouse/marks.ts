/** Flags on traces, and a few counts. Each is the sum of its rows. */

import { keyOf } from '../../model/collections.js';
import type { Database } from './database.js';
import { all, isIn, type Sql, sql } from './sql.js';

type Flag = 'judging' | 'unfinished' | 'pinned';
/** `freed` counts rows by table, and `erasing` the deletions that are owed. Both wait for a purge. */
type Kind = Flag | 'freed' | 'erasing';

export interface Mark {
  kind: Kind;
  key: string;
  amount: number;
}

export async function getMarks(db: Database, kinds: Kind[], keys?: string[]): Promise<Mark[]> {
  if (keys?.length === 0) return [];
  const rows = await db.select<Omit<Mark, 'amount'> & { total: number }>(
    sql`SELECT kind, key, sum(amount) AS total FROM ${db.table('marks')}
      WHERE ${all(isIn(sql`kind`, kinds), keys && isIn(sql`key`, keys))} GROUP BY kind, key HAVING total != 0`,
  );
  return rows.map(({ kind, key, total }) => ({ kind, key, amount: total }));
}

export async function getFlagged(db: Database, flags: Flag[], traceIds?: string[]): Promise<Set<string>> {
  return new Set((await getMarks(db, flags, traceIds)).flatMap(({ key, amount }) => (amount > 0 ? key : [])));
}

/** A subquery for the ids of the traces that have the flag. */
export const flagged = (db: Database, flag: Flag): Sql =>
  sql`SELECT key FROM ${db.table('marks')} WHERE kind = ${flag} GROUP BY key HAVING sum(amount) > 0`;

export async function setFlags(db: Database, flags: { kind: Flag; key: string; isOn: boolean }[]): Promise<void> {
  const [kinds, keys] = [flags.map(({ kind }) => kind), flags.map(({ key }) => key)];
  const before = new Map((await getMarks(db, kinds, keys)).map(({ kind, key, amount }) => [keyOf(kind, key), amount]));
  const distinct = [...new Map(flags.map((flag) => [keyOf(flag.kind, flag.key), flag]))];
  await addMarks(
    db,
    distinct.map(([id, { kind, key, isOn }]) => ({ kind, key, amount: Number(isOn) - (before.get(id) ?? 0) })),
  );
}

export function addMarks(db: Database, marks: Mark[]): Promise<void> {
  return db.insert(
    'marks',
    marks.filter(({ amount }) => amount !== 0),
  );
}

export const beginErasing = (db: Database): Promise<void> => addMarks(db, [{ kind: 'erasing', key: '', amount: 1 }]);

export async function countMarks(db: Database, kind: Kind): Promise<number> {
  const [total = 0] = await db.values<number>(sql`SELECT sum(amount) FROM ${db.table('marks')} WHERE kind = ${kind}`);
  return total;
}
