/** Findings, notes and their evidence. */

import { EXAMPLES, LISTED_EVIDENCE, LOADED_EVIDENCE } from '../bounds.js';
import { END, positionOf, toPage } from '../paging.js';
import type {
  FindingCount,
  FindingFilter,
  FindingGroup,
  FindingStore,
  KeptFinding,
  Page,
  PageRequest,
  StoredFinding,
} from '../store.js';
import type { Database } from './database.js';

/** Conditions on `findings f`. */
export const IS_LISTED = `NOT f.is_note AND f.status <> 'withdrawn'`;
export const IS_MUTED = 'EXISTS (SELECT 1 FROM mutes WHERE mutes.kind = f.kind AND mutes.agent = f.agent)';

export function saveFinding(database: Database, { evidence, ...finding }: KeptFinding): void {
  const [key] = database.ids(
    `INSERT INTO findings (id, finding) VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET finding = excluded.finding
     RETURNING key AS id`,
    finding.id,
    JSON.stringify(finding),
  );
  for (const { id, traceId, caller, callee, lost, formerId } of evidence) {
    if (formerId) database.run('UPDATE OR REPLACE evidence SET id = ? WHERE finding = ? AND id = ?', id, key, formerId);
    database.run(
      `INSERT INTO evidence SELECT NULL, ?, id, ?, ?, ?, ? FROM traces WHERE trace_id = unhex(?)
       ON CONFLICT DO UPDATE SET trace = excluded.trace, caller = excluded.caller, callee = excluded.callee, lost = excluded.lost`,
      ...[key, id, caller, callee, Number(lost), traceId],
    );
  }
}

interface Row {
  key: number;
  finding: string;
  muted: number;
}

const COLUMNS = `f.key, f.finding, ${IS_MUTED} AS muted`;

export function getFindings(database: Database, which: Parameters<FindingStore['getFindings']>[0]): StoredFinding[] {
  const select = (condition: string, values: readonly unknown[]): Row[] =>
    database.all(`SELECT ${COLUMNS} FROM findings f WHERE ${condition} ORDER BY f.key`, JSON.stringify(values));
  const listed = 'IN (SELECT value FROM json_each(?))';
  if ('traceIds' in which) {
    // The monitor asks this of every conversation, and few are cited.
    const traces = which.traceIds.flatMap((id) =>
      database.ids(
        'SELECT id FROM traces WHERE trace_id = unhex(?) AND EXISTS (SELECT 1 FROM evidence WHERE trace = traces.id)',
        id,
      ),
    );
    if (traces.length === 0) return [];
    return select(`f.key IN (SELECT finding FROM evidence WHERE trace ${listed})`, traces).map((row) =>
      // The plus keeps SQLite to the index by trace: one finding may have evidence in a million others.
      toFinding(
        row,
        readEvidence(database, `+finding = ? AND evidence.trace ${listed}`, [row.key, JSON.stringify(traces)]),
      ),
    );
  }
  const rows =
    'ids' in which
      ? select(`f.id ${listed}`, which.ids)
      : select(`f.kind ${listed} AND f.ended_ms = ${END} AND NOT f.is_note AND NOT f.imported`, which.openOf);
  return rows.map((row) => toFinding(row, firstEvidence(database, row.key, LOADED_EVIDENCE)));
}

export function getFindingByKey(database: Database, key: number, evidenceLimit = 1): StoredFinding {
  return toFinding(
    database.get(`SELECT ${COLUMNS} FROM findings f WHERE key = ?`, key) as Row,
    firstEvidence(database, key, evidenceLimit),
  );
}

function toFinding({ finding, muted }: Row, evidence: StoredFinding['evidence']): StoredFinding {
  return { ...JSON.parse(finding), muted: Boolean(muted), evidence };
}

function firstEvidence(database: Database, key: number, limit: number): StoredFinding['evidence'] {
  return readEvidence(database, 'finding = ?', [key], limit);
}

function readEvidence(
  database: Database,
  condition: string,
  parameters: unknown[],
  limit = -1,
): StoredFinding['evidence'] {
  const rows = database.all<StoredFinding['evidence'][number]>(
    `SELECT evidence.id, lower(hex(coalesce(own.trace_id, gone.trace_id))) AS traceId, caller, callee, lost,
       nullif(lower(hex(first.trace_id)), '') AS conversationId, gone.reason AS removed
     FROM evidence LEFT JOIN traces own ON own.id = evidence.trace LEFT JOIN removals gone ON gone.trace = evidence.trace
       LEFT JOIN trace_summaries summary ON summary.trace = own.id LEFT JOIN traces first ON first.id = summary.conversation
     WHERE ${condition} ORDER BY position LIMIT +?`,
    ...parameters,
    limit,
  );
  return rows.map(({ removed, ...row }) => ({ ...row, lost: Boolean(row.lost), ...(removed && { removed }) }));
}

