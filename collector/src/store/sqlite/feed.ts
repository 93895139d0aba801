/** The monitor's queue of traces. */

import type { Feed, MonitorStore } from '../store.js';
import type { Database } from './database.js';
import { findTracesUsing } from './keys.js';

/** In place of the trace, on a row whose records the monitor has read along with earlier ones. */
const COVERED = 0;

/** How many rows a step may cover beyond its own. */
const LOOK_AHEAD = 5000;

/** The cursor is the last row that is taken, and the last that the monitor will see when it reads their traces. */
export function readFeed(database: Database, maxRecords: number): Feed | null {
  const rows = database.each<{ position: number; records: number; size: number; traceId: string }>(
    `SELECT position, records, span_total + log_total AS size, lower(hex(trace_id)) AS traceId
     FROM feed LEFT JOIN traces ON traces.id = trace ORDER BY position`,
  );
  const traceIds = new Set<string>();
  let [records, toRead, last] = [0, 0, 0];
  for (const row of rows) {
    if (toRead >= maxRecords) break;
    records += row.records;
    last = row.position;
    if (row.traceId === '' || traceIds.has(row.traceId)) continue;
    // The monitor reads all of a trace, however little of it is news.
    toRead += row.size;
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
  else for (const trace of findTracesUsing(database, traces.usingAliases)) add('?', trace);
}

export function getBacklog(database: Database): number {
  return database.ids('SELECT coalesce(sum(records), 0) AS id FROM feed')[0] as number;
}
