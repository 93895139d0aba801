/** The monitor's queue of traces, and the keys by which it finds the traces that belong with them. */

import type { DerivedTrace, Feed, MonitorStore } from '../store.js';
import { type Database, digestOf, traceKey } from './database.js';

/** Two keys may share a number. That only makes the monitor look at a trace more. */
const numberOf = (key: string): number => digestOf(key).readUIntBE(0, 6);
const aliasKey = (alias: string): string => `alias:${alias}`;

export const aliasNumber = (alias: string): number => numberOf(aliasKey(alias));

/** In place of the trace, on a row whose records the monitor has read along with earlier ones. */
const COVERED = 0;

/** How many rows a step may cover beyond its own. */
const LOOK_AHEAD = 5000;

/** The cursor is the last row that is taken, and the last that the monitor will see when it reads their traces. */
export function readFeed(database: Database, maxRecords: number): Feed | null {
  const rows = database.each<{ position: number; records: number; traceId: string }>(
    `SELECT position, records, lower(hex(trace_id)) AS traceId FROM feed LEFT JOIN traces ON traces.id = trace
     ORDER BY position`,
  );
  const traceIds = new Set<string>();
  let [records, toRead, last] = [0, 0, 0];
  for (const row of rows) {
    if (toRead >= maxRecords) break;
    records += row.records;
    last = row.position;
    if (row.traceId === '') continue;
    toRead += row.records;
    traceIds.add(row.traceId);
  }
  if (last === 0) return null;
  const [head = last] = database.ids('SELECT max(position) AS id FROM feed');
  return { traceIds: [...traceIds], records, cursor: `${last} ${Math.min(head, last + LOOK_AHEAD)}` };
}

/** With one reader, saving the cursor is dropping what lies before it. Covered rows stay, so that the backlog adds up. */
export function saveCursor(database: Database, cursor: string): void {
  const [last, head] = cursor.split(' ').map(Number);
  database.write(() => {
    database.run(
      `UPDATE feed SET trace = ${COVERED} WHERE position > @last AND position <= @head AND trace != ${COVERED}
         AND trace IN (SELECT trace FROM feed WHERE position <= @last)`,
      { last, head },
    );
    database.run('DELETE FROM feed WHERE position <= ?', last);
  });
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
