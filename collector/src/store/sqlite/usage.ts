/** Tokens by agent and model: each trace's share, and rollups that are moved by the difference when that changes. */

import { BUCKET_WIDTHS_MS, type BucketRange, floorTo } from '../../model/buckets.js';
import { groupBy, keyOf, largest } from '../../model/collections.js';
import { TALLY_FIELDS } from '../../model/prices.js';
import type { UsageRollup } from '../../model/tally.js';
import type { DerivedTrace, FigureFilter } from '../store.js';
import type { Database } from './database.js';
import { readBuckets, slicingFor, stampBuckets } from './stamps.js';

const COLUMNS = TALLY_FIELDS.map((field) => [field, field.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)]);

const ADD = `INSERT INTO usage_rollups VALUES (?, ?, ?, ?, ?, ?, ?, ?, ${COLUMNS.map(() => '?').join()}, ?)
  ON CONFLICT DO UPDATE SET ${COLUMNS.map(([, column]) => `${column} = ${column} + excluded.${column}`).join()},
    arrived_ms = max(arrived_ms, excluded.arrived_ms)`;

const IS_BUCKET = '(width_ms, start_ms, agent, in_call, caller, provider, model, imported) = (?, ?, ?, ?, ?, ?, ?, ?)';

/** A trace's share as it is stored: the start, five more columns of the rollups' key, and the figures. */
type Share = [startMs: number, ...(string | number)[]];
const FIRST_FIGURE = 6;

export interface UsageMove {
  share: Share;
  imported: number;
  sign: 1 | -1;
  arrivedMs: number;
}

function toShare({ startMs, agent, inCall, caller, tally }: UsageRollup): Share {
  const names = [agent, Number(inCall), caller ?? '', tally.provider ?? '', tally.model ?? ''];
  return [startMs, ...names, ...TALLY_FIELDS.map((field) => tally[field])];
}

export function saveUsage(
  database: Database,
  trace: number,
  derived: Pick<DerivedTrace, 'usage' | 'imported'>,
  arrivedMs: number,
): UsageMove[] {
  const [before = '[]'] = database.ids<string>('SELECT shares AS id FROM trace_usage WHERE trace = ?', trace);
  const shares = derived.usage.map(toShare);
  const after = JSON.stringify(shares);
  if (after === before) return [];
  if (shares.length === 0) database.run('DELETE FROM trace_usage WHERE trace = ?', trace);
  else database.run('INSERT OR REPLACE INTO trace_usage VALUES (?, ?)', trace, after);

  const stale = new Map((JSON.parse(before) as Share[]).map((share) => [JSON.stringify(share), share]));
  const fresh = shares.filter((share) => stale.size === 0 || !stale.delete(JSON.stringify(share)));
  const imported = Number(derived.imported);
  return [
    ...[...stale.values()].map((share): UsageMove => ({ share, imported, sign: -1, arrivedMs })),
    ...fresh.map((share): UsageMove => ({ share, imported, sign: 1, arrivedMs })),
  ];
}

/** The share of a live trace stays in the rollups. */
export function removeUsage(database: Database, traces: number[], imported: Set<number>): void {
  const moves = traces.flatMap((trace) => {
    if (imported.has(trace)) return saveUsage(database, trace, { usage: [], imported: true }, 0);
    database.run('DELETE FROM trace_usage WHERE trace = ?', trace);
    return [];
  });
  moveUsage(database, moves);
}

export function moveUsage(database: Database, moves: UsageMove[]): void {
  const keyIn = ({ share, imported }: UsageMove): (string | number)[] => [...share.slice(1, FIRST_FIGURE), imported];
  // A share whose bucket has expired has nothing to be taken out of.
  const isCounted = (move: UsageMove): unknown =>
    move.sign > 0 ||
    database.get(
      `SELECT 1 FROM usage_rollups WHERE ${IS_BUCKET} AND calls >= ?`,
      ...[BUCKET_WIDTHS_MS[0], move.share[0], keyIn(move), move.share[FIRST_FIGURE]],
    );
  for (const own of groupBy(moves.filter(isCounted), (move) => keyOf(...keyIn(move))).values()) {
    const key = keyIn(own[0] as UsageMove);
    for (const widthMs of BUCKET_WIDTHS_MS) {
      for (const [startMs, group] of groupBy(own, ({ share }) => floorTo(share[0], widthMs))) {
        const figures = TALLY_FIELDS.map((_, index) =>
          group.reduce((sum, { share, sign }) => sum + sign * (share[FIRST_FIGURE + index] as number), 0),
        );
        database.run(ADD, widthMs, startMs, key, figures, largest(group.map(({ arrivedMs }) => arrivedMs)));
        if ((figures[0] as number) <= 0)
          database.run(`DELETE FROM usage_rollups WHERE ${IS_BUCKET} AND calls <= 0`, widthMs, startMs, key);
      }
    }
  }
  stampBuckets(
    database,
    moves.map(({ share, sign }) => ({ atMs: share[0], isLoss: sign < 0 })),
  );
}

type Row = Omit<UsageRollup, 'tally' | 'inCall'> & UsageRollup['tally'] & { inCall: number };

export function findUsage(database: Database, ranges: BucketRange[], filter: FigureFilter): UsageRollup[] {
  const { caller = null, callee = null, withImported = false, sumBy } = filter;
  const sql = `SELECT min(start_ms) AS startMs, agent, in_call AS inCall, nullif(caller, '') AS caller,
      nullif(provider, '') AS provider, nullif(model, '') AS model,
      ${COLUMNS.map(([field, column]) => `sum(${column}) AS ${field}`).join()}
    FROM usage_rollups own WHERE width_ms = @widthMs AND start_ms >= @fromMs AND start_ms < @toMs AND imported <= @imported
      AND (@caller IS NULL OR (in_call AND caller = @caller)) AND (@callee IS NULL OR agent = @callee)
    GROUP BY ${typeof sumBy === 'object' ? 'own.provider, own.model' : 'agent, in_call, own.caller, own.provider, own.model, imported'}`;
  return readBuckets(database, ranges, {
    ...slicingFor('usage_rollups', filter),
    read: (slice) => ({
      rows: database
        .all<Row>(sql, { ...slice, caller, callee, imported: Number(withImported) })
        .map(({ startMs, agent, inCall, caller, ...tally }) => ({
          startMs,
          agent,
          inCall: inCall === 1,
          caller,
          tally,
        })),
    }),
  });
}
