/** Findings in lists, counts and groups. */

import { type Kind, LIVE_KINDS } from '../../findings/finding.js';
import { addTo, compareText, groupBy, keyOf } from '../../model/collections.js';
import { COUNTED_EVIDENCE, EXAMPLES, LISTED_EVIDENCE } from '../bounds.js';
import { END, positionOf, toPage } from '../paging.js';
import type {
  AlertStore,
  Fault,
  FindingCount,
  FindingFilter,
  FindingGroup,
  Page,
  PageRequest,
  StoredFinding,
} from '../store.js';
import { type Database, isBefore } from './database.js';
import { readPieces, underFindings, underFindingsOf, underTraces } from './evidence.js';
import { findingsById, getMutes, withFirstEvidence } from './findings.js';
import { all, any, isIn, type Sql, sql, whole } from './sql.js';

const IS_LISTED = sql`is_note = 0 AND status != 'withdrawn'`;

async function isMuted(db: Database): Promise<Sql> {
  const byKind = [...groupBy(await getMutes(db), ({ kind }) => kind)];
  return any(byKind.map(([kind, own]) => sql`kind = ${kind} AND ${isIn(sql`agent`, own, ({ agent }) => agent)}`));
}

const isShown = async (db: Database): Promise<Sql> => sql`${IS_LISTED} AND NOT ${await isMuted(db)}`;

/** The evidence of the findings that meet a condition. A finding and its evidence are on one shard. */
const evidenceOf = (db: Database, condition: Sql, ...others: Sql[]): Sql =>
  db.current(
    'evidence',
    underFindingsOf(sql`SELECT id FROM ${db.local('findings')} FINAL WHERE gone = 0 AND ${condition}`),
    ...others,
  );

/** A subquery for the ids of the stored traces that a finding of this kind cites. */
export async function tracesWithKind(db: Database, kind: Kind): Promise<Sql> {
  return sql`SELECT trace_id FROM ${evidenceOf(db, sql`kind = ${kind} AND ${await isShown(db)}`, sql`removed = ''`)}`;
}

/** By trace id. */
export async function findKinds(db: Database, traceIds: string[]): Promise<Map<string, Kind[]>> {
  const kinds = new Map<string, Kind[]>();
  const pieces = traceIds.length === 0 ? [] : await readPieces(db, underTraces(traceIds), sql`removed = ''`);
  if (pieces.length === 0) return kinds;
  const cited = groupBy(pieces, ({ finding }) => finding);
  const rows = await db.select<{ id: string; kind: Kind }>(
    sql`SELECT id, kind FROM ${db.current('findings', isIn(sql`id`, cited.keys()), await isShown(db))}`,
  );
  for (const { id, kind } of rows) for (const piece of cited.get(id) ?? []) addTo(kinds, piece.trace_id, kind);
  return kinds;
}

async function load(db: Database, ids: string[], evidence: number): Promise<Map<string, StoredFinding>> {
  return new Map((await withFirstEvidence(db, await findingsById(db, ids), evidence)).map((one) => [one.id, one]));
}

export async function findFindings(
  db: Database,
  filter: FindingFilter,
  page: PageRequest,
): Promise<Page<FindingGroup>> {
  const { kind, agent, signature, source = 'live', fromMs, toMs } = filter;
  const isEarlier = isBefore(['lastMs', 'lastOrdinal'], positionOf(page, [END, END]));
  const matches = all(
    sql`is_note = 0 AND ${isIn(sql`status`, filter.statuses)}`,
    kind !== undefined && sql`kind = ${kind}`,
    agent !== undefined && sql`agent = ${agent} OR has(ring, ${agent})`,
    signature !== undefined && sql`signature = ${signature}`,
    source !== 'any' && sql`imported = ${source === 'imported'}`,
    !filter.withMuted && sql`NOT ${await isMuted(db)}`,
    fromMs !== undefined && sql`ended_ms >= ${whole(fromMs)}`,
    toMs !== undefined && sql`raised_ms <= ${whole(toMs)}`,
  );
  const member = filter.grouped ? sql`signature` : sql`id`;
  const groups = await db.select<
    Omit<FindingGroup, 'finding' | 'examples' | 'count'> & { member: string; size: number; lastOrdinal: number }
  >(
    sql`SELECT ${member} AS member, count() AS size, countIf(status = 'open') AS openCount, min(raised_ms) AS firstMs,
        max(raised_ms) AS lastMs, max(ordinal) AS lastOrdinal
      FROM ${db.current('findings', null, matches)} GROUP BY member HAVING ${isEarlier}
      ORDER BY lastMs DESC, lastOrdinal DESC LIMIT ${page.limit + 1}`,
  );
  const { items, next } = toPage(
    groups,
    page,
    (group) => [group.lastMs, group.lastOrdinal],
    (group) => group,
  );
  if (items.length === 0) return { items: [], next };
  const latest = await db.select<{ id: string; signature: string; status: string }>(
    sql`SELECT id, signature, status FROM ${db.current(
      'findings',
      null,
      matches,
      isIn(member, items, (group) => group.member),
    )}
      ORDER BY raised_ms DESC, ordinal DESC LIMIT ${EXAMPLES} BY ${member}, status`,
  );
  const findings = await load(
    db,
    latest.map(({ id }) => id),
    LISTED_EVIDENCE,
  );
  const byMember = groupBy(latest, (row) => (filter.grouped ? row.signature : row.id));
  return {
    items: items.flatMap(({ member: key, size, lastOrdinal: _, ...figures }) => {
      const own = (byMember.get(key) ?? []).flatMap(({ id }) => findings.get(id) ?? []);
      const finding = own.find(({ status }) => status === 'open') ?? own[0];
      const examples = own.slice(0, EXAMPLES).map(({ id, evidence, raisedMs }) => {
        return { findingId: id, conversationId: evidence[0]?.conversationId ?? null, atMs: raisedMs };
      });
      // It may have changed since it was counted.
      return finding ? { ...figures, count: size, finding, examples } : [];
    }),
    next,
  };
}

