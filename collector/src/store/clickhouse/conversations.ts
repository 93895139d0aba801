/** The list of conversations, and which traces are in each. */

import { groupBy, unique } from '../../model/collections.js';
import type { Overview } from '../../model/conversation.js';
import { END, positionOf, toPage } from '../paging.js';
import type { ConversationFilter, ListedConversation, Page, PageRequest, QueryStore } from '../store.js';
import { type Database, isBefore, parse } from './database.js';
import { findKinds, tracesWithKind } from './finding-lists.js';
import { flagged } from './marks.js';
import { conversationsWith } from './search.js';
import { all, isIn, micros, type Sql, sql } from './sql.js';
import { getConversationIds } from './traces.js';

/** A subquery for the conversations of the traces that meet a condition on `trace_id`. */
const conversationsOf = (db: Database, byTrace: Sql): Sql =>
  sql`SELECT conversation FROM ${db.table('traces')} FINAL WHERE ${byTrace} AND gone = 0 AND conversation != ''`;

export interface Members {
  id: string;
  traceIds: string[];
  status: Overview['status'];
}

/** By trace id, for those that are in a conversation. */
export async function getMembers(db: Database, traceIds: string[]): Promise<Map<string, Members>> {
  const ids = await getConversationIds(db, traceIds);
  if (ids.size === 0) return new Map();
  const rows = await db.select<Members>(
    sql`SELECT trace_id AS id, members AS traceIds, status FROM ${db.current('conversations', isIn(sql`trace_id`, ids.values()))}`,
  );
  const byId = groupBy(rows, ({ id }) => id);
  return new Map([...ids].flatMap(([traceId, id]) => (byId.get(id) ?? []).map((row) => [traceId, row] as const)));
}

const ORDER = ['start_us', 'ordinal'];

export async function findConversations(
  db: Database,
  filter: ConversationFilter,
  page: PageRequest,
): Promise<Page<ListedConversation>> {
  const { phrases = [], agent, caller, callee, status, hasErrors, findingKind, isPinned } = filter;
  const bound = (ms: number | undefined, condition: Sql): Sql | false =>
    ms !== undefined && sql`${condition} ${micros(ms)}`;
  const isPair = all(caller !== undefined && sql`one = ${caller}`, callee !== undefined && sql`other = ${callee}`);
  const where = all(
    isBefore(ORDER, positionOf(page, [END + 1, END])),
    agent !== undefined && sql`has(agents, ${agent})`,
    (caller ?? callee) !== undefined && sql`arrayExists((one, other) -> ${isPair}, callers, callees)`,
    bound(filter.minDurationMs, sql`duration_us >=`),
    bound(filter.maxDurationMs, sql`duration_us <=`),
    status !== undefined && sql`status = ${status}`,
    hasErrors !== undefined && sql`failed = ${hasErrors}`,
    bound(filter.fromMs, sql`last_us >=`),
    bound(filter.toMs, sql`start_us <=`),
  );
  const holding = (traces: Sql): Sql => conversationsOf(db, sql`trace_id GLOBAL IN (${traces})`);
  const byKey = all(
    ...phrases.map((phrase) => sql`trace_id GLOBAL IN (${conversationsWith(db, phrase)})`),
    findingKind !== undefined && sql`trace_id GLOBAL IN (${holding(await tracesWithKind(db, findingKind))})`,
    isPinned !== undefined &&
      sql`trace_id GLOBAL ${isPinned ? sql`IN` : sql`NOT IN`} (${holding(flagged(db, 'pinned'))})`,
  );
  const rows = await db.latest<{ value: string; members: string[]; start_us: number; ordinal: number }>(
    'conversations',
    {
      ...{ columns: sql`value, members`, order: ORDER, where, byKey, limit: page.limit + 1 },
    },
  );
  const kinds = await findKinds(
    db,
    rows.flatMap(({ members }) => members),
  );
  return toPage(
    rows,
    page,
    (row) => [row.start_us, row.ordinal],
    ({ value, members }) => ({
      ...parse<Overview>(value),
      findingKinds: unique(members.flatMap((traceId) => kinds.get(traceId) ?? [])).sort(),
    }),
  );
}

export async function findReplays(
  db: Database,
  traceIds: string[],
  limit: number,
): ReturnType<QueryStore['findReplays']> {
  const ids = await db.values(sql`SELECT conversation FROM ${db.few('traces', isIn(sql`replay_of`, traceIds))}`);
  if (ids.length === 0) return [];
  const values = await db.values(
    sql`SELECT value FROM ${db.current('conversations', isIn(sql`trace_id`, ids))} ORDER BY start_us DESC LIMIT ${limit}`,
  );
  return values.map(parse<Overview>).map(({ id, status, startMs }) => ({ id, status, startMs }));
}
