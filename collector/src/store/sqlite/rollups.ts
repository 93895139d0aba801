/** One row for each call, and the rollups that are recomputed from those rows. */

import { BUCKET_WIDTHS_MS, type BucketRange, floorTo } from '../../model/buckets.js';
import { keyOf, largest, smallest } from '../../model/collections.js';
import { type CallFigures, sumTallies, type Tally, tallyOf } from '../../model/tally.js';
import type { DerivedTrace, FailedCall, FigureFilter, Pair, Rollup } from '../store.js';
import type { Database } from './database.js';

type CallRow = Omit<CallFigures, 'caller' | 'isSend'> & { caller: string; isSend: number };

/** The pair and time of a call that came, went or changed. */
export type Touch = Pick<CallRow, 'startMs' | 'caller' | 'callee'> & { imported: number };

const CALL_COLUMNS = `lower(hex(span_id)) AS spanId, start_ms AS startMs, caller, callee, is_send AS isSend,
  duration_ms AS durationMs, error_type AS errorType, task_outcome AS taskOutcome, messages, error_message AS errorMessage`;

function valuesOf(row: CallRow): (string | number | null)[] {
  const { spanId, startMs, caller, callee, isSend, durationMs, errorType, taskOutcome, messages, errorMessage } = row;
  return [spanId, startMs, caller, callee, isSend, durationMs, errorType, taskOutcome, messages, errorMessage];
}

export function saveCalls(database: Database, trace: number, { calls, ...derived }: DerivedTrace): Touch[] {
  const imported = Number(derived.imported);
  const byValues = (rows: CallRow[]): Map<string, CallRow> =>
    new Map(rows.map((row) => [keyOf(...valuesOf(row)), row]));
  const before = byValues(database.all<CallRow>(`SELECT ${CALL_COLUMNS} FROM calls WHERE trace = ?`, trace));
  const after = byValues(calls.map((call) => ({ ...call, caller: call.caller ?? '', isSend: Number(call.isSend) })));
  const removed = [...before].flatMap(([key, row]) => (after.has(key) ? [] : row));
  const added = [...after].flatMap(([key, row]) => (before.has(key) ? [] : row));
  for (const row of removed)
    database.run('DELETE FROM calls WHERE trace = ? AND span_id = unhex(?)', trace, row.spanId);
  for (const row of added) {
    database.run(
      'INSERT INTO calls VALUES (?, unhex(?), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)',
      trace,
      ...valuesOf(row),
      imported,
    );
  }
  return [...removed, ...added].map(({ startMs, caller, callee }) => ({ startMs, caller, callee, imported }));
}

export function findFailedCalls(
  database: Database,
  filter: { callee: string; fromMs: number; toMs: number },
  limit: number,
): FailedCall[] {
  return database.all(
    `SELECT lower(hex(own.trace_id)) AS traceId, lower(hex(span_id)) AS spanId, calls.start_ms AS startMs,
       nullif(lower(hex(first.trace_id)), '') AS conversationId, nullif(caller, '') AS caller, error_type AS errorType,
       error_message AS errorMessage
     FROM calls CROSS JOIN traces own ON own.id = calls.trace LEFT JOIN trace_summaries USING (trace)
       LEFT JOIN traces first ON first.id = conversation
     WHERE callee = @callee AND error_type IS NOT NULL AND calls.start_ms BETWEEN @fromMs AND @toMs
     ORDER BY calls.start_ms DESC LIMIT @limit`,
    { ...filter, limit },
  );
}

interface Contents {
  firstMs: number;
  lastMs: number;
  tally: Tally;
}

