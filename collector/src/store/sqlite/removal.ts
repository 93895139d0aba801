/** Removes conversations and traces, and remembers those that something still links to. */

import { IMPORTED_CARDS } from '../history.js';
import { cursorAt, positionOf } from '../paging.js';
import type { Holding, Page, PageRequest, Removal, RetentionStore } from '../store.js';
import { type Database, traceKey } from './database.js';
import { removeDerived } from './derived.js';
import { releaseOrigins } from './origins.js';
import { RECORD_TABLES, removeRecords } from './records.js';

/** The tables whose rows simply go with their trace. */
const BY_TRACE = ['feed', 'trace_summaries', 'judging', 'pins', 'imported_traces'];

const LOOSE_RECORDS_PER_STEP = 500;

const LISTED = 'IN (SELECT value FROM json_each(?))';

const keysOf = (database: Database, traceIds: string[]): number[] =>
  traceIds.flatMap((traceId) => traceKey(database, traceId) ?? []);

export function findHoldings(database: Database, beforeMs: number, page: PageRequest): Page<Holding> {
  const [afterMs, afterKey] = positionOf(page, [-1, 0]);
  // A conversation takes the place of its latest trace.
  const rows = database.all<{ key: number; arrivedMs: number; conversation: number | null; isLatest: number }>(
    `SELECT own.id AS key, arrived_ms AS arrivedMs, summary.conversation, NOT EXISTS (
         SELECT 1 FROM trace_summaries member CROSS JOIN traces other ON other.id = member.trace
         WHERE member.conversation = summary.conversation AND (other.arrived_ms, other.id) > (own.arrived_ms, own.id)
       ) AS isLatest
     FROM traces own LEFT JOIN trace_summaries summary ON summary.trace = own.id
     WHERE (arrived_ms, own.id) > (@afterMs, @afterKey) AND arrived_ms < @beforeMs ORDER BY arrived_ms, own.id LIMIT @limit`,
    { afterMs, afterKey, beforeMs, limit: page.limit },
  );
  const unread = new Set(rows.length > 0 ? database.ids<string>(UNREAD, { rows: JSON.stringify(rows) }) : []);
  const items = rows
    .filter(({ isLatest }) => isLatest)
    .map(({ key, conversation, arrivedMs }): Holding => {
      const members = database.all<{
        id: string;
        bytes: number;
        isPinned: number;
        isWatched: number | null;
        isUnsettled: number | null;
      }>(MEMBERS, {
        key,
        conversation,
      });
      return {
        traceIds: members.map(({ id }) => id),
        arrivedMs,
        bytes: members.reduce((sum, { bytes }) => sum + bytes, 0),
        isPinned: members.some(({ isPinned }) => isPinned),
        isOpen: members.some(({ isWatched, isUnsettled }) => isWatched || isUnsettled),
        isWatched: members.some(({ isWatched }) => isWatched),
        isUnread: members.some(({ id }) => unread.has(id)),
      };
    });
  const last = rows[page.limit - 1];
  return { items, next: last ? cursorAt([last.arrivedMs, last.key]) : null };
}

/** The feed has no index by trace, so it is read once for a page. */
const UNREAD = `SELECT DISTINCT lower(hex(trace_id)) AS id FROM feed CROSS JOIN traces ON traces.id = trace WHERE trace IN (
  SELECT value ->> 'key' FROM json_each(@rows) UNION
  SELECT trace FROM json_each(@rows) CROSS JOIN trace_summaries ON conversation = value ->> 'conversation')`;

const RECORD_BYTES = RECORD_TABLES.map(
  (table) => `(SELECT total(length(packed)) FROM ${table} WHERE trace = traces.id)`,
).join(' + ');

const MEMBERS = `SELECT lower(hex(trace_id)) AS id, ${RECORD_BYTES} AS bytes, traces.id IN pins AS isPinned,
    traces.id IN judging OR unfinished AS isWatched,
    status IN ('active', 'waiting') AND traces.id NOT IN (SELECT trace FROM imported_traces) AS isUnsettled
  FROM traces LEFT JOIN trace_summaries ON trace = traces.id LEFT JOIN conversations c ON c.id = conversation
  WHERE traces.id IN (SELECT @key UNION SELECT trace FROM trace_summaries WHERE conversation = @conversation)`;

export function setPinned(database: Database, traceIds: string[], isPinned: boolean): void {
  for (const trace of keysOf(database, traceIds))
    database.run(isPinned ? 'INSERT OR IGNORE INTO pins VALUES (?)' : 'DELETE FROM pins WHERE trace = ?', trace);
}

export function isPinned(database: Database, traceIds: string[]): boolean {
  return Boolean(database.get(`SELECT 1 FROM pins WHERE trace ${LISTED}`, JSON.stringify(keysOf(database, traceIds))));
}

