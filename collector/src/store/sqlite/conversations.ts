/** The rows behind the list of conversations, and each trace's summary. */

import type { Overview } from '../../model/conversation.js';
import type { ConversationFilter, DerivedTrace, ListedConversation, Page, PageRequest, QueryStore } from '../store.js';
import { type Database, traceKey } from './database.js';
import { IS_LISTED, IS_MUTED } from './findings.js';
import { END, positionOf, toPage } from './paging.js';
import { CONVERSATIONS_WITH_PHRASES, phrasesParameter } from './search.js';

/** Also removes the conversation that was keyed by this trace, which may since have joined an earlier one. */
export function saveTraceSummary(
  database: Database,
  trace: number,
  conversation: number | null,
  { summary, unfinished, replayOf }: DerivedTrace,
): void {
  if (trace !== conversation) database.run('DELETE FROM conversations WHERE id = ?', trace);
  if (!summary) return;
  database.run(
    `INSERT OR REPLACE INTO trace_summaries
     VALUES (@trace, @conversation, @unfinished, @name, @services, @startMs, @durationMs, @spanCount, @errorCount,
       @replayOf)`,
    {
      ...summary,
      trace,
      conversation,
      replayOf,
      unfinished: Number(unfinished),
      services: JSON.stringify(summary.services),
    },
  );
}

export function saveConversation(database: Database, key: number, overview: Overview): void {
  database.run(
    `INSERT OR REPLACE INTO conversations
     VALUES (@key, @status, @agents, @title, @startMs, @lastMs, @callCount, @errorCount, @models)`,
    { ...overview, key, agents: JSON.stringify(overview.agents), models: JSON.stringify(overview.models) },
  );
}

const FINDING_KINDS = `SELECT DISTINCT kind FROM trace_summaries member CROSS JOIN evidence ON evidence.trace = member.trace
  CROSS JOIN findings f ON f.key = evidence.finding WHERE member.conversation = c.id AND ${IS_LISTED} AND NOT ${IS_MUTED}`;

const CALLS_OF_PAIR = `SELECT 1 FROM trace_summaries member CROSS JOIN calls ON calls.trace = member.trace
  WHERE member.conversation = c.id AND (@caller IS NULL OR caller = @caller) AND (@callee IS NULL OR callee = @callee)`;

const PINNED = 'SELECT conversation FROM pins CROSS JOIN trace_summaries USING (trace) WHERE conversation IS NOT NULL';

type Row = Omit<Overview, 'agents' | 'models'> & { key: number; agents: string; models: string; findingKinds: string };

export function findConversations(
  database: Database,
  filter: ConversationFilter,
  page: PageRequest,
): Page<ListedConversation> {
  const [beforeMs, beforeKey] = positionOf(page, [END, END]);
  const conditions = [
    '(start_ms, c.id) < (@beforeMs, @beforeKey)',
    filter.phrases?.length && `c.id IN (${CONVERSATIONS_WITH_PHRASES})`,
    filter.agent !== undefined && 'EXISTS (SELECT 1 FROM json_each(agents) WHERE value = @agent)',
    (filter.caller ?? filter.callee) !== undefined && `EXISTS (${CALLS_OF_PAIR})`,
    filter.minDurationMs !== undefined && 'round(last_ms - start_ms, 2) >= @minDurationMs',
    filter.maxDurationMs !== undefined && 'round(last_ms - start_ms, 2) <= @maxDurationMs',
    filter.status !== undefined && 'status = @status',
    filter.hasErrors !== undefined && `error_count ${filter.hasErrors ? '>' : '='} 0`,
    filter.findingKind !== undefined && `@findingKind IN (${FINDING_KINDS})`,
    filter.isPinned !== undefined && `c.id ${filter.isPinned ? 'IN' : 'NOT IN'} (${PINNED})`,
    filter.fromMs !== undefined && 'last_ms >= @fromMs',
    filter.toMs !== undefined && 'start_ms <= @toMs',
  ];
  const rows = database.all<Row>(
    `SELECT c.id AS key, lower(hex(trace_id)) AS id, status, agents, title, start_ms AS startMs, last_ms AS lastMs,
       call_count AS callCount, error_count AS errorCount, models,
       (SELECT json_group_array(kind ORDER BY kind) FROM (${FINDING_KINDS})) AS findingKinds
     FROM conversations c CROSS JOIN traces ON traces.id = c.id
     WHERE ${conditions.filter(Boolean).join(' AND ')} ORDER BY start_ms DESC, c.id DESC LIMIT @limit`,
    {
      ...filter,
      caller: filter.caller ?? null,
      callee: filter.callee ?? null,
      phrases: phrasesParameter(filter.phrases ?? []),
      beforeMs,
      beforeKey,
      limit: page.limit + 1,
    },
  );
  return toPage(
    rows,
    page,
    (row) => [row.startMs, row.key],
    ({ key: _, ...row }) => ({
      ...row,
      agents: JSON.parse(row.agents),
      models: JSON.parse(row.models),
      findingKinds: JSON.parse(row.findingKinds),
    }),
  );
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
