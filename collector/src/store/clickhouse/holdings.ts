/** What retention may remove. It is found from the records, so a trace that was never derived ages like any other. */

import { unique } from '../../model/collections.js';
import { cursorAt, positionOf } from '../paging.js';
import type { Holding, Page, PageRequest } from '../store.js';
import { bundlesOf, getArrivals, liveBundles } from './bundles.js';
import { getMembers } from './conversations.js';
import { type Database, isBefore } from './database.js';
import { getValues } from './entries.js';
import { findUnread } from './feed.js';
import { getFlagged, setFlags } from './marks.js';
import { sql, whole } from './sql.js';

interface Bundle {
  trace_id: string;
  arrived_ms: number;
  id: number;
}

const isLater = (a: Bundle, b: Bundle): number => a.arrived_ms - b.arrived_ms || a.id - b.id;

/** A holding takes the place of its latest bundle. */
export async function findHoldings(db: Database, beforeMs: number, page: PageRequest): Promise<Page<Holding>> {
  const [afterMs, afterId] = positionOf(page, [-1, 0]);
  const inRange = sql`arrived_ms >= ${afterMs} AND arrived_ms < ${whole(beforeMs)}`;
  const isAfter = sql`NOT ${isBefore(['arrived_ms', 'id'], [afterMs, afterId + 1])}`;
  const bundles = await db.select<Bundle>(
    sql`SELECT trace_id, arrived_ms, id FROM ${liveBundles(db, inRange, isAfter)} ORDER BY arrived_ms, id LIMIT ${page.limit}`,
  );
  if (bundles.length === 0) return { items: [], next: null };
  const conversations = await getMembers(
    db,
    bundles.map((bundle) => bundle.trace_id),
  );
  const membersOf = (traceId: string): string[] => unique([...(conversations.get(traceId)?.traceIds ?? []), traceId]);
  const traceIds = unique(unique(bundles.map((bundle) => bundle.trace_id)).flatMap(membersOf));
  const [sizes, pinned, watched, imported, unread] = await Promise.all([
    db.select<{ trace_id: string; latest: [number, number]; size: number }>(
      sql`SELECT trace_id, max((arrived_ms, id)) AS latest, sum(bytes) AS size FROM ${bundlesOf(db, traceIds)} GROUP BY trace_id`,
    ),
    getFlagged(db, ['pinned'], traceIds),
    getFlagged(db, ['judging', 'unfinished'], traceIds),
    getValues(db, 'import', traceIds),
    findUnread(db, traceIds),
  ]);
  const measured = new Map(
    sizes.map(({ trace_id, latest: [arrived_ms, id], size }) => [trace_id, { trace_id, arrived_ms, id, size }]),
  );
  const items = bundles.flatMap((bundle): Holding[] => {
    const isSurpassed = (traceId: string): boolean => isLater(measured.get(traceId) ?? bundle, bundle) > 0;
    if (isSurpassed(bundle.trace_id)) return [];
    const members = membersOf(bundle.trace_id);
    if (members.some(isSurpassed)) return [];
    const isIn = (set: { has(id: string): boolean }): boolean => members.some((traceId) => set.has(traceId));
    const status = conversations.get(bundle.trace_id)?.status;
    const isUnsettled = (status === 'active' || status === 'waiting') && !isIn(imported);
    const bytes = members.reduce((sum, traceId) => sum + (measured.get(traceId)?.size ?? 0), 0);
    const flags = { isPinned: isIn(pinned), isWatched: isIn(watched), isUnread: isIn(unread) };
    return [
      { traceIds: members, arrivedMs: bundle.arrived_ms, bytes, ...flags, isOpen: flags.isWatched || isUnsettled },
    ];
  });
  const last = bundles[page.limit - 1];
  return { items, next: last ? cursorAt([last.arrived_ms, last.id]) : null };
}

export async function setPinned(db: Database, traceIds: string[], isOn: boolean): Promise<void> {
  const stored = [...(await getArrivals(db, traceIds)).keys()];
  await setFlags(
    db,
    stored.map((key) => ({ kind: 'pinned', key, isOn })),
  );
}