export function recomputeRollups(database: Database, touches: Touch[]): void {
  for (const [level, widthMs] of BUCKET_WIDTHS_MS.entries()) {
    const buckets = touches.map((touch) => ({ ...touch, startMs: floorTo(touch.startMs, widthMs) }));
    for (const bucket of new Map(buckets.map((bucket) => [JSON.stringify(bucket), bucket])).values()) {
      const narrowerMs = BUCKET_WIDTHS_MS[level - 1];
      const { firstMs, lastMs, tally } = narrowerMs
        ? fromNarrower(database, bucket, widthMs, narrowerMs)
        : fromCalls(database, bucket, widthMs);
      const key = [widthMs, bucket.startMs, bucket.callee, bucket.caller, bucket.imported];
      if (tally.calls === 0) {
        database.run(
          'DELETE FROM rollups WHERE width_ms = ? AND start_ms = ? AND callee = ? AND caller = ? AND imported = ?',
          ...key,
        );
      } else {
        database.run(
          'INSERT OR REPLACE INTO rollups VALUES (?, ?, ?, ?, ?, ?, ?, ?)',
          ...key,
          firstMs,
          lastMs,
          toJson(tally),
        );
      }
    }
  }
}

const IN_BUCKET = `callee = @callee AND caller = @caller AND imported = @imported
  AND start_ms >= @startMs AND start_ms < @startMs + @widthMs`;

function fromCalls(database: Database, bucket: Touch, widthMs: number): Contents {
  const rows = database.all<CallRow>(`SELECT ${CALL_COLUMNS} FROM calls WHERE ${IN_BUCKET}`, { ...bucket, widthMs });
  const starts = rows.map((row) => row.startMs);
  const tally = tallyOf(rows.map((row) => ({ ...row, isSend: row.isSend === 1 })));
  return { firstMs: smallest(starts), lastMs: largest(starts), tally };
}

function fromNarrower(database: Database, bucket: Touch, widthMs: number, narrowerMs: number): Contents {
  const rows = database.all<{ firstMs: number; lastMs: number; tally: string }>(
    `SELECT first_ms AS firstMs, last_ms AS lastMs, tally FROM rollups WHERE width_ms = @narrowerMs AND ${IN_BUCKET}`,
    { ...bucket, widthMs, narrowerMs },
  );
  return {
    firstMs: smallest(rows.map((row) => row.firstMs)),
    lastMs: largest(rows.map((row) => row.lastMs)),
    tally: sumTallies(rows.map((row) => fromJson(row.tally))),
  };
}

export function findRollups(
  database: Database,
  ranges: BucketRange[],
  { caller, callee, withImported = false }: FigureFilter,
): Rollup[] {
  return ranges
    .flatMap((range) =>
      database.all<Omit<Rollup, 'tally'> & { tally: string }>(
        `SELECT start_ms AS startMs, nullif(caller, '') AS caller, callee, tally FROM rollups
         WHERE width_ms = @widthMs AND start_ms >= @fromMs AND start_ms < @toMs AND imported <= @imported
           AND (@caller IS NULL OR caller = @caller) AND (@callee IS NULL OR callee = @callee)`,
        { ...range, caller: caller ?? null, callee: callee ?? null, imported: Number(withImported) },
      ),
    )
    .map((row) => ({ ...row, tally: fromJson(row.tally) }));
}

export function getPairs(database: Database, { withImported = false }: FigureFilter): Pair[] {
  return database.all(
    `SELECT nullif(caller, '') AS caller, callee, min(first_ms) AS firstMs, max(last_ms) AS lastMs FROM rollups
     WHERE width_ms = ? AND imported <= ? GROUP BY callee, caller`,
    BUCKET_WIDTHS_MS.at(-1),
    Number(withImported),
  );
}

function toJson(tally: Tally): string {
  return JSON.stringify(tally, (_, value) => (value instanceof Map ? [...value] : value));
}

function fromJson(json: string): Tally {
  const { errorsByType, taskOutcomes, latenciesMs, ...counts } = JSON.parse(json);
  return {
    ...counts,
    errorsByType: new Map(errorsByType),
    taskOutcomes: new Map(taskOutcomes),
    latenciesMs: new Map(latenciesMs),
  };
}
