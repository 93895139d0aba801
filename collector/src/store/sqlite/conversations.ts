/** The rows behind the list of conversations, and each trace's summary. */

import type { Overview } from '../../model/conversation.js';
import type { DerivedTrace, QueryStore } from '../store.js';
import { type Database, traceKey } from './database.js';

/** A row that is the same is left alone, since rewriting it would dirty a page of each index. */
function upsert(table: string, columns: string): string {
  const news = columns.replace(/\w+/g, 'excluded.$&');
  return `INSERT INTO ${table} VALUES (?, ${columns.replace(/\w+/g, '?')})
    ON CONFLICT DO UPDATE SET (${columns}) = (${news}) WHERE (${columns}) IS NOT (${news})`;
}

const SAVE_SUMMARY = upsert(
  'trace_summaries',
  'conversation, unfinished, name, services, start_ms, duration_ms, span_count, error_count, replay_of',
);
const SAVE_CONVERSATION = upsert(
  'conversations',
  'status, agents, title, start_ms, last_ms, call_count, error_count, models',
);

function listingOf(database: Database, key: number): { startMs: number; agents: string } | undefined {
  return database.get('SELECT start_ms AS startMs, agents FROM conversations WHERE id = ?', key);
}

/** Also removes the conversation that was keyed by this trace, which may since have joined an earlier one. */
export function saveTraceSummary(
  database: Database,
  trace: number,
  conversation: number | null,
  { summary, unfinished, replayOf }: DerivedTrace,
): void {
  if (trace !== conversation && listingOf(database, trace))
    database.run('DELETE FROM conversations WHERE id = ?', trace);
  if (!summary) return;
  const { name, services, startMs, durationMs, spanCount, errorCount } = summary;
  database.run(
    SAVE_SUMMARY,
    ...[trace, conversation, Number(unfinished), name, JSON.stringify(services)],
    ...[startMs, durationMs, spanCount, errorCount, replayOf],
  );
}

/** Returns whether its start has moved. */
export function saveConversation(database: Database, key: number, overview: Overview): boolean {
  const { status, agents, title, startMs, lastMs, callCount, errorCount, models } = overview;
  const before = listingOf(database, key);
  database.run(
    SAVE_CONVERSATION,
    ...[key, status, JSON.stringify(agents), title, startMs, lastMs, callCount, errorCount, JSON.stringify(models)],
  );
  const hasMoved = before !== undefined && before.startMs !== startMs;
  const stale = new Set<string>(JSON.parse(before?.agents ?? '[]'));
  for (const agent of agents) {
    if (hasMoved || !stale.delete(agent))
      database.run('INSERT OR IGNORE INTO conversation_agents VALUES (?, ?, ?)', agent, startMs, key);
  }
  for (const agent of stale) {
    database.run(
      'DELETE FROM conversation_agents WHERE agent = ? AND start_ms = ? AND conversation = ?',
      ...[agent, before?.startMs, key],
    );
  }
  return hasMoved;
}

export function getConversationTraces(database: Database, traceId: string): { id: string; traceIds: string[] } | null {
  const rows = database.all<{ id: string; isFirst: number }>(
    `SELECT lower(hex(trace_id)) AS id, trace = conversation AS isFirst FROM trace_summaries JOIN traces ON traces.id = trace
     WHERE conversation = (SELECT conversation FROM trace_summaries WHERE trace = ?)`,
    traceKey(database, traceId) ?? null,
  );
  const first = rows.find((row) => row.isFirst);
  return first ? { id: first.id, traceIds: rows.map((row) => row.id) } : null;
}

export function findReplays(
  database: Database,
  traceIds: string[],
  limit: number,
): Awaited<ReturnType<QueryStore['findReplays']>> {
  return database.all(
    `SELECT lower(hex(trace_id)) AS id, status, start_ms AS startMs FROM conversations c JOIN traces ON traces.id = c.id
     WHERE c.id IN (SELECT conversation FROM trace_summaries WHERE replay_of IN (SELECT value FROM json_each(?)))
     ORDER BY start_ms DESC LIMIT ?`,
    JSON.stringify(traceIds),
    limit,
  );
}
