/**
 * The keys by which the monitor finds the traces that belong together. Keys come in random order, so each would dirty a
 * page of its own in `trace_keys`. They wait in the few pages of `recent_keys`, and move over many at a time.
 */

import type { DerivedTrace } from '../store.js';
import type { Database } from './database.js';
import { shortDigestOf } from './short-digest.js';

const MOST_RECENT_KEYS = 16_384;
const TABLES = ['trace_keys', 'recent_keys'];

/** Two keys may share a number. That only makes the monitor look at a trace more. */
const aliasNumber = (alias: string): number => shortDigestOf(`alias:${alias}`);

/** Selects the traces that have a key of the JSON array `@keys`. */
const TRACES_WITH_KEYS = TABLES.map(
  (table) => `SELECT trace FROM json_each(@keys) CROSS JOIN ${table} ON ${table}.key = value`,
).join(' UNION ');

function keysOf(database: Database, trace: number): number[] {
  return JSON.parse(database.get<{ keys: string }>('SELECT keys FROM key_lists WHERE trace = ?', trace)?.keys ?? '[]');
}

export function saveKeys(database: Database, trace: number, { joinKeys, aliasesUsed }: DerivedTrace): void {
  const keys = new Set(keysOf(database, trace));
  const known = keys.size;
  for (const key of [...joinKeys.map(shortDigestOf), ...aliasesUsed.map(aliasNumber)]) {
    if (!keys.has(key)) database.run('INSERT INTO recent_keys VALUES (?, ?)', key, trace);
    keys.add(key);
  }
  if (keys.size > known) database.run('INSERT OR REPLACE INTO key_lists VALUES (?, ?)', trace, `[${[...keys]}]`);
}

export function settleKeys(database: Database): void {
  if ((database.ids('SELECT count(*) AS id FROM recent_keys')[0] as number) < MOST_RECENT_KEYS) return;
  // With OR IGNORE nothing can abort, so SQLite keeps no copy of each page that the statement changes.
  database.run('INSERT OR IGNORE INTO trace_keys SELECT * FROM recent_keys');
  database.run('DELETE FROM recent_keys');
}

export function removeKeys(database: Database, trace: number): void {
  for (const key of keysOf(database, trace)) {
    for (const table of TABLES) database.run(`DELETE FROM ${table} WHERE key = ? AND trace = ?`, key, trace);
  }
  database.run('DELETE FROM key_lists WHERE trace = ?', trace);
}

export function isAliasUsed(database: Database, alias: string): boolean {
  return TABLES.some((table) => database.get(`SELECT 1 FROM ${table} WHERE key = ?`, aliasNumber(alias)));
}

export function findTracesUsing(database: Database, aliases: string[]): number[] {
  return database.ids(`SELECT trace AS id FROM (${TRACES_WITH_KEYS})`, { keys: `[${aliases.map(aliasNumber)}]` });
}

export function findRelatedTraces(database: Database, traceIds: string[], joinKeys: string[]): string[] {
  return database.ids<string>(
    `SELECT lower(hex(trace_id)) AS id FROM traces WHERE traces.id IN (
       ${TRACES_WITH_KEYS}
       UNION
       SELECT trace FROM trace_summaries WHERE conversation IN (
         SELECT conversation FROM json_each(@traceIds) CROSS JOIN traces ON trace_id = unhex(value)
         CROSS JOIN trace_summaries ON trace = traces.id))`,
    { keys: `[${joinKeys.map(shortDigestOf)}]`, traceIds: JSON.stringify(traceIds) },
  );
}
