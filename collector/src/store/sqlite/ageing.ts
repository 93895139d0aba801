/** The end of what outlives raw records. */

import { LIVE_KINDS } from '../../findings/finding.js';
import { BUCKET_WIDTHS_MS } from '../../model/buckets.js';
import type { Claim } from '../../model/names.js';
import { KEPT_CLAIMS, KEPT_FACTS } from '../bounds.js';
import { IMPORTED, IMPORTED_CARDS, IMPORTED_CLAIMS, IMPORTED_ENDINGS } from '../history.js';
import type { Database } from './database.js';
import { isAliasUsed } from './keys.js';
import { stampRemoval } from './stamps.js';

const ROWS_PER_STEP = 200;
const WIDEST_MS = BUCKET_WIDTHS_MS.at(-1) as number;

interface Ageing {
  table: string;
  /** The column with the time of a row's latest news. */
  time: string;
  /** Of the partial index on that column. */
  where?: string;
  /** What keeps an old row. */
  unless?: string;
  /** A typical row with its index entries. */
  bytes: number;
}

const WIDEST = { time: 'arrived_ms', where: `width_ms >= ${WIDEST_MS} AND NOT imported` };

/** `key` tells apart the rollups of one bucket. */
const ROLLUPS: (Ageing & { key: string })[] = [
  { ...WIDEST, table: 'rollups', key: 'callee, caller', bytes: 120 },
  { ...WIDEST, table: 'usage_rollups', key: 'agent, in_call, caller, provider, model', bytes: 120 },
];
const WIDEST_PER_STEP = 2;

const FINDINGS: Ageing = {
  table: 'findings',
  time: 'news_ms',
  unless: `status = 'open' AND NOT imported AND kind IN (${LIVE_KINDS.map((kind) => `'${kind}'`).join()})
    OR EXISTS (SELECT 1 FROM evidence CROSS JOIN traces ON traces.id = trace WHERE evidence.finding = key)`,
  bytes: 1400,
};

const REMOVALS: Ageing = { table: 'removals', time: 'removed_ms', bytes: 250 };

const PLAIN: Ageing[] = [
  { table: 'alerts', time: 'resolved_ms', where: 'archived', bytes: 1200 },
  { table: 'deliveries', time: 'finished_ms', bytes: 500 },
  {
    table: 'instances',
    time: 'heard_ms',
    where: 'alive = 0',
    unless: 'EXISTS (SELECT 1 FROM resources WHERE resources.instance = instances.id)',
    bytes: 600,
  },
];

export function removeHistory(database: Database, beforeMs: number): number {
  const remove = <Row>({ table, time, where = 'true', unless = 'false' }: Ageing, columns: string, limit: number) =>
    database.all<Row>(
      `DELETE FROM ${table} WHERE rowid IN (
         SELECT rowid FROM ${table} WHERE ${where} AND ${time} < ? AND NOT (${unless}) ORDER BY ${time} LIMIT ${limit})
       RETURNING ${columns}`,
      beforeMs,
    );

  // The narrower buckets go with the widest, which is their sum.
  const widest = ROLLUPS.flatMap(({ table, key, where }) => {
    const buckets = database.all<{ startMs: number }>(
      `SELECT start_ms AS startMs, ${key} FROM ${table} WHERE ${where} AND arrived_ms < ?
       ORDER BY arrived_ms LIMIT ${WIDEST_PER_STEP}`,
      beforeMs,
    );
    for (const bucket of buckets) {
      database.run(
        `DELETE FROM ${table} WHERE width_ms IN (${BUCKET_WIDTHS_MS.join()}) AND (${key}) = (${key.replace(/\w+/g, '@$&')})
           AND NOT imported AND start_ms >= @startMs AND start_ms < @startMs + ${WIDEST_MS}`,
        bucket,
      );
    }
    return buckets.map(({ startMs }) => startMs);
  });
  for (const startMs of new Set(widest)) stampRemoval(database, startMs);
  const findings = remove<{ key: number }>(FINDINGS, 'key', ROWS_PER_STEP);
  for (const { key } of findings) database.run('DELETE FROM evidence WHERE finding = ?', key);
  // An agent that stays down gains evidence for as long.
  const removals = remove<{ trace: number }>(REMOVALS, 'trace', ROWS_PER_STEP);
  for (const { trace } of removals) database.run('DELETE FROM evidence WHERE trace = ?', trace);
  return [widest, findings, removals, ...PLAIN.map((ageing) => remove(ageing, '1', ROWS_PER_STEP))].flat().length;
}

export function measureHistory(database: Database): { bytes: number; oldestMs: number | null } {
  const parts = [...ROLLUPS, FINDINGS, REMOVALS, ...PLAIN].map(
    ({ table, time, where = 'true', bytes }) =>
      `SELECT (SELECT count(*) FROM ${table}) * ${bytes} AS bytes, (SELECT min(${time}) FROM ${table} WHERE ${where}) AS ms`,
  );
  return database.get(`SELECT sum(bytes) AS bytes, min(ms) AS oldestMs FROM (${parts.join(' UNION ALL ')})`) as {
    bytes: number;
    oldestMs: number | null;
  };
}

export function removeKnowledge(database: Database, beforeMs: number, sparedShelves: string[]): number {
  const surplus = database.all<{ key: string; alias: Claim['alias'] }>(
    `WITH named AS (SELECT key, changed_ms, claim ->> 'alias' AS alias, claim ->> 'name' AS name FROM claims),
       ranked AS (
         SELECT *, row_number() OVER (PARTITION BY name, substr(alias, 1, instr(alias, ':')) ORDER BY changed_ms DESC) AS rank
         FROM named)
     SELECT key, alias FROM ranked WHERE changed_ms < ? AND (rank > ${KEPT_CLAIMS} OR name NOT IN (
       SELECT callee FROM rollups WHERE width_ms = ${WIDEST_MS} UNION SELECT caller FROM rollups WHERE width_ms = ${WIDEST_MS}))`,
    beforeMs,
  );
  const claims = surplus.filter(({ alias }) => !isAliasUsed(database, alias));
  for (const { key } of claims) database.run('DELETE FROM claims WHERE key = ?', key);

  const hasImports = Boolean(database.get('SELECT 1 FROM imported_traces'));
  const needed = hasImports ? [IMPORTED_CLAIMS, IMPORTED_ENDINGS, IMPORTED_CARDS].map(({ name }) => name) : [];
  const facts = database.all(
    `DELETE FROM facts WHERE rowid IN (
       SELECT id FROM (
         SELECT rowid AS id, shelf, changed_ms, row_number() OVER (PARTITION BY shelf ORDER BY changed_ms DESC) AS rank
         FROM facts INDEXED BY facts_by_change WHERE shelf NOT IN (SELECT value FROM json_each(@spared)))
       WHERE changed_ms < @beforeMs AND (rank > ${KEPT_FACTS} OR (NOT @hasImports AND shelf GLOB '${IMPORTED}*')))
     RETURNING 1`,
    { beforeMs, spared: JSON.stringify([...sparedShelves, ...needed]), hasImports: Number(hasImports) },
  );
  return claims.length + facts.length;
}
