import { isSend, isSettled, type TaskState } from '#sdk/wire/model';
import { BUCKET_WIDTHS_MS, floorTo } from './buckets.js';
import { isCall } from './calls.js';
import { groupBy, keyOf } from './collections.js';
import type { Activity } from './conversation.js';
import { failureTexts } from './outcomes.js';
import { firstSide } from './pairing.js';
import { type ModelTally, mergeTallies } from './prices.js';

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
  const byTrace = [...groupBy(calls, (call) => call.traceId)].map(([traceId, traceCalls]) => {
    const figures = traceCalls.map((call): CallFigures => {
      const { errorType = null, taskState = null } = outcomes.get(call) ?? {};
      return {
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
      };
    });
    return [traceId, figures] as const;
  });
  return new Map(byTrace);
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
  const byTrace = [...groupBy(overview ? modelCalls : [], ({ span }) => span.traceId)].map(([traceId, used]) => {
    const shares = used.map(({ span, serves, agent, tally }): UsageRollup => {
      const call = serves && isCall(serves) ? serves : undefined;
      // A call is counted when it ends, so that a long one is still within an alert's window when it arrives.
      const startMs = floorTo(span.endMs ?? span.startMs, BUCKET_WIDTHS_MS[0]);
      return { startMs, agent, inCall: call !== undefined, caller: call?.caller ?? null, tally };
    });
    const groups = groupBy(shares, ({ startMs, agent, inCall, caller }) =>
      keyOf(startMs, agent, Number(inCall), caller),
    );
    const merged = [...groups.values()].flatMap((group) =>
      mergeTallies(group.map(({ tally }) => tally)).map((tally) => ({ ...(group[0] as UsageRollup), tally })),
    );
    return [traceId, merged] as const;
  });
  return new Map(byTrace);
}

/** Figures for a set of calls. Tallies of disjoint sets add up, percentiles included. */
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
  const counts = { calls: 0, sends: 0, failedSends: 0, messages: 0 };
  return { ...counts, errorsByType: new Map(), taskOutcomes: new Map(), latenciesMs: new Map() };
}

export function tallyOf(
  calls: Iterable<Omit<CallFigures, 'spanId' | 'startMs' | 'caller' | 'callee' | 'errorMessage'>>,
): Tally {
  const tally = emptyTally();
  for (const call of calls) {
    tally.calls += 1;
    tally.messages += call.messages;
    if (call.errorType !== null) count(tally.errorsByType, call.errorType, 1);
    if (call.taskOutcome !== null) count(tally.taskOutcomes, call.taskOutcome, 1);
    if (!call.isSend) continue;
    tally.sends += 1;
    if (call.errorType !== null) tally.failedSends += 1;
    if (call.durationMs !== null) count(tally.latenciesMs, Number(call.durationMs.toPrecision(3)), 1);
  }
  return tally;
}

export function sumTallies(tallies: Iterable<Tally>): Tally {
  const sum = emptyTally();
  for (const tally of tallies) {
    sum.calls += tally.calls;
    sum.sends += tally.sends;
    sum.failedSends += tally.failedSends;
    sum.messages += tally.messages;
    for (const [type, times] of tally.errorsByType) count(sum.errorsByType, type, times);
    for (const [state, times] of tally.taskOutcomes) count(sum.taskOutcomes, state, times);
    for (const [ms, times] of tally.latenciesMs) count(sum.latenciesMs, ms, times);
  }
  return sum;
}

export function total(counts: Map<unknown, number>): number {
  return [...counts.values()].reduce((sum, times) => sum + times, 0);
}

/** By nearest rank: the least time that at least this share of the sends did not exceed. */
export function percentileMs({ latenciesMs }: Tally, percent: number): number | null {
  let remaining = Math.ceil((total(latenciesMs) * percent) / 100);
  for (const [ms, times] of [...latenciesMs].sort(([a], [b]) => a - b)) {
    remaining -= times;
    if (remaining <= 0) return ms;
  }
  return null;
}

function count<Key>(counts: Map<Key, number>, key: Key, times: number): void {
  counts.set(key, (counts.get(key) ?? 0) + times);
}
