/** One row for each call, and the rollups that are recomputed from those rows. */

import { BUCKET_WIDTHS_MS, type BucketRange, floorTo } from '../../model/buckets.js';
import { groupBy, keyOf, largest, smallest } from '../../model/collections.js';
import { type CallFigures, sumTallies, type Tally, tallyOf } from '../../model/tally.js';
import type { DerivedTrace, FailedCall, FigureFilter, Pair, Rollup } from '../store.js';
import type { Database } from './database.js';
import { arrivalOf } from './records.js';

const [NARROWEST_MS] = BUCKET_WIDTHS_MS;
/** In the column `removed`. */
const ALL = '';

type CallRow = Omit<CallFigures, 'caller' | 'isSend'> & { caller: string; isSend: number };

/** The pair and time of a call that came, went or changed. */
export type Touch = Pick<CallRow, 'startMs' | 'caller' | 'callee'> & { imported: number; arrivedMs: number };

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
  const arrivedMs = arrivalOf(database, trace);
  return [...removed, ...added].map(({ startMs, caller, callee }) => ({
    startMs,
    caller,
    callee,
    imported,
    arrivedMs,
  }));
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

type ContentsRow = Omit<Contents, 'tally'> & { tally: string };

type Bucket = Omit<Touch, 'arrivedMs'>;

const IS_BUCKET =
  'width_ms = @widthMs AND start_ms = @startMs AND callee = @callee AND caller = @caller AND imported = @imported';

function byBucket<Item extends Bucket>(items: Item[], widthMs: number): [Bucket, Item[]][] {
  const bucketOf = ({ startMs, caller, callee, imported }: Bucket): string =>
    JSON.stringify({ startMs: floorTo(startMs, widthMs), caller, callee, imported });
  return [...groupBy(items, bucketOf)].map(([bucket, group]) => [JSON.parse(bucket), group]);
}

export function recomputeRollups(database: Database, touches: Touch[]): void {
  for (const [level, widthMs] of BUCKET_WIDTHS_MS.entries()) {
    for (const [bucket, group] of byBucket(touches, widthMs)) {
      const narrowerMs = BUCKET_WIDTHS_MS[level - 1];
      const removed = narrowerMs ? [] : removedFrom(database, bucket);
      const { firstMs, lastMs, tally } = narrowerMs
        ? fromNarrower(database, bucket, widthMs, narrowerMs)
        : sumOf([contentsOf(callsIn(database, bucket)), ...removed]);
      if (tally.calls === 0) {
        database.run(`DELETE FROM rollups WHERE ${IS_BUCKET}`, { ...bucket, widthMs });
        continue;
      }
      database.run(
        `INSERT INTO rollups VALUES (@widthMs, @startMs, @callee, @caller, @imported, @firstMs, @lastMs, @tally, @removed, @arrivedMs)
         ON CONFLICT DO UPDATE SET first_ms = @firstMs, last_ms = @lastMs, tally = @tally, removed = @removed,
           arrived_ms = max(arrived_ms, @arrivedMs)`,
        {
          ...{ ...bucket, widthMs, firstMs, lastMs, tally: toJson(tally) },
          removed: removed[0] ? packContents(removed[0]) : null,
          arrivedMs: largest(group.map(({ arrivedMs }) => arrivedMs)),
        },
      );
    }
  }
}

/** What live calls added is set aside in their buckets, so that a late span cannot shrink those. Imported figures go. */
export function removeCalls(database: Database, traces: number[], imported: Set<number>): void {
  const rows = traces.flatMap((trace) =>
    database
      .all<CallRow>(`DELETE FROM calls WHERE trace = ? RETURNING ${CALL_COLUMNS}`, trace)
      .map((row) => ({ ...row, imported: Number(imported.has(trace)), arrivedMs: 0 })),
  );
  recomputeRollups(
    database,
    rows.filter((row) => row.imported),
  );
  for (const [bucket, group] of byBucket(
    rows.filter((row) => !row.imported),
    NARROWEST_MS,
  )) {
    const place = { ...bucket, widthMs: NARROWEST_MS };
    const hasCalls = database.get(`SELECT 1 FROM calls WHERE ${IN_BUCKET}`, place);
    const removed = hasCalls ? packContents(sumOf([contentsOf(group), ...removedFrom(database, bucket)])) : ALL;
    database.run(`UPDATE rollups SET removed = @removed WHERE ${IS_BUCKET}`, { ...place, removed });
  }
}

/** The one part of a narrowest bucket that came from calls which are gone, if there is any. */
function removedFrom(database: Database, bucket: Bucket): Contents[] {
  return database
    .all<ContentsRow & { removed: string }>(
      `SELECT first_ms AS firstMs, last_ms AS lastMs, tally, removed FROM rollups WHERE ${IS_BUCKET} AND removed IS NOT NULL`,
      { ...bucket, widthMs: NARROWEST_MS },
    )
    .map((row) => unpackContents(row.removed === ALL ? row : JSON.parse(row.removed)));
}

const IN_BUCKET = `callee = @callee AND caller = @caller AND imported = @imported
  AND start_ms >= @startMs AND start_ms < @startMs + @widthMs`;

function callsIn(database: Database, bucket: Bucket): CallRow[] {
  return database.all(`SELECT ${CALL_COLUMNS} FROM calls WHERE ${IN_BUCKET}`, { ...bucket, widthMs: NARROWEST_MS });
}

function contentsOf(rows: CallRow[]): Contents {
  const starts = rows.map((row) => row.startMs);
  const tally = tallyOf(rows.map((row) => ({ ...row, isSend: row.isSend === 1 })));
  return { firstMs: smallest(starts), lastMs: largest(starts), tally };
}

function fromNarrower(database: Database, bucket: Bucket, widthMs: number, narrowerMs: number): Contents {
  const rows = database.all<ContentsRow>(
    `SELECT first_ms AS firstMs, last_ms AS lastMs, tally FROM rollups WHERE width_ms = @narrowerMs AND ${IN_BUCKET}`,
    { ...bucket, widthMs, narrowerMs },
  );
  return sumOf(rows.map(unpackContents));
}

function sumOf(parts: Contents[]): Contents {
  const filled = parts.filter(({ tally }) => tally.calls > 0);
  return {
    firstMs: smallest(filled.map(({ firstMs }) => firstMs)),
    lastMs: largest(filled.map(({ lastMs }) => lastMs)),
    tally: sumTallies(filled.map(({ tally }) => tally)),
  };
}

function packContents(contents: Contents): string {
  return JSON.stringify({ ...contents, tally: toJson(contents.tally) });
}

function unpackContents({ firstMs, lastMs, tally }: ContentsRow): Contents {
  return { firstMs, lastMs, tally: fromJson(tally) };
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
