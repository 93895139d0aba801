/** All-time totals for each agent, without reading all of history each time. */

import { setImmediate } from 'node:timers/promises';
import { BUCKET_WIDTHS_MS, floorTo } from '../../model/buckets.js';
import { keyOf, smallest } from '../../model/collections.js';
import type { Store } from '../../store/store.js';
import { findDeadlocks } from './findings.js';
import { boundedRange, toTime } from './parameters.js';

export const LATENCY_BOUNDS_MS = [10, 25, 50, 100, 250, 500, 1e3, 2500, 5e3, 1e4, 3e4, 6e4, 12e4, 3e5, 6e5, Infinity];

export interface Total {
  agent: string;
  figure: 'calls' | 'callsMade' | 'messages' | 'errors' | 'sends' | 'sendMicroseconds' | 'deadlocks' | 'findings';
  /** The error type, the kind of finding, or the least latency bound that the sends kept within. */
  detail: string;
  value: number;
}

export class Totals {
  readonly #byKey = new Map<string, Total>();

  constructor(totals: Total[] = []) {
    for (const { agent, figure, detail, value } of totals) this.add(agent, figure, value, detail);
  }

  add(agent: string, figure: Total['figure'], value: number, detail = ''): void {
    const key = keyOf(agent, figure, detail);
    this.#byKey.set(key, { agent, figure, detail, value: value + (this.#byKey.get(key)?.value ?? 0) });
  }

  get(agent: string, figure: Total['figure'], detail = ''): number {
    return this.#byKey.get(keyOf(agent, figure, detail))?.value ?? 0;
  }

  all(): Total[] {
    return [...this.#byKey.values()];
  }
}

const WIDTH_MS = BUCKET_WIDTHS_MS[2];
const SLICE_MS = 12 * WIDTH_MS;
const MAX_SLICES = 400;

/** Only very late telemetry changes old rollups, so the more there are, the less often they are read again. */
const ALWAYS_READ_ROLLUPS = 500;
const KEEP_MS_PER_ROLLUP = 100;
const MAX_KEEP_MS = 3_600_000;

interface History {
  totals: Total[];
  untilMs: number;
  staleAtMs: number;
}

const histories = new WeakMap<Store, History>();

export async function readTotals(store: Store, nowMs: number): Promise<Totals> {
  let history = histories.get(store);
  if (!history || nowMs >= history.staleAtMs) {
    history = await readHistory(store, nowMs);
    histories.set(store, history);
  }
  const totals = new Totals(history.totals);
  const { toMs } = boundedRange({});
  await addRollups(store, totals, history.untilMs, toMs);
  await addDeadlocks(store, totals, history.untilMs, toMs);
  return totals;
}

async function readHistory(store: Store, nowMs: number): Promise<History> {
  const untilMs = floorTo(nowMs, WIDTH_MS) - WIDTH_MS;
  const firstMs = smallest([untilMs, ...(await store.getPairs()).map((pair) => pair.firstMs)]);
  // One agent whose clock says 1970 must not make for twenty thousand slices, so the first takes all that is older.
  let toMs = Math.max(floorTo(firstMs, WIDTH_MS), untilMs - MAX_SLICES * SLICE_MS);
  const totals = new Totals();
  let rollups = await addRollups(store, totals, 0, toMs);
  while (toMs < untilMs) {
    const fromMs = toMs;
    toMs = Math.min(fromMs + SLICE_MS, untilMs);
    rollups += await addRollups(store, totals, fromMs, toMs);
    // Other queries get their turn between slices.
    await setImmediate();
  }
  await addDeadlocks(store, totals, 0, untilMs);
  const keepMs = rollups <= ALWAYS_READ_ROLLUPS ? 0 : Math.min(rollups * KEEP_MS_PER_ROLLUP, MAX_KEEP_MS);
  return { totals: totals.all(), untilMs, staleAtMs: nowMs + keepMs };
}

/** Returns how many rollups there were. */
async function addRollups(store: Store, totals: Totals, fromMs: number, toMs: number): Promise<number> {
  const rollups = await store.findRollups([{ widthMs: WIDTH_MS, fromMs, toMs }]);
  for (const { caller, callee, tally } of rollups) {
    totals.add(callee, 'calls', tally.calls);
    totals.add(callee, 'messages', tally.messages);
    if (caller !== null) totals.add(caller, 'callsMade', tally.calls);
    for (const [type, count] of tally.errorsByType) totals.add(callee, 'errors', count, type);

    const sends = new Map<number, number>();
    // A whole number, so that the same sends give the same sum in any order.
    let microseconds = 0;
    for (const [ms, count] of tally.latenciesMs) {
      const boundMs = LATENCY_BOUNDS_MS.find((bound) => ms <= bound) ?? Infinity;
      sends.set(boundMs, (sends.get(boundMs) ?? 0) + count);
      microseconds += Math.max(0, Math.round(ms * 1000)) * count;
    }
    for (const [boundMs, count] of sends) totals.add(callee, 'sends', count, String(boundMs));
    totals.add(callee, 'sendMicroseconds', microseconds);
  }
  return rollups.length;
}

async function addDeadlocks(store: Store, totals: Totals, fromMs: number, toMs: number): Promise<void> {
  for (const { agents } of await findDeadlocks(store, { from: toTime(fromMs), to: toTime(toMs - 1) })) {
    for (const agent of agents) totals.add(agent, 'deadlocks', 1);
  }
}