export async function countFindings(db: Database): Promise<FindingCount[]> {
  const rows = await db.select<Omit<FindingCount, 'count' | 'muted'> & { size: number; muted: number }>(
    sql`SELECT kind, agent, status, confidence, max(${await isMuted(db)}) AS muted, count() AS size
      FROM ${db.current('findings', null, IS_LISTED, sql`imported = 0`)}
      GROUP BY kind, agent, status, confidence ORDER BY kind, agent, status, confidence`,
  );
  return rows.map(({ size, ...row }) => ({ ...row, agent: row.agent || null, muted: row.muted === 1, count: size }));
}

export async function findFaults(db: Database, filter: Parameters<AlertStore['findFaults']>[0]): Promise<Fault[]> {
  const matches = all(
    sql`${isIn(sql`kind`, filter.kinds)} AND imported = 0 AND ${await isShown(db)}`,
    sql`ended_ms >= ${whole(filter.openSinceMs)} AND raised_ms <= ${whole(filter.toMs)}`,
    sql`active_ms >= ${whole(filter.activeSinceMs)} OR ${isIn(sql`kind`, LIVE_KINDS)}`,
  );
  const groups = await db.select<{ ids: string[]; latest: string; firstMs: number; lastMs: number }>(
    sql`SELECT groupArray(id) AS ids, argMax(id, ordinal) AS latest, min(raised_ms) AS firstMs, max(active_ms) AS lastMs
      FROM ${db.few('findings', matches)} GROUP BY signature, confidence ORDER BY signature, confidence`,
  );
  if (groups.length === 0) return [];
  const [findings, cited] = await Promise.all([
    load(
      db,
      groups.map(({ latest }) => latest),
      1,
    ),
    db.select<{ finding: string; caller: string; callee: string; size: number }>(
      sql`SELECT finding, caller, callee, count() AS size FROM (
          SELECT finding, caller, callee FROM ${db.current('evidence', underFindings(groups.flatMap(({ ids }) => ids)))}
          ORDER BY ordinal DESC LIMIT ${COUNTED_EVIDENCE} BY finding)
        GROUP BY finding, caller, callee`,
    ),
  ]);
  const causes = await findingsById(
    db,
    [...findings.values()].flatMap(({ causeId }) => causeId ?? []),
  );
  const signatures = new Map(causes.map(({ finding }) => [finding.id, finding.signature]));
  const citedBy = groupBy(cited, ({ finding }) => finding);
  return groups.flatMap(({ ids, latest: id, firstMs, lastMs }) => {
    const latest = findings.get(id);
    const byHop = groupBy(
      ids.flatMap((one) => citedBy.get(one) ?? []),
      ({ caller, callee }) => keyOf(caller, callee),
    );
    const hops = [...byHop]
      .sort(([a], [b]) => compareText(a, b))
      .map(([, own]) => ({
        caller: own[0]?.caller || null,
        callee: own[0]?.callee || null,
        count: own.reduce((sum, { size }) => sum + size, 0),
      }));
    return latest
      ? { latest, firstMs, lastMs, hops, causeSignature: signatures.get(latest.causeId ?? '') ?? null }
      : [];
  });
}
