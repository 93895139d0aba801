import { isSend, isSettled, type TaskState } from '#sdk/wire/model';
import { BUCKET_WIDTHS_MS, floorTo } from './buckets.js';
import { isCall } from './calls.js';
import { addTo, flatMap, groupBy, keyOf } from './collections.js';
import type { Activity } from './conversation.js';
import { mergeLatencies, packLatencies, percentileOf, unpackLatencies } from './latencies.js';
import { failureTexts } from './outcomes.js';
import { firstSide } from './pairing.js';
import { type ModelTally, mergeTallies } from './prices.js';
import type { ModelCall } from './usage.js';

/** What one call adds to the figures of its caller and callee. */
export interface CallFigures {
  spanId: string;
  startMs: number;
  caller: string | null;
  callee: string;
  isSend: boolean;
  /** Null while it is open. */
  durationMs: number | null;
  errorType: string | null;
  errorMessage: string | null;
  taskOutcome: TaskState | null;
  messages: number;
}

/** By trace id. */
export function callFigures({ calls, tasks, steps, outcomes }: Activity): Map<string, CallFigures[]> {
  const failures = failureTexts({ tasks, outcomes });
  const said = groupBy(steps, (step) => (step.parts.length > 0 || step.messageId ? step.exchange : undefined));
  const byTrace = new Map<string, CallFigures[]>();
  for (const call of calls) {
    const { errorType = null, taskState = null } = outcomes.get(call) ?? {};
    addTo(byTrace, call.traceId, {
      spanId: firstSide(call).spanId,
      startMs: Math.floor(call.startMs),
      caller: call.caller,
      callee: call.callee,
      isSend: isSend(call.method),
      durationMs: call.endMs === null ? null : Number((call.endMs - call.startMs).toFixed(2)),
      errorType,
      errorMessage: failures.get(call) ?? null,
      taskOutcome: isSettled(taskState) ? taskState : null,
      messages: said.get(call)?.length ?? 0,
    });
  }
  return byTrace;
}

/** What one agent spent on one model, in the bucket that begins at `startMs`. */
export interface UsageRollup {
  startMs: number;
  agent: string;
  /** Whether it was serving a call, and so counts for a caller and callee pair. */
  inCall: boolean;
  caller: string | null;
  tally: ModelTally;
}

/**
 * By trace id, in the narrowest buckets. A trace outside any conversation has none: it may be a host's own record of
 * the spans that the SDK has copied into one.
 */
export function usageFigures({ overview, modelCalls }: Activity): Map<string, UsageRollup[]> {
  const byTrace = new Map<string, UsageRollup[]>();
  for (const [traceId, used] of groupBy(overview ? modelCalls : [], ({ span }) => span.traceId))
    byTrace.set(traceId, flatMap([...groupBy(used.map(shareOf), shareKey).values()], mergeShares));
  return byTrace;
}

function shareOf({ span, serves, agent, tally }: ModelCall): UsageRollup {
  const call = serves && isCall(serves) ? serves : undefined;
  // A call is counted when it ends, so that a long one is still within an alert's window when it arrives.
  const startMs = floorTo(span.endMs ?? span.startMs, BUCKET_WIDTHS_MS[0]);
  return { startMs, agent, inCall: call !== undefined, caller: call?.caller ?? null, tally };
}

function shareKey({ startMs, agent, inCall, caller }: UsageRollup): string {
  return keyOf(startMs, agent, Number(inCall), caller);
}

function mergeShares(shares: UsageRollup[]): UsageRollup[] {
  if (shares.length === 1) return shares;
  return mergeTallies(shares.map(({ tally }) => tally)).map((tally) => ({ ...(shares[0] as UsageRollup), tally }));
}

/** Figures for a set of calls. Tallies of disjoint sets add up, percentiles included. None is changed once made. */
export interface Tally {
  calls: number;
  sends: number;
  failedSends: number;
  messages: number;
  errorsByType: Map<string, number>;
  taskOutcomes: Map<string, number>;
  /** How many sends took each time, to three significant digits. Polls and card fetches would drown them. */
  latenciesMs: Map<number, number>;
}

