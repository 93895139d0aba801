/** The monitor's queue of traces, and the keys by which it finds the traces that belong with them. */

import { unique } from '../../model/collections.js';
import type { DerivedTrace, Feed, MonitorStore } from '../store.js';
import { type Database, digestOf, traceKey } from './database.js';

/** Two keys may share a number. That only makes the monitor look at a trace more. */
const numberOf = (key: string): number => digestOf(key).readUIntBE(0, 6);
const aliasKey = (alias: string): string => `alias:${alias}`;

export const aliasNumber = (alias: string): number => numberOf(aliasKey(alias));

export function readFeed(database: Database, maxRecords: number): Feed | null {
  const rows = database.all<{ position: number; records: number; traceId: string }>(
    `SELECT position, records, lower(hex(trace_id)) AS traceId FROM feed JOIN traces ON traces.id = trace
     ORDER BY position LIMIT ?`,
    maxRecords,
  );
  let records = 0;
  const taken = rows.filter((row) => {
    if (records >= maxRecords) return false;
    records += row.records;
    return true;
  });
  const last = taken.at(-1);
  return last ? { traceIds: unique(taken.map((row) => row.traceId)), records, cursor: String(last.position) } : null;
}

/** With one reader, saving the cursor is dropping what lies before it. */
export function saveCursor(database: Database, cursor: string): void {
  database.run('DELETE FROM feed WHERE position <= ?', Number(cursor));
}

export function requeue(database: Database, traces: Parameters<MonitorStore['requeue']>[0]): void {
  const add = (source: string, ...parameters: unknown[]): void =>
    database.run(`INSERT INTO feed (records, trace) SELECT 1, ${source}`, ...parameters);
  if (traces === 'unfinished')
    add('trace FROM (SELECT trace FROM trace_summaries WHERE unfinished UNION SELECT trace FROM judging)');
  else if ('traceIds' in traces) for (const id of traces.traceIds) add('id FROM traces WHERE trace_id = unhex(?)', id);
  else for (const alias of traces.usingAliases) add('trace FROM trace_keys WHERE key = ?', numberOf(aliasKey(alias)));
}

export function saveKeys(database: Database, trace: number, { joinKeys, aliasesUsed }: DerivedTrace): void {
  for (const key of [...joinKeys, ...aliasesUsed.map(aliasKey)]) {
    database.run('INSERT OR IGNORE INTO trace_keys VALUES (?, ?)', numberOf(key), trace);
  }
}

export function findRelatedTraces(database: Database, traceIds: string[], joinKeys: string[]): string[] {
  return database.ids<string>(
    `SELECT lower(hex(trace_id)) AS id FROM traces WHERE traces.id IN (
       SELECT trace FROM trace_keys WHERE key IN (SELECT value FROM json_each(?))
       UNION
       SELECT trace FROM trace_summaries WHERE conversation IN (
         SELECT conversation FROM trace_summaries WHERE trace IN (SELECT value FROM json_each(?))))`,
    JSON.stringify(joinKeys.map(numberOf)),
    JSON.stringify(traceIds.map((id) => traceKey(database, id))),
  );
}
