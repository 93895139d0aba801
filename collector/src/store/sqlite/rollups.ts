/**
 * Writes the rollups of calls. Each is moved by the calls that came and went, in the transaction that saves those, so
 * a step costs the same however full its buckets are.
 */

import { BUCKET_WIDTHS_MS, floorTo } from '../../model/buckets.js';
import { compareText, keyOf, largest, smallest } from '../../model/collections.js';
import { mergeLatencies, packLatencies } from '../../model/latencies.js';
import { addCounts, tallyOf } from '../../model/tally.js';
import { type CallRow, type Move, selectCalls } from './calls.js';
import type { Database } from './database.js';
import { stampBuckets } from './stamps.js';

const [NARROWEST_MS] = BUCKET_WIDTHS_MS;
/** Latencies gather in their rollup's row up to this size, so that most steps leave the long list alone. */
const UNFOLDED_BYTES = 192;

type Bucket = [widthMs: number, startMs: number, callee: string, caller: string, imported: number];

const IS_BUCKET = 'width_ms = ? AND start_ms = ? AND callee = ? AND caller = ? AND imported = ?';
const IN_BUCKET = 'start_ms >= ? AND start_ms < ? AND callee = ? AND caller = ? AND imported = ?';

const rangeOf = ([widthMs, startMs, ...pair]: Bucket): unknown[] => [startMs, startMs + widthMs, ...pair];

interface Bounds {
  firstMs: number;
  lastMs: number;
}

interface Row extends Bounds {
  calls: number;
  errors: string | null;
  outcomes: string | null;
  latencies: Uint8Array;
  folded: number | null;
}

function byBucket(moves: Move[], widthMs: number): [Bucket, Move[]][] {
  const groups = new Map<string, [Bucket, Move[]]>();
  for (const move of moves) {
    const { startMs, callee, caller, imported } = move.call;
    const bucket: Bucket = [widthMs, floorTo(startMs, widthMs), callee, caller, imported];
    const key = keyOf(...bucket);
    const group = groups.get(key);
    if (group) group[1].push(move);
    else groups.set(key, [bucket, [move]]);
  }
  return [...groups.values()];
}

function rowOf(database: Database, bucket: Bucket): Row | undefined {
  return database.get(
    `SELECT first_ms AS firstMs, last_ms AS lastMs, calls, errors, outcomes, latencies, folded FROM rollups WHERE ${IS_BUCKET}`,
    bucket,
  );
}

/** Call it once the calls themselves are saved. */
export function moveRollups(database: Database, moves: Move[]): void {
  const counted = byBucket(moves, NARROWEST_MS).flatMap(([bucket, group]) => {
    const row = rowOf(database, bucket);
    const own = row ? group : openingMoves(database, bucket, group);
    moveBucket(database, bucket, row, own);
    return own;
  });
  for (const widthMs of BUCKET_WIDTHS_MS.slice(1)) {
    for (const [bucket, group] of byBucket(counted, widthMs))
      moveBucket(database, bucket, rowOf(database, bucket), group);
  }
  stampBuckets(
    database,
    counted.map(({ call, isGone }) => ({ atMs: call.startMs, isLoss: isGone })),
  );
}

/** A bucket that has expired may still have calls, such as pinned ones. It starts again from all of them. */
function openingMoves(database: Database, bucket: Bucket, moves: Move[]): Move[] {
  const [count] = database.ids(`SELECT count(*) AS id FROM calls WHERE ${IN_BUCKET}`, rangeOf(bucket));
  if (count === moves.length && !moves.some(({ isGone }) => isGone)) return moves;
  const arrivedMs = largest(moves.map((move) => move.arrivedMs));
  return selectCalls(database, IN_BUCKET, rangeOf(bucket)).map((call) => ({ call, isGone: false, arrivedMs }));
}