export function emptyTally(): Tally {
  return {
    calls: 0,
    sends: 0,
    failedSends: 0,
    messages: 0,
    errorsByType: new Map(),
    taskOutcomes: new Map(),
    latenciesMs: new Map(),
  };
}

type Counted = Omit<CallFigures, 'spanId' | 'startMs' | 'caller' | 'callee' | 'errorMessage'>;

/** With `less`, the difference that replacing those calls by `calls` makes. */
export function tallyOf(calls: Iterable<Counted>, less: Iterable<Counted> = []): Tally {
  const tally = emptyTally();
  for (const call of calls) countCall(tally, call, 1);
  for (const call of less) countCall(tally, call, -1);
  return tally;
}

function countCall(tally: Tally, call: Counted, times: 1 | -1): void {
  tally.calls += times;
  tally.messages += times * call.messages;
  if (call.errorType !== null) count(tally.errorsByType, call.errorType, times);
  if (call.taskOutcome !== null) count(tally.taskOutcomes, call.taskOutcome, times);
  if (!call.isSend) return;
  tally.sends += times;
  if (call.errorType !== null) tally.failedSends += times;
  if (call.durationMs !== null) count(tally.latenciesMs, Number(call.durationMs.toPrecision(3)), times);
}

type Counts = Omit<Tally, 'latenciesMs'>;

/** Sums and percentiles work on the packed lists, so `latenciesMs` is made only for whoever reads it. */
export class PackedTally implements Tally {
  /** One getter for all. With a closure each, V8 would give every tally a shape of its own. */
  static readonly #UNPACKING = {
    enumerable: true,
    get(this: PackedTally): Map<number, number> {
      this.#unpacked ??= unpackLatencies(this.merged());
      return this.#unpacked;
    },
  };

  readonly calls: number;
  readonly sends: number;
  readonly failedSends: number;
  readonly messages: number;
  readonly errorsByType: Map<string, number>;
  readonly taskOutcomes: Map<string, number>;
  declare readonly latenciesMs: Map<number, number>;
  #lists: Uint8Array[];
  #isMerged = false;
  #unpacked: Map<number, number> | undefined;

  constructor(counts: Counts, lists: Uint8Array[]) {
    this.calls = counts.calls;
    this.sends = counts.sends;
    this.failedSends = counts.failedSends;
    this.messages = counts.messages;
    this.errorsByType = counts.errorsByType;
    this.taskOutcomes = counts.taskOutcomes;
    this.#lists = lists;
    Object.defineProperty(this, 'latenciesMs', PackedTally.#UNPACKING);
  }

  get lists(): Uint8Array[] {
    return this.#lists;
  }

  merged(): Uint8Array {
    if (!this.#isMerged) this.#lists = [mergeLatencies(this.#lists)];
    this.#isMerged = true;
    return this.#lists[0] as Uint8Array;
  }
}

function packed(tally: Tally): PackedTally {
  return tally instanceof PackedTally ? tally : new PackedTally(tally, [packLatencies(tally.latenciesMs)]);
}

export function sumTallies(tallies: Iterable<Tally>): Tally {
  const sum = emptyTally();
  const lists: Uint8Array[] = [];
  for (const tally of tallies) {
    sum.calls += tally.calls;
    sum.sends += tally.sends;
    sum.failedSends += tally.failedSends;
    sum.messages += tally.messages;
    addCounts(sum.errorsByType, tally.errorsByType);
    addCounts(sum.taskOutcomes, tally.taskOutcomes);
    for (const list of packed(tally).lists) lists.push(list);
  }
  return new PackedTally(sum, lists);
}

export function total(counts: Map<unknown, number>): number {
  return [...counts.values()].reduce((sum, times) => sum + times, 0);
}

/** By nearest rank: the least time that at least this share of the sends did not exceed. */
export function percentileMs(tally: Tally, percent: number): number | null {
  return percentileOf(packed(tally).merged(), percent);
}

export function addCounts<Key>(counts: Map<Key, number>, more: Iterable<[Key, number]>): Map<Key, number> {
  for (const [key, times] of more) count(counts, key, times);
  return counts;
}

function count<Key>(counts: Map<Key, number>, key: Key, times: number): void {
  const sum = (counts.get(key) ?? 0) + times;
  if (sum === 0) counts.delete(key);
  else counts.set(key, sum);
}
