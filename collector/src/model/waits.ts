/** Who waits on whom in one activity, and what work is open. Times are the conversation's. */

import { isSend, isSettled } from '#sdk/wire/model';
import { Attr } from '#sdk/wire/telemetry';
import { type Call, isCall, type Root } from './calls.js';
import { addTo, flatMap, groupBy, keyOf, largest } from './collections.js';
import type { Activity } from './conversation.js';
import { type Instances, isLost } from './instances.js';
import { enclosing, type Observation, type Trace } from './observations.js';
import { asTexts } from './records.js';
import type { Turn } from './tasks.js';

export interface Wait {
  /** What was being served. Null for a script, and for a caller that was not observed. */
  waiter: Call | Root | null;
  /** The open call, or the latest poll. */
  call: Call;
  /** The send that is waited for or, where that was not seen, the first call about its task. */
  target: Call;
  /** The target's turn of its task, once a reply has shown one. */
  turn: Turn | undefined;
  by: 'call' | 'poll';
  sinceMs: number;
  /** When polling will have missed three polls. Never, for an open call. */
  lapsesMs: number;
}

const MISSED_POLLS = 3;
const LEAST_POLL_GAP_MS = 1000;

export function findWaits(activity: Activity, instances: Instances): Wait[] {
  if (!activity.calls.some(({ open }) => open) && activity.tasks.every(({ state }) => isSettled(state))) return [];
  const turns = new Map(
    flatMap(activity.tasks, (task) =>
      flatMap(task.turns, (turn) => [turn.call, ...turn.followUps].map((call) => [call, turn])),
    ),
  );
  const waiterOf = waiterFinder(activity);
  const calls = flatMap(activity.calls, (call): Wait[] => {
    const blocks = isSend(call.method) || call.method === 'SubscribeToTask';
    if (!call.open || !blocks || (call.server && isLost(call.server, instances))) return [];
    const turn = turns.get(call);
    if (isSettled(turn?.state)) return [];
    const lapsesMs = Number.POSITIVE_INFINITY;
    return [
      { waiter: waiterOf(call), call, target: turn?.call ?? call, turn, by: 'call', sinceMs: call.startMs, lapsesMs },
    ];
  });
  const polls = flatMap(activity.tasks, ({ state, turns }) => {
    const turn = turns.findLast((one) => one.state !== null);
    return turn && !isSettled(state) ? pollingOf(turn, waiterOf) : [];
  });
  return [...calls, ...polls];
}

function pollingOf(turn: Turn, waiterOf: (call: Call) => Wait['waiter']): Wait[] {
  const polls = [turn.call, ...turn.followUps].filter(({ method }) => method === 'GetTask');
  return [...groupBy(polls, (poll) => keyOf(poll.caller, waiterOf(poll)?.id)).values()].flatMap((own): Wait[] => {
    const [first, latest] = [own[0] as Call, own.at(-1) as Call];
    // One look at a task is no polling.
    if (own.length < 2 || latest.error) return [];
    const recent = own.slice(-MISSED_POLLS - 1);
    const gapMs = largest([
      LEAST_POLL_GAP_MS,
      ...recent.slice(1).map((poll, index) => poll.startMs - (recent[index] as Call).startMs),
    ]);
    const lapsesMs = latest.startMs + MISSED_POLLS * gapMs;
    return [
      { waiter: waiterOf(latest), call: latest, target: turn.call, turn, by: 'poll', sinceMs: first.startMs, lapsesMs },
    ];
  });
}

/** A service that an execution asked by plain HTTP waits on that execution's behalf. */
function waiterFinder(activity: Activity): (call: Call) => Wait['waiter'] {
  const owners = ownersOf(activity);
  const traces = new Map(activity.traces.map((trace) => [trace.id, trace]));
  return ({ parent }) => {
    if (!parent || isCall(parent)) return parent;
    const trace = traces.get(parent.traceId) as Trace;
    const above = enclosing(trace, parent.observation);
    return (above?.role === 'work' && owners.get(enclosing(trace, above))) || parent;
  };
}

/** The call or root that each span is a side of. A piece of work was done for that of the span which encloses it. */
function ownersOf({ calls, roots }: Activity): Map<Observation | undefined, Call | Root> {
  const owners = new Map<Observation | undefined, Call | Root>(roots.map((root) => [root.observation, root]));
  for (const call of calls) {
    for (const side of [call.client, call.server, call.execution]) if (side) owners.set(side, call);
  }
  return owners;
}

/** By owner, oldest first. An open span with a wait beneath it is no work: it is open because of that wait. */
export function findWork(activity: Activity, waits: Wait[]): Map<Call | Root, Observation[]> {
  const work = flatMap(activity.traces, (trace) => trace.observations.filter(({ role }) => role === 'work'));
  if (work.length === 0) return new Map();
  const traces = new Map(activity.traces.map((trace) => [trace.id, trace]));
  const aroundWaits = new Set(
    flatMap(waits, ({ call, waiter }) =>
      call.client && waiter ? spansAround(traces.get(call.client.traceId) as Trace, call.client) : [],
    ),
  );
  const owners = ownersOf(activity);
  // The request that carries a hand-off to another process is that call, once the far side has been seen.
  const carriers = new Set(activity.calls.map(({ client, server }) => server && client));
  const byOwner = new Map<Call | Root, Observation[]>();
  for (const span of work) {
    const above = aroundWaits.has(span.spanId) ? undefined : enclosing(traces.get(span.traceId) as Trace, span);
    const owner = above && !carriers.has(above) && owners.get(above);
    if (owner) addTo(byOwner, owner, span);
  }
  return byOwner;
}

/** Up to the execution or incoming call that made it. */
function spansAround(trace: Trace, client: Observation): string[] {
  const ids = new Set<string>();
  const seen = new Set<Observation>();
  for (
    let span: Observation | undefined = client;
    span && !seen.has(span);
    span = trace.bySpanId.get(span.parentSpanId ?? '')
  ) {
    if (span.role === 'execution' || span.role === 'server') break;
    seen.add(span);
    for (const id of [span.spanId, ...asTexts(span.attributes[Attr.within])]) ids.add(id);
  }
  return [...ids];
}
