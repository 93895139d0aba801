/** Tokens by agent and model: each trace's share, and rollups that are moved by the difference when that changes. */

import { BUCKET_WIDTHS_MS, type BucketRange, floorTo } from '../../model/buckets.js';
import { TALLY_FIELDS } from '../../model/prices.js';
import type { UsageRollup } from '../../model/tally.js';
import type { DerivedTrace, FigureFilter } from '../store.js';
import type { Database } from './database.js';
import { arrivalOf } from './records.js';

const COLUMNS = TALLY_FIELDS.map((field) => [field, field.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)]);

const ADD = `INSERT INTO usage_rollups VALUES (?, ?, ?, ?, ?, ?, ?, ?, ${COLUMNS.map(() => '?').join()}, ?)
  ON CONFLICT DO UPDATE SET ${COLUMNS.map(([, column]) => `${column} = ${column} + excluded.${column}`).join()},
    arrived_ms = max(arrived_ms, excluded.arrived_ms)
  RETURNING rowid AS id, calls`;

export function saveUsage(
  database: Database,
  trace: number,
  { usage: shares, imported }: Pick<DerivedTrace, 'usage' | 'imported'>,
): void {
  const before =
    database.get<{ shares: string }>('SELECT shares FROM trace_usage WHERE trace = ?', trace)?.shares ?? '[]';
  const after = JSON.stringify(shares);
  if (after === before) return;
  const [old, current] = [JSON.parse(before), shares].map(
    (list: UsageRollup[]) => new Map(list.map((share) => [JSON.stringify(share), share])),
  ) as [Map<string, UsageRollup>, Map<string, UsageRollup>];
  const arrivedMs = arrivalOf(database, trace);
  for (const [key, share] of old) if (!current.has(key)) move(database, share, imported, -1, arrivedMs);
  for (const [key, share] of current) if (!old.has(key)) move(database, share, imported, 1, arrivedMs);
  if (shares.length === 0) database.run('DELETE FROM trace_usage WHERE trace = ?', trace);
  else database.run('INSERT OR REPLACE INTO trace_usage VALUES (?, ?)', trace, after);
}

/** The share of a live trace stays in the rollups. */
export function removeUsage(database: Database, trace: number, imported: boolean): void {
  if (imported) saveUsage(database, trace, { usage: [], imported });
  else database.run('DELETE FROM trace_usage WHERE trace = ?', trace);
}

function move(
  database: Database,
  { startMs, agent, inCall, caller, tally }: UsageRollup,
  imported: boolean,
  sign: 1 | -1,
  arrivedMs: number,
): void {
  const key = [agent, Number(inCall), caller ?? '', tally.provider ?? '', tally.model ?? '', Number(imported)];
  const figures = TALLY_FIELDS.map((field) => sign * tally[field]);
  for (const widthMs of BUCKET_WIDTHS_MS) {
    const row = database.get<{ id: number; calls: number }>(
      ADD,
      widthMs,
      floorTo(startMs, widthMs),
      ...key,
      ...figures,
      arrivedMs,
    );
    // Below zero when the bucket had expired.
    if (row && row.calls <= 0) database.run('DELETE FROM usage_rollups WHERE rowid = ?', row.id);
  }
}

type Row = Omit<UsageRollup, 'tally' | 'inCall'> & UsageRollup['tally'] & { inCall: number };

export function findUsage(
  database: Database,
  ranges: BucketRange[],
  { caller, callee, withImported = false }: FigureFilter,
): UsageRollup[] {
  return ranges
    .flatMap((range) =>
      database.all<Row>(
        `SELECT start_ms AS startMs, agent, in_call AS inCall, nullif(caller, '') AS caller,
           nullif(provider, '') AS provider, nullif(model, '') AS model,
           ${COLUMNS.map(([field, column]) => `${column} AS ${field}`).join()}
         FROM usage_rollups WHERE width_ms = @widthMs AND start_ms >= @fromMs AND start_ms < @toMs AND imported <= @imported
           AND (@caller IS NULL OR (in_call AND caller = @caller)) AND (@callee IS NULL OR agent = @callee)`,
        { ...range, caller: caller ?? null, callee: callee ?? null, imported: Number(withImported) },
      ),
    )
    .map(({ startMs, agent, inCall, caller, ...tally }) => ({ startMs, agent, inCall: inCall === 1, caller, tally }));
}
