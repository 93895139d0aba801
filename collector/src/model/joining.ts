/** Which traces make one conversation. docs/architecture.md states the rules. */

import { isCardFetch, isSend } from '#sdk/wire/model';
import { Attr } from '#sdk/wire/telemetry';
import type { Call } from './calls.js';
import { DisjointSets, flatMap, groupBy, keyOf, memoise, unique } from './collections.js';
import { instalmentKeys } from './instalments.js';
import { enclosing, isRelay, isSide, type Observation, type Trace, textAttribute } from './observations.js';
import { replayOf } from './replays.js';

/** Traces can only be in one conversation if a chain of shared keys connects them. */
export function joinKeys(trace: Trace): string[] {
  trace.joinKeys ??= findJoinKeys(trace);
  return trace.joinKeys;
}

function findJoinKeys(trace: Trace): string[] {
  const instalmentKey = instalmentKeys(trace);
  const keys = new Set<string>();
  for (const observation of trace.observations) {
    const sessionId = textAttribute(observation, Attr.sessionId);
    if (sessionId) keys.add(instalmentKey('session', sessionId));
    if (!isSide(observation) && observation.role !== 'execution') continue;
    for (const [prefix, name] of CALL_IDS) {
      const id = textAttribute(observation, name);
      if (id) keys.add(prefix + id);
    }
    const contextId = textAttribute(observation, Attr.contextId);
    if (contextId && servesEntry(trace, observation)) keys.add(instalmentKey('context', contextId));
  }
  return [...keys];
}

const CALL_IDS = [
  ['task:', Attr.taskId],
  ['task:', Attr.requestTaskId],
  ['message:', Attr.messageId],
] as const;

/** A trace that seeks a tie which a conversation offers joins it. A shared join key says only that it may. */
export function tiesOffered(traces: Trace[], calls: Call[]): string[] {
  return tiesOf(traces, calls, [...calls.filter((call) => isSend(call.method)), ...followUps(calls)]);
}

export function tiesSought(trace: Trace, calls: Call[]): string[] {
  return tiesOf([trace], calls, followUps(calls));
}

function tiesOf(traces: Trace[], calls: Call[], aboutTasks: Call[]): string[] {
  const keysIn = new Map(traces.map((trace) => [trace.id, instalmentKeys(trace)]));
  const sessions = flatMap(traces, (trace) =>
    flatMap(joinKeys(trace), (key) => (key.startsWith('session') ? keyOf('session', replayOf(trace)?.run, key) : [])),
  );
  return unique([
    ...sessions,
    ...calls.map((call) => turnKey(call, keysIn)),
    ...calls.map(({ method, callee, messageId }) =>
      isSend(method) && messageId ? keyOf('message', callee, messageId) : null,
    ),
    ...aboutTasks.map(
      (call) =>
        (call.requestTaskId ?? call.taskId) && keyOf('task', taskOwner(call), call.requestTaskId ?? call.taskId),
    ),
  ]);
}

function turnKey(
  { entry, method, callee, contextId, traceId }: Call,
  keysIn: Map<string, ReturnType<typeof instalmentKeys>>,
): string | undefined {
  return entry && isSend(method) && contextId ? keyOf(callee, keysIn.get(traceId)?.('context', contextId)) : undefined;
}

/** An entry call's context id may be known only to its server side or its execution. */
function servesEntry(trace: Trace, observation: Observation): boolean {
  let current: Observation | undefined = observation;
  for (const role of ['execution', 'server']) {
    if (current?.role === role && current.attributes[Attr.entry] !== true) current = enclosing(trace, current);
  }
  if (current && isRelay(current) && current.attributes[Attr.entry] !== true) current = enclosing(trace, current);
  return current?.attributes[Attr.entry] === true;
}

/** `calls` are in time order. */
export function joinTraces(traces: Trace[], calls: Call[]): Trace[][] {
  if (traces.length === 1) return [traces];
  const sets = new DisjointSets<string>();
  const join = (members: { traceId: string }[]): void => sets.join(members.map(({ traceId }) => traceId));
  const keysIn = new Map(traces.map((trace) => [trace.id, instalmentKeys(trace)]));
  const sessionOf = (span: Observation): string | undefined => {
    const id = textAttribute(span, Attr.sessionId);
    return id && keysIn.get(span.traceId)?.('session', id);
  };

  // An agent may give a replay the session id of its original, and they are two conversations all the same.
  for (const ofRun of groupBy(traces, (trace) => replayOf(trace)?.run ?? null).values()) {
    const spans = flatMap(ofRun, (trace) => trace.observations);
    for (const group of groupBy(spans, sessionOf).values()) join(group);
  }
  const turns = groupBy(calls, (call) => turnKey(call, keysIn));
  for (const group of turns.values()) join(group);
  for (const call of calls) {
    if (call.retryOf) join([call, call.retryOf]);
    if (call.inferred && call.server) join([call, call.server]);
  }

  const byTaskId = groupBy(calls, (call) => call.requestTaskId ?? call.taskId ?? undefined);
  const originsIn = memoise((taskId: string | null) => originFinder(byTaskId.get(taskId ?? '') ?? []));
  for (const call of followUps(calls)) {
    const origin = originsIn(call.requestTaskId)(call);
    if (origin) join([call, origin]);
  }
  return [...groupBy(traces, (trace) => sets.find(trace.id)).values()];
}

/**
 * The calls through which a trace joins the conversation that created a task: its continuations, and its first call
 * if that is about a task. Later polls do not count, or one sweep over many tasks would merge all their conversations.
 */
function followUps(calls: Call[]): Call[] {
  const outermost = calls.filter((call) => !isCardFetch(call.method) && !hasCallAbove(call));
  const openers = [...groupBy(outermost, (call) => call.traceId).values()].map(([first]) => first);
  const continuations = calls.filter((call) => isSend(call.method));
  return unique([...openers, ...continuations]).filter((call) => call.requestTaskId !== null);
}

function hasCallAbove({ parent }: Call): boolean {
  return parent !== null && 'method' in parent;
}

/** The agent that holds the call's task: a push goes the other way. Null when a push's sender was not seen. */
export function taskOwner(call: Call): string | null {
  return call.method === 'PushNotification' ? call.caller : call.callee;
}

/** Finds the send that created a call's task or, if that was never seen, the first call about it. `sameTaskId` is in time order. */
export function originFinder(sameTaskId: Call[]): (call: Call) => Call | undefined {
  const relativesOf = memoise((owner: string | null) =>
    memoise((contextId: string | null) => {
      const same = sameTaskId.filter((other) => {
        const otherOwner = taskOwner(other);
        return owner && otherOwner ? owner === otherOwner : !contextId || contextId === other.contextId;
      });
      return {
        first: same[0],
        creations: same.filter((other) => isSend(other.method) && other.requestTaskId === null),
      };
    }),
  );
  return (call) => {
    const { first, creations } = relativesOf(taskOwner(call))(call.contextId);
    // An agent that numbers its tasks uses an id again after a restart, so the latest creation before the call wins.
    return creations.findLast(({ startMs }) => startMs <= call.startMs) ?? creations[0] ?? first;
  };
}
