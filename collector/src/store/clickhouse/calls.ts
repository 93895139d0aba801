import type { AlertStore, FailedCall, QueryStore } from '../store.js';
import { type Database, parse } from './database.js';
import { isIn, type Sql, sql, whole } from './sql.js';
import { getConversationIds } from './traces.js';

type Range = Parameters<QueryStore['findFailedCalls']>[0];

const inRange = ({ callee, fromMs, toMs }: Range): Sql =>
  sql`callee = ${callee} AND start_ms >= ${whole(Math.ceil(fromMs))} AND start_ms <= ${whole(toMs)}`;

export async function findFailedCalls(db: Database, range: Range, limit: number): Promise<FailedCall[]> {
  const rows = await db.select<Pick<FailedCall, 'traceId' | 'spanId' | 'startMs'> & { value: string }>(
    sql`SELECT trace_id AS traceId, span_id AS spanId, start_ms AS startMs, value
      FROM ${db.current('calls', inRange(range), sql`failed = 1`)} ORDER BY start_ms DESC LIMIT ${limit}`,
  );
  const conversations = await getConversationIds(
    db,
    rows.map(({ traceId }) => traceId),
  );
  return rows.map(({ value, ...row }) => {
    return { ...parse<FailedCall>(value), ...row, conversationId: conversations.get(row.traceId) ?? null };
  });
}

export async function findLatestSends(
  db: Database,
  { callers, ...range }: Parameters<AlertStore['findLatestSends']>[0],
  limit: number,
): ReturnType<AlertStore['findLatestSends']> {
  const isCaller = isIn(sql`caller`, callers, (caller) => caller ?? '');
  const rows = await db.select<{ start_ms: number; failed: number }>(
    sql`SELECT start_ms, failed FROM ${db.current('calls', inRange(range), sql`is_live_send = 1`, isCaller)}
      ORDER BY start_ms DESC LIMIT ${limit}`,
  );
  return rows.map((row) => ({ startMs: row.start_ms, failed: row.failed === 1 }));
}