function moveBucket(database: Database, bucket: Bucket, row: Row | undefined, moves: Move[]): void {
  const [came, went]: [CallRow[], CallRow[]] = [[], []];
  for (const { call, isGone } of moves) (isGone ? went : came).push(call);
  const change = tallyOf(came, went);
  if ((row?.calls ?? 0) + change.calls <= 0) {
    database.run(`DELETE FROM rollups WHERE ${IS_BUCKET}`, bucket);
    return;
  }
  const { firstMs, lastMs } = boundsAfter(database, bucket, row, came, went);
  const added = packLatencies(change.latenciesMs);
  const values = [
    ...[firstMs, lastMs, change.calls, change.sends, change.failedSends, change.messages],
    joinCounts(row?.errors, change.errorsByType),
    joinCounts(row?.outcomes, change.taskOutcomes),
    ...foldLatencies(database, row ? Buffer.concat([row.latencies, added]) : added, row?.folded ?? null),
    largest(moves.map(({ arrivedMs }) => arrivedMs)),
  ];
  if (!row) {
    database.run(
      'INSERT INTO rollups VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL)',
      bucket,
      values,
    );
    return;
  }
  database.run(
    `UPDATE rollups SET first_ms = ?, last_ms = ?, calls = calls + ?, sends = sends + ?, failed_sends = failed_sends + ?,
       messages = messages + ?, errors = ?, outcomes = ?, latencies = ?, folded = ?, arrived_ms = max(arrived_ms, ?)
     WHERE ${IS_BUCKET}`,
    values,
    bucket,
  );
}

function boundsAfter(
  database: Database,
  bucket: Bucket,
  row: Row | undefined,
  came: CallRow[],
  went: CallRow[],
): Bounds {
  const starts = came.map(({ startMs }) => startMs);
  const isLost = (ms: number): boolean => went.some(({ startMs }) => startMs === ms) && !starts.includes(ms);
  if (!row || !(isLost(row.firstMs) || isLost(row.lastMs))) {
    if (row) starts.push(row.firstMs, row.lastMs);
    return { firstMs: smallest(starts), lastMs: largest(starts) };
  }
  const narrowerMs = BUCKET_WIDTHS_MS.findLast((widthMs) => widthMs < bucket[0]);
  const parts = narrowerMs
    ? `SELECT first_ms, last_ms FROM rollups WHERE width_ms = ${narrowerMs} AND ${IN_BUCKET}`
    : `SELECT start_ms AS first_ms, start_ms AS last_ms FROM calls WHERE ${IN_BUCKET}`;
  return database.get(
    `SELECT min(first_ms) AS firstMs, max(last_ms) AS lastMs
     FROM (${parts} UNION ALL SELECT removed_first_ms, removed_last_ms FROM rollups WHERE ${IS_BUCKET})`,
    rangeOf(bucket),
    bucket,
  ) as Bounds;
}

/** Pairs of a name and a count, as the inside of a JSON array, so that SQL can join those of many rows. */
export function readCounts(joined: string | null | undefined): [string, number][] {
  return joined ? JSON.parse(`[${joined}]`) : [];
}

function joinCounts(joined: string | null | undefined, change: Map<string, number>): string | null {
  if (change.size === 0) return joined ?? null;
  const counts = [...addCounts(new Map(readCounts(joined)), change)].sort(([a], [b]) => compareText(a, b));
  return JSON.stringify(counts).slice(1, -1) || null;
}

/** Returns the row's `latencies` and `folded`. */
function foldLatencies(database: Database, latencies: Uint8Array, folded: number | null): [Uint8Array, number | null] {
  if (latencies.length <= UNFOLDED_BYTES) return [latencies, folded];
  const before = database.ids<Uint8Array>('SELECT latencies AS id FROM folded_latencies WHERE id = ?', folded);
  const merged = mergeLatencies([...before, latencies]);
  return [new Uint8Array(), database.insert('INSERT OR REPLACE INTO folded_latencies VALUES (?, ?)', folded, merged)];
}

/** What live calls added stays in their rollups, which only note when they began. Imported figures go. */
export function retireCalls(database: Database, calls: CallRow[]): void {
  const moves = calls.map((call) => ({ call, isGone: true, arrivedMs: 0 }));
  moveRollups(
    database,
    moves.filter(({ call }) => call.imported),
  );
  const live = moves.filter(({ call }) => !call.imported);
  for (const [bucket, group] of byBucket(live, NARROWEST_MS)) {
    const starts = group.map(({ call }) => call.startMs);
    database.run(
      `UPDATE rollups SET removed_first_ms = min(coalesce(removed_first_ms, last_ms), ?),
         removed_last_ms = max(coalesce(removed_last_ms, first_ms), ?) WHERE ${IS_BUCKET}`,
      smallest(starts),
      largest(starts),
      bucket,
    );
  }
}