export function removeTraces(database: Database, traceIds: string[], reason: Removal['reason'], nowMs: number): void {
  const traces = keysOf(database, traceIds);
  const keys = JSON.stringify(traces);
  if (reason === 'deleted') {
    const ids = JSON.stringify(traceIds);
    database.run(
      `UPDATE removals SET reason = 'deleted' WHERE trace_id IN (SELECT unhex(value) FROM json_each(?))`,
      ids,
    );
  }
  database.run(
    `WITH going AS (
       SELECT id, trace_id, coalesce(conversation, id) AS holding
       FROM traces LEFT JOIN trace_summaries ON trace = id WHERE id IN (SELECT value FROM json_each(@keys)))
     INSERT INTO removals SELECT id, trace_id, holding, @reason, @nowMs FROM going
     WHERE @reason = 'deleted' OR holding IN (SELECT holding FROM going WHERE EXISTS (SELECT 1 FROM evidence WHERE trace = going.id))`,
    { keys, reason, nowMs },
  );

  const imported = new Set(database.ids(`SELECT trace AS id FROM imported_traces WHERE trace ${LISTED}`, keys));
  removeDerived(database, traces, imported);
  removeRecords(database, traces);
  const snapshots = database.ids<string>(`SELECT snapshot AS id FROM imported_traces WHERE trace ${LISTED}`, keys);
  for (const table of BY_TRACE) database.run(`DELETE FROM ${table} WHERE trace ${LISTED}`, keys);
  for (const table of ['conversations', 'traces']) database.run(`DELETE FROM ${table} WHERE id ${LISTED}`, keys);
  for (const id of new Set(snapshots)) {
    if (database.get('SELECT 1 FROM imported_traces WHERE snapshot = ?', id)) continue;
    database.run('DELETE FROM snapshots WHERE id = ?', id);
    database.run('DELETE FROM facts WHERE shelf = ? AND key = ?', IMPORTED_CARDS.name, id);
  }
}

export function getRemoval(database: Database, traceId: string): Removal | null {
  if (traceKey(database, traceId) !== undefined) return null;
  const rows = database.all<Pick<Removal, 'reason' | 'removedMs'> & { id: string; isFirst: number }>(
    `SELECT lower(hex(trace_id)) AS id, trace = conversation AS isFirst, reason, removed_ms AS removedMs FROM removals
     WHERE conversation = (SELECT conversation FROM removals WHERE trace_id = unhex(?) ORDER BY trace DESC)`,
    traceId,
  );
  const first = rows.find(({ isFirst }) => isFirst) ?? rows[0];
  if (!first) return null;
  const { id, reason, removedMs } = first;
  return { reason, removedMs, id, traceIds: rows.map((row) => row.id) };
}

export function findMentions(
  database: Database,
  traceIds: string[],
): Awaited<ReturnType<RetentionStore['findMentions']>> {
  const ids = JSON.stringify(traceIds);
  const findings = database
    .all<{ finding: string }>(
      `SELECT finding FROM findings WHERE key IN (
         SELECT finding FROM json_each(?) CROSS JOIN removals ON trace_id = unhex(value) CROSS JOIN evidence USING (trace))`,
      ids,
    )
    .map(({ finding }) => ({ ...JSON.parse(finding), evidence: [] }));
  const alerts = database.all<{ record: string }>(
    `SELECT record FROM alerts WHERE record ->> 'conversationId' ${LISTED} OR record ->> 'findingId' ${LISTED}`,
    ids,
    JSON.stringify(findings.map(({ id }) => id)),
  );
  return { findings, alerts: alerts.map(({ record }) => JSON.parse(record)) };
}

export function removeLooseRecords(database: Database, beforeMs: number): number {
  const oldest = `arrived_ms < ? ORDER BY arrived_ms LIMIT ${LOOSE_RECORDS_PER_STEP}`;
  const origins = database.ids(
    `DELETE FROM logs WHERE id IN (SELECT id FROM logs INDEXED BY loose_logs WHERE trace = 0 AND ${oldest}) RETURNING origin AS id`,
    beforeMs,
  );
  const series = database.ids(
    `DELETE FROM metric_points WHERE (series, time_nano, start_nano) IN (
       SELECT series, time_nano, start_nano FROM metric_points WHERE ${oldest}) RETURNING series AS id`,
    beforeMs,
  );
  const emptied = database.ids(
    `DELETE FROM metric_series WHERE id ${LISTED} AND NOT EXISTS (SELECT 1 FROM metric_points WHERE series = metric_series.id)
     RETURNING origin AS id`,
    JSON.stringify(series),
  );
  releaseOrigins(database, [...origins, ...emptied]);
  return origins.length + series.length;
}
