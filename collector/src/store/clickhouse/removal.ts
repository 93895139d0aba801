/** Removes conversations and traces, and remembers those that something still links to. */

import type { Alert } from '../../model/alerts.js';
import { unique } from '../../model/collections.js';
import type { Removal, RetentionStore } from '../store.js';
import { findFew } from './alerts.js';
import { bundlesOf, bury, getArrivals } from './bundles.js';
import { getMembers } from './conversations.js';
import { type Database, together } from './database.js';
import type { Deriver } from './derived.js';
import { type Entry, getValues, saveEntries } from './entries.js';
import { readPieces, savePieces, underTraces } from './evidence.js';
import { findingsById } from './findings.js';
import { removeImportMarks } from './imports.js';
import { setFlags } from './marks.js';
import { isIn, sql } from './sql.js';

/**
 * Each trace's removal names its conversation, and only that of the conversation's own id lists all the traces. The list
 * is empty in the others, or a long conversation would repeat it thousands of times.
 */
export function removalEntries({ traceIds, ...removal }: Removal): Entry<Removal>[] {
  return unique([removal.id, ...traceIds]).map((key) => {
    const value = { ...removal, traceIds: key === removal.id ? traceIds : [] };
    return { sort: 'removal', key, value, changedMs: removal.removedMs };
  });
}

/** After a crash, expiry is taken up again by the records, so they go last. A deletion is by its removal, so they go first. */
export async function removeTraces(
  db: Database,
  deriver: Deriver,
  traceIds: string[],
  reason: Removal['reason'],
  removedMs: number,
): Promise<void> {
  if (traceIds.length === 0) return;
  const [stored, conversations, pieces, before] = await Promise.all([
    getArrivals(db, traceIds),
    getMembers(db, traceIds),
    readPieces(db, underTraces(traceIds)),
    getValues<Removal>(db, 'removal', traceIds),
  ]);
  const isDeletion = reason === 'deleted';
  const cited = new Set(pieces.flatMap((piece) => (piece.removed ? [] : piece.trace_id)));
  const holdings = unique([...stored.keys()].map((id) => conversations.get(id) ?? { id, traceIds: [id] }));
  const remembered = holdings.filter((holding) => isDeletion || holding.traceIds.some((id) => cited.has(id)));
  await saveEntries(db, [
    ...(isDeletion ? [...before] : []).map(([key, known]): Entry => {
      return { sort: 'removal', key, value: { ...known, reason }, changedMs: known.removedMs };
    }),
    ...remembered.flatMap(({ id, traceIds: members }) => removalEntries({ reason, removedMs, id, traceIds: members })),
  ]);
  if (isDeletion) await bury(db, bundlesOf(db, traceIds));
  const retold = pieces.filter(({ removed }) => removed === '' || (isDeletion && removed !== reason));
  const kinds = ['judging', 'unfinished', 'pinned'] as const;
  await together(
    savePieces(
      db,
      retold.map((piece) => ({ ...piece, removed: reason })),
    ),
    deriver.remove(traceIds),
    setFlags(
      db,
      kinds.flatMap((kind) => traceIds.map((key) => ({ kind, key, isOn: false }))),
    ),
  );
  if (!isDeletion) await bury(db, bundlesOf(db, traceIds));
  await removeImportMarks(db, traceIds);
}

export async function getRemoval(db: Database, traceId: string): Promise<Removal | null> {
  const own = (await getValues<Removal>(db, 'removal', [traceId])).get(traceId);
  if (!own || (await getArrivals(db, [traceId])).size > 0) return null;
  const first = own.id === traceId ? own : (await getValues<Removal>(db, 'removal', [own.id])).get(own.id);
  return { ...own, traceIds: unique([...(first?.traceIds ?? []), traceId]) };
}

export async function findMentions(db: Database, traceIds: string[]): ReturnType<RetentionStore['findMentions']> {
  const pieces = await readPieces(db, underTraces(traceIds), sql`removed != ''`);
  const kept = await findingsById(
    db,
    pieces.map(({ finding }) => finding),
  );
  const findings = kept.map(({ finding }) => ({ ...finding, evidence: [] }));
  const isMentioned = isIn(sql`one`, [...traceIds, ...findings.map(({ id }) => id)]);
  return { findings, alerts: await findFew<Alert>(db, 'alert', sql`arrayExists(one -> ${isMentioned}, about)`) };
}
