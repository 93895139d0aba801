/** Small things by key. Any collector may write one, so its version is one above the key's last, and needs no epoch. */

import { keyOf } from '../../model/collections.js';
import { type Database, parse } from './database.js';
import { all, isIn, type Sql, sql } from './sql.js';

type Sort = 'fact' | 'claim' | 'mutes' | 'import' | 'snapshot' | 'removal' | 'floor';

export interface Entry<Value = unknown> {
  sort: Sort;
  /** Only a fact has one. */
  shelf?: string;
  key: string;
  /** `undefined` removes it. */
  value: Value;
  changedMs?: number;
}

export async function saveEntries(db: Database, entries: Entry[]): Promise<void> {
  if (entries.length === 0) return;
  const rows = entries.map(({ sort, shelf = '', key, value, changedMs = Date.now() }) => ({
    ...{ sort, shelf, key: toKey(key), changed_ms: changedMs },
    ...{ value: JSON.stringify(value) ?? '', gone: Number(value === undefined) },
  }));
  const among = (column: Sql, field: 'sort' | 'shelf' | 'key'): Sql => isIn(column, rows, (row) => row[field]);
  const [latest = 0] = await db.values<number>(
    sql`SELECT max(version) FROM ${db.table('entries')}
      WHERE ${all(among(sql`sort`, 'sort'), among(sql`shelf`, 'shelf'), among(sql`key`, 'key'))}`,
  );
  const distinct = new Map(rows.map((row) => [keyOf(row.sort, row.shelf, row.key), { ...row, version: latest + 1 }]));
  await db.insert('entries', [...distinct.values()]);
}

/** As JSON, which can hold any text. */
const toKey = (key: string): string => JSON.stringify(key);

interface Selection {
  shelf?: string;
  keys?: string[];
  where?: Sql;
  limit?: number;
}

export async function getEntries<Value>(
  db: Database,
  sort: Sort,
  { shelf = sort === 'fact' ? undefined : '', keys, where, limit }: Selection = {},
): Promise<Required<Entry<Value>>[]> {
  if (keys?.length === 0) return [];
  const byKey = all(
    sql`sort = ${sort}`,
    shelf !== undefined && sql`shelf = ${shelf}`,
    keys && isIn(sql`key`, keys.map(toKey)),
  );
  const rows = await db.select<{ shelf: string; key: string; changed_ms: number; value: string }>(
    sql`SELECT shelf, key, changed_ms, value FROM ${db.current('entries', byKey, where)}
      ${limit ? sql`ORDER BY changed_ms LIMIT ${limit}` : sql`ORDER BY shelf, key`}`,
  );
  return rows.map((row) => {
    return { sort, shelf: row.shelf, key: parse(row.key), changedMs: row.changed_ms, value: parse(row.value) };
  });
}

export async function getValues<Value>(db: Database, sort: Sort, keys?: string[]): Promise<Map<string, Value>> {
  return new Map((await getEntries<Value>(db, sort, { keys })).map(({ key, value }) => [key, value]));
}

export function removeEntries(db: Database, entries: Omit<Entry, 'value'>[]): Promise<void> {
  return saveEntries(
    db,
    entries.map(({ sort, shelf, key }) => ({ sort, shelf, key, value: undefined })),
  );
}
