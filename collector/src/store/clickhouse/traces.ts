/** The list of traces. An attribute is inside the records, so each request for one scans a bounded stretch. */

import { cursorAt, END, positionOf, toPage } from '../paging.js';
import { hasAttribute } from '../spans.js';
import type { ListedTrace, PageRequest, ScannedPage, TraceFilter } from '../store.js';
import { type Database, isBefore, parse } from './database.js';
import { getFlagged } from './marks.js';
import { getTraces } from './records.js';
import { all, isIn, micros, sql, whole } from './sql.js';

/** By trace id, for those that are in one. */
export async function getConversationIds(db: Database, traceIds: string[]): Promise<Map<string, string>> {
  if (traceIds.length === 0) return new Map();
  const rows = await db.select<{ trace_id: string; conversation: string }>(
    sql`SELECT trace_id, conversation FROM ${db.current('traces', isIn(sql`trace_id`, traceIds), sql`conversation != ''`)}`,
  );
  return new Map(rows.map((row) => [row.trace_id, row.conversation]));
}

/** A trace that has been begun is read to its end. */
const SCANNED = { traces: 2000, spans: 10_000 };

const ORDER = ['start_ms', 'ordinal'];

type Row = Omit<ListedTrace, 'judging'> & { ordinal: number };

export async function findTraces(
  db: Database,
  filter: TraceFilter,
  page: PageRequest,
): Promise<ScannedPage<ListedTrace>> {
  const { service, hasErrors, attribute, minDurationMs, maxDurationMs, fromMs, toMs } = filter;
  const where = all(
    sql`listed = 1`,
    isBefore(ORDER, positionOf(page, [END, END])),
    service !== undefined && sql`has(services, ${service})`,
    hasErrors !== undefined && sql`failed = ${hasErrors}`,
    minDurationMs !== undefined && sql`duration_us >= ${micros(minDurationMs)}`,
    maxDurationMs !== undefined && sql`duration_us <= ${micros(maxDurationMs)}`,
    fromMs !== undefined && sql`start_ms >= ${whole(Math.ceil(fromMs))}`,
    toMs !== undefined && sql`start_ms <= ${whole(toMs)}`,
  );
  const limit = (attribute ? SCANNED.traces : page.limit) + 1;
  const found = await db.latest<{ trace_id: string; conversation: string; value: string; ordinal: number }>('traces', {
    ...{ columns: sql`trace_id, conversation, value`, order: ORDER, where, limit },
  });
  const candidates = found.map(({ trace_id: id, conversation, value, ordinal }): Row => {
    return { ...parse<{ summary: Row }>(value).summary, id, conversationId: conversation || null, ordinal };
  });
  const { rows, stop } = attribute ? await scan(db, candidates, attribute) : { rows: candidates, stop: undefined };
  const judging = await getFlagged(
    db,
    ['judging'],
    rows.map(({ id }) => id),
  );
  const positionAt = ({ startMs, ordinal }: Row): number[] => [startMs, ordinal];
  const { items, next } = toPage(rows, page, positionAt, ({ ordinal: _, ...row }) => ({
    ...row,
    judging: judging.has(row.id),
  }));
  if (next !== null || !stop) return { items, next, scannedToMs: null };
  return { items, next: cursorAt(positionAt(stop)), scannedToMs: stop.startMs };
}

/** `stop` is the last that was looked at, if there are more. */
async function scan(
  db: Database,
  candidates: Row[],
  attribute: NonNullable<TraceFilter['attribute']>,
): Promise<{ rows: Row[]; stop: Row | undefined }> {
  let spans = 0;
  const scanned = candidates.slice(0, SCANNED.traces).filter(({ spanCount }) => {
    spans += spanCount;
    return spans - spanCount < SCANNED.spans;
  });
  const mayHold = sql`position(payload, ${`${JSON.stringify(attribute.key)}:`}) > 0`;
  const traces = await getTraces(
    db,
    scanned.map(({ id }) => id),
    mayHold,
  );
  const holders = traces.filter((trace) =>
    trace.spans.some(
      (span) => hasAttribute(span.attributes, attribute) || hasAttribute(span.origin.resource, attribute),
    ),
  );
  const ids = new Set(holders.map(({ traceId }) => traceId));
  return {
    rows: scanned.filter(({ id }) => ids.has(id)),
    stop: scanned.length < candidates.length ? scanned.at(-1) : undefined,
  };
}