export function findFindings(database: Database, filter: FindingFilter, page: PageRequest): Page<FindingGroup> {
  const [beforeMs, beforeKey] = positionOf(page, [END, END]);
  const fromMs = filter.statuses.every((status) => status === 'open') ? END : filter.fromMs;
  const matches = [
    'NOT f.is_note AND f.status IN (SELECT value FROM json_each(@statuses))',
    filter.kind !== undefined && 'f.kind = @kind',
    filter.agent !== undefined &&
      // Only a deadlock has a ring, and the others need not be read.
      `(f.agent = @agent OR f.kind = 'deadlock'
         AND EXISTS (SELECT 1 FROM json_each(f.finding, '$.ring') WHERE value ->> 'agent' = @agent))`,
    filter.signature !== undefined && 'f.signature = @signature',
    { live: 'NOT f.imported', imported: 'f.imported', any: false }[filter.source ?? 'live'],
    !filter.withMuted && `NOT ${IS_MUTED}`,
    fromMs !== undefined && 'f.ended_ms >= @fromMs',
    filter.toMs !== undefined && 'f.raised_ms <= @toMs',
  ]
    .filter(Boolean)
    .join(' AND ');
  const parameters = { ...filter, fromMs, statuses: JSON.stringify(filter.statuses), withMuted: null, grouped: null };
  const source = `findings f INDEXED BY ${indexFor({ ...filter, fromMs })} WHERE ${matches}`;
  const rows = filter.grouped
    ? `SELECT f.signature AS member, count(*) AS count, sum(f.status = 'open') AS openCount, min(f.raised_ms) AS firstMs,
         max(f.raised_ms) AS lastMs, max(f.key) AS lastKey FROM ${source} GROUP BY member HAVING`
    : `SELECT f.key AS member, 1 AS count, f.status = 'open' AS openCount, f.raised_ms AS firstMs, f.raised_ms AS lastMs,
         f.key AS lastKey FROM ${source} AND`;
  const groups = database.all<
    Omit<FindingGroup, 'finding' | 'examples'> & { member: string | number; lastKey: number }
  >(`${rows} (lastMs, lastKey) < (@beforeMs, @beforeKey) ORDER BY lastMs DESC, lastKey DESC LIMIT +@limit`, {
    ...parameters,
    ...{ beforeMs, beforeKey, limit: page.limit + 1 },
  });
  return toPage(
    groups,
    page,
    (group) => [group.lastMs, group.lastKey],
    ({ member, lastKey: _, ...figures }) => {
      const latest = (condition: string, limit: number, evidenceLimit: number): StoredFinding[] =>
        database
          .all<Row>(
            `SELECT ${COLUMNS} FROM findings f
             ${filter.grouped ? 'INDEXED BY findings_by_signature WHERE f.signature' : 'WHERE f.key'} = @member
               AND ${matches} AND ${condition} ORDER BY f.raised_ms DESC, f.key DESC LIMIT +@limit`,
            { ...parameters, member, limit },
          )
          .map((row) => toFinding(row, firstEvidence(database, row.key, evidenceLimit)));
      const [finding] = latest(figures.openCount > 0 ? `f.status = 'open'` : 'true', 1, LISTED_EVIDENCE);
      const examples = latest('true', EXAMPLES, 1).map(({ id, evidence, raisedMs }) => {
        return { findingId: id, conversationId: evidence[0]?.conversationId ?? null, atMs: raisedMs };
      });
      return { ...figures, finding: finding as StoredFinding, examples };
    },
  );
}

/** Groups are counted from an index alone, and only over the findings that lasted into the range. */
function indexFor({ signature, kind, grouped, fromMs }: FindingFilter): string {
  if (signature !== undefined) return 'findings_by_signature';
  if (kind !== undefined) return 'findings_by_kind';
  return grouped || fromMs !== undefined ? 'findings_by_end' : 'findings_by_time';
}

export function countFindings(database: Database): FindingCount[] {
  const rows = database.all<FindingCount>(
    `SELECT *, ${IS_MUTED} AS muted FROM (SELECT kind, agent ->> '$' AS agent, status, confidence, count FROM finding_counts) f`,
  );
  return rows.map((row) => ({ ...row, muted: Boolean(row.muted) }));
}

const RESOLVE = `UPDATE findings SET finding = json_set(finding, '$.status', 'resolved', '$.endedMs', CAST(@nowMs AS INTEGER))
  WHERE status = 'open' AND NOT imported`;

export function closeFindings(database: Database, agent: string, nowMs: number): void {
  database.run(`${RESOLVE} AND agent = @agent AND NOT is_note`, { agent, nowMs });
}

export function clearFindings(
  database: Database,
  send: Parameters<FindingStore['clearFindings']>[0],
  nowMs: number,
): string[] {
  const keys = database.ids(
    `${RESOLVE} AND cleared_by = @callee AND finding ->> '$.clearedBy.caller' IS @caller
       AND finding ->> '$.clearedBy.afterMs' < @sentMs
     RETURNING key AS id`,
    { ...send, nowMs },
  );
  return keys.flatMap((key) => firstEvidence(database, key, 1).map(({ traceId }) => traceId));
}
