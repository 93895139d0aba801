/** Saves findings and notes, and loads them. */

import type { Mute } from '../../findings/finding.js';
import { keyOf } from '../../model/collections.js';
import { LOADED_EVIDENCE } from '../bounds.js';
import { END } from '../paging.js';
import type { FindingStore, KeptFinding, MuteSource, StoredFinding } from '../store.js';
import { type Database, parse } from './database.js';
import { getValues } from './entries.js';
import { type Piece, readPieces, saveEvidence, toEvidence, underFindings, underTraces } from './evidence.js';
import { isIn, type Sql, sql, whole } from './sql.js';

interface Kept {
  finding: Omit<KeptFinding, 'evidence'>;
  /** Its place in the order of first saving. */
  ordinal: number;
}

async function readFindings(db: Database, rows: Sql): Promise<Kept[]> {
  const found = await db.select<{ value: string; ordinal: number }>(
    sql`SELECT value, ordinal FROM ${rows} ORDER BY ordinal`,
  );
  return found.map(({ value, ordinal }) => ({ finding: parse(value), ordinal }));
}

export const findingsById = (db: Database, ids: string[]): Promise<Kept[]> =>
  ids.length === 0 ? Promise.resolve([]) : readFindings(db, db.current('findings', isIn(sql`id`, ids)));

function toRow({ finding, ordinal }: Kept): object {
  const { id, kind, status, confidence, signature, raisedMs, endedMs, clearedBy, imported } = finding;
  const activeMs = Math.max(raisedMs, clearedBy?.afterMs ?? 0);
  return {
    ...{ id, ordinal, kind, status, confidence, signature, agent: finding.agent ?? '', value: JSON.stringify(finding) },
    ...{ is_note: Number(finding.isNote), imported: Number(imported !== undefined) },
    ring: finding.ring?.map(({ agent }) => agent) ?? [],
    cleared_by: clearedBy ? keyOf(clearedBy.caller, clearedBy.callee) : '',
    ...{ raised_ms: whole(raisedMs), ended_ms: whole(endedMs ?? END), active_ms: whole(activeMs) },
    news_ms: whole(imported?.importedMs ?? Math.max(activeMs, endedMs ?? 0)),
  };
}

/** Evidence first: it is never read without its finding, which must not be seen without it. */
export async function saveFindings(db: Database, findings: KeptFinding[], isCopy = false): Promise<void> {
  const known = await findingsById(
    db,
    findings.map(({ id }) => id),
  );
  const kept = new Map(known.map((one) => [one.finding.id, one]));
  for (const { evidence: _, ...finding } of findings)
    kept.set(finding.id, { finding, ordinal: kept.get(finding.id)?.ordinal ?? db.next() });
  await saveEvidence(db, findings, isCopy);
  await db.replace('findings', [...kept.values()].map(toRow));
}

export async function getMutes(db: Database): ReturnType<FindingStore['getMutes']> {
  const bySource = await getValues<Mute[]>(db, 'mutes');
  const mutes = [...bySource].flatMap(([source, own]) =>
    own.map(({ kind, agent }) => [keyOf(kind, agent, source), { kind, agent, source: source as MuteSource }] as const),
  );
  return [...new Map(mutes).values()];
}

async function withEvidence(db: Database, kept: Kept[], pieces: Piece[]): Promise<StoredFinding[]> {
  if (kept.length === 0) return [];
  const [evidence, mutes] = await Promise.all([toEvidence(db, pieces), getMutes(db)]);
  const muted = new Set(mutes.map(({ kind, agent }) => keyOf(kind, agent)));
  return kept.map(({ finding }) => {
    return {
      ...finding,
      muted: muted.has(keyOf(finding.kind, finding.agent)),
      evidence: evidence.get(finding.id) ?? [],
    };
  });
}

export async function withFirstEvidence(db: Database, kept: Kept[], limit: number): Promise<StoredFinding[]> {
  if (kept.length === 0) return [];
  return withEvidence(
    db,
    kept,
    await readPieces(db, underFindings(kept.map(({ finding }) => finding.id)), undefined, limit),
  );
}

export async function getFindings(
  db: Database,
  which: Parameters<FindingStore['getFindings']>[0],
): Promise<StoredFinding[]> {
  if ('ids' in which) return withFirstEvidence(db, await findingsById(db, which.ids), LOADED_EVIDENCE);
  if ('openOf' in which) {
    const isOpen = sql`${isIn(sql`kind`, which.openOf)} AND ended_ms = ${END} AND is_note = 0 AND imported = 0`;
    return withFirstEvidence(db, await readFindings(db, db.few('findings', isOpen)), LOADED_EVIDENCE);
  }
  if (which.traceIds.length === 0) return [];
  const pieces = await readPieces(db, underTraces(which.traceIds), sql`removed = ''`);
  return withEvidence(
    db,
    await findingsById(
      db,
      pieces.map(({ finding }) => finding),
    ),
    pieces,
  );
}

const IS_OPEN = sql`status = 'open' AND imported = 0`;

const findOpen = (db: Database, condition: Sql): Promise<Kept[]> =>
  readFindings(db, db.few('findings', sql`${IS_OPEN} AND ${condition}`));

function resolve(db: Database, open: Kept[], nowMs: number): Promise<void> {
  const ending = { status: 'resolved' as const, endedMs: whole(nowMs) };
  return db.replace(
    'findings',
    open.map(({ finding, ordinal }) => toRow({ finding: { ...finding, ...ending }, ordinal })),
  );
}

export async function closeFindings(db: Database, agent: string, nowMs: number): Promise<void> {
  await resolve(db, await findOpen(db, sql`agent = ${agent} AND is_note = 0`), nowMs);
}

/** Nearly every healthy send asks for this, and few have anything to clear. So it remembers which pairs may have. */
export class Clearer {
  readonly #db: Database;
  #pairs: Set<string> | undefined;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Call it before these are saved. */
  expect(findings: KeptFinding[]): void {
    for (const { clearedBy } of findings) if (clearedBy) this.#pairs?.add(keyOf(clearedBy.caller, clearedBy.callee));
  }

  async clear(
    { caller, callee, sentMs }: Parameters<FindingStore['clearFindings']>[0],
    nowMs: number,
  ): Promise<string[]> {
    const db = this.#db;
    const clearable = db.few('findings', sql`${IS_OPEN} AND cleared_by != ''`);
    this.#pairs ??= new Set(await db.values(sql`SELECT DISTINCT cleared_by FROM ${clearable}`));
    const pair = keyOf(caller, callee);
    if (!this.#pairs.has(pair)) return [];
    const open = await findOpen(db, sql`cleared_by = ${pair}`);
    const cleared = open.filter(({ finding }) => (finding.clearedBy?.afterMs ?? END) < sentMs);
    const ids = cleared.map(({ finding }) => finding.id);
    const pieces = ids.length === 0 ? [] : await readPieces(db, underFindings(ids), undefined, 1);
    await resolve(db, cleared, nowMs);
    if (cleared.length === open.length) this.#pairs.delete(pair);
    return pieces.map((piece) => piece.trace_id);
  }
}
