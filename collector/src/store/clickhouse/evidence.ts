/** What findings cite. */

import { groupBy, keyOf } from '../../model/collections.js';
import type { KeptFinding, Removal, StoredFinding } from '../store.js';
import { getArrivals } from './bundles.js';
import type { Database } from './database.js';
import { all, isIn, type Sql, sql } from './sql.js';
import { getConversationIds } from './traces.js';

export interface Piece {
  finding: string;
  id: string;
  trace_id: string;
  /** Its place in the order of saving. */
  ordinal: number;
  /** Empty while its trace is stored. A trace that comes back is another, and is not cited. */
  removed: Removal['reason'] | '';
  caller: string;
  callee: string;
  lost: number;
}

const COLUMNS = sql`finding, id, trace_id, ordinal, removed, caller, callee, lost`;

/** No trace id begins like this. */
const FINDING = '#';

export const underFindings = (ids: string[]): Sql => isIn(sql`under`, ids, (id) => FINDING + id);
/** `ids` is a subquery with the column `id`, on the shard's own findings. */
export const underFindingsOf = (ids: Sql): Sql => sql`under IN (SELECT concat(${FINDING}, id) FROM (${ids}))`;
export const underTraces = (ids: string[]): Sql => isIn(sql`under`, ids);

export function readPieces(db: Database, byKey: Sql, where?: Sql, limitEach?: number): Promise<Piece[]> {
  const limit = limitEach ? sql`LIMIT ${limitEach} BY finding` : sql``;
  return db.select(sql`SELECT ${COLUMNS} FROM ${db.current('evidence', byKey, where)} ORDER BY ordinal ${limit}`);
}

/** Both rows of a piece go to one shard, in one insert. */
export function savePieces(db: Database, pieces: (Piece & { gone?: 1 })[]): Promise<void> {
  return db.replace(
    'evidence',
    pieces.flatMap((piece) => [FINDING + piece.finding, piece.trace_id].map((under) => ({ ...piece, under }))),
  );
}

export const removePieces = (db: Database, pieces: Piece[]): Promise<void> =>
  savePieces(
    db,
    pieces.map((piece) => ({ ...piece, gone: 1 })),
  );

/** A piece keeps its place, under a new id too. One whose trace is not stored is left out, unless `isCopy` and it says why. */
export async function saveEvidence(db: Database, findings: KeptFinding[], isCopy: boolean): Promise<void> {
  const cited = findings.flatMap(({ id: finding, evidence }) =>
    (evidence as StoredFinding['evidence']).map((one) => ({ ...one, finding })),
  );
  if (cited.length === 0) return;
  const ids = isIn(
    sql`id`,
    cited.flatMap(({ id, formerId }) => [id, formerId ?? id]),
  );
  const [stored, arrivals] = await Promise.all([
    readPieces(db, all(underFindings(findings.map(({ id }) => id)), ids)),
    getArrivals(
      db,
      cited.map(({ traceId }) => traceId),
    ),
  ]);
  const pieces = new Map(stored.map((piece) => [keyOf(piece.finding, piece.id), piece]));
  for (const { finding, id, formerId, traceId, caller, callee, lost, removed } of cited) {
    const key = keyOf(finding, id);
    const former = formerId ? pieces.get(keyOf(finding, formerId)) : undefined;
    if (former) {
      pieces.delete(keyOf(finding, formerId));
      pieces.set(key, { ...former, id });
    }
    const why = (isCopy && removed) || '';
    if (!why && !arrivals.has(traceId)) continue;
    const ordinal = pieces.get(key)?.ordinal ?? db.next();
    pieces.set(key, {
      finding,
      id,
      trace_id: traceId,
      ordinal,
      removed: why,
      caller: caller ?? '',
      callee: callee ?? '',
      lost: Number(lost),
    });
  }
  const before = new Set(stored.map((piece) => JSON.stringify(piece)));
  const left = stored.filter(({ finding, id, trace_id }) => pieces.get(keyOf(finding, id))?.trace_id !== trace_id);
  // In one insert, so that a piece is never in two places or in none. Of two rows with one key, the later wins.
  await savePieces(db, [
    ...left.map((piece) => ({ ...piece, gone: 1 as const })),
    ...[...pieces.values()].filter((piece) => !before.has(JSON.stringify(piece))),
  ]);
}

/** By finding. */
export async function toEvidence(db: Database, pieces: Piece[]): Promise<Map<string, StoredFinding['evidence']>> {
  const conversations = await getConversationIds(
    db,
    pieces.flatMap((piece) => (piece.removed ? [] : piece.trace_id)),
  );
  const cite = ({
    id,
    trace_id: traceId,
    caller,
    callee,
    lost,
    removed,
  }: Piece): StoredFinding['evidence'][number] => ({
    ...{ id, traceId, caller: caller || null, callee: callee || null, lost: lost === 1 },
    ...(removed ? { conversationId: null, removed } : { conversationId: conversations.get(traceId) ?? null }),
  });
  return new Map([...groupBy(pieces, ({ finding }) => finding)].map(([finding, own]) => [finding, own.map(cite)]));
}
