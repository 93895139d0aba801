/** What `abandoned-work` remembers: when callers hang up, and how long agents really take. */

import type { Call } from '../../../model/calls.js';
import { keyOf, withInOrder } from '../../../model/collections.js';
import { firstSide } from '../../../model/pairing.js';
import { makeRoom } from '../../cards/bounds.js';
import type { Memory, Recall, Shelf } from '../../memory.js';
import { tookMs } from './exchange.js';

/** A sample starts with its emitter's own start time, which stays the same however often it is learnt. */
type HangUp = [startMs: number, totalMs: number, idleMs: number];
type Run = [startMs: number, tookMs: number];

const HANG_UPS: Shelf<HangUp[]> = { name: 'hang-ups' };
const RUNS: Shelf<Run[]> = { name: 'run-times' };

const SAMPLES_KEPT = 40;
const SAMPLES_FOR_PERCENTILE = 20;

/** The defaults of common clients and proxies. */
const ROUND_MS = [5, 10, 15, 30, 60, 120, 300, 600].map((seconds) => seconds * 1000);
/** Callers that leave at their first event agree with each other too, by chance. */
const SHORTEST_DEADLINE_MS = 250;

function keep<Sample extends [number, ...number[]]>(
  memory: Memory,
  shelf: Shelf<Sample[]>,
  key: string,
  sample: Sample,
): void {
  const known = memory.get(shelf, key) ?? [];
  if (known.some((other) => other[0] === sample[0])) return;
  if (known.length === SAMPLES_KEPT && sample[0] < (known[0] as Sample)[0]) return;
  makeRoom(memory, shelf, key, (samples) => samples.at(-1)?.[0] ?? 0);
  memory.set(shelf, key, withInOrder(known, sample).slice(-SAMPLES_KEPT));
}

function hangUpOf(call: Call): HangUp {
  const { startMs, chunks } = firstSide(call);
  const totalMs = tookMs(call);
  return [startMs, Math.round(totalMs), Math.round(startMs + totalMs - (chunks.at(-1)?.atMs ?? startMs))];
}

export function learnHangUp(memory: Memory, call: Call): void {
  keep(memory, HANG_UPS, keyOf(call.caller, call.callee), hangUpOf(call));
}

export function learnRun(memory: Memory, { callee, execution }: Call): void {
  if (execution?.endMs != null) keep(memory, RUNS, callee, [execution.startMs, Math.round(tookMs(execution))]);
}

/** Of the agent's latest completed tasks. */
export function p95Ms(memory: Recall, agent: string): number | undefined {
  const times = (memory.get(RUNS, agent) ?? []).map(([, ms]) => ms).sort((a, b) => a - b);
  return times.length >= SAMPLES_FOR_PERCENTILE ? times[Math.ceil(times.length * 0.95) - 1] : undefined;
}

export function roundPeriod(ms: number, tolerance: number): number | undefined {
  return ROUND_MS.find((round) => Math.abs(ms - round) <= round * tolerance);
}

export interface Deadline {
  ms: number;
  /** Counted from the last event, and not from the call's start. */
  idle: boolean;
}

/** The limit that ended `call`, if it ended at a round time or when another call between the two agents did. */
export function deadlineOf(memory: Recall, call: Call, tolerance: number): Deadline | undefined {
  const own = hangUpOf(call);
  const others = (memory.get(HANG_UPS, keyOf(call.caller, call.callee)) ?? []).filter(([ms]) => ms !== own[0]);
  for (const column of [1, 2] as const) {
    const ms = own[column];
    const agreeing = others.filter((other) => Math.abs(other[column] - ms) <= ms * tolerance).length;
    // Among many hang-ups at random times, some pair always agrees.
    const repeats = ms >= SHORTEST_DEADLINE_MS && agreeing > 0 && agreeing * 3 >= others.length;
    const round = roundPeriod(ms, tolerance);
    if (round || repeats) return { ms: round ?? ms, idle: column === 2 };
  }
  return undefined;
}
