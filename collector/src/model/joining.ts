/** Which traces make one conversation. docs/architecture.md states the rules. */

import { isCardFetch, isSend } from '#sdk/wire/model';
import { Attr } from '#sdk/wire/telemetry';
import type { Call } from './calls.js';
import { groupBy, keyOf, unique } from './collections.js';
import { enclosing, isSide, type Observation, type Trace, textAttribute } from './observations.js';

/** Traces can only be in one conversation if a chain of shared keys connects them. */
export function joinKeys(trace: Trace): string[] {
  return unique(
    trace.observations.flatMap((observation) => {
      const key = (prefix: string, name: string): string | undefined => {
        const value = textAttribute(observation, name);
        return value && `${prefix}:${value}`;
      };
      const session = key('session', Attr.sessionId);
      if (!isSide(observation) && observation.role !== 'execution') return [session];
      return [
        session,
        key('task', Attr.taskId),
        key('task', Attr.requestTaskId),
        key('message', Attr.messageId),
        servesEntry(trace, observation) ? key('context', Attr.contextId) : undefined,
      ];
    }),
  );
}

/** An entry call's context id may be known only to its server side or its execution. */
function servesEntry(trace: Trace, observation: Observation): boolean {
  let current: Observation | undefined = observation;
  for (const role of ['execution', 'server']) {
    if (current?.role === role && current.attributes[Attr.entry] !== true) current = enclosing(trace, current);
  }
  return current?.attributes[Attr.entry] === true;
}

/** `calls` are in time order. */
export function joinTraces(traces: Trace[], calls: Call[]): Trace[][] {
  const sets = new DisjointSets();

  const sessions = traces.flatMap((trace) => trace.observations);
  for (const group of groupBy(sessions, (observation) => textAttribute(observation, Attr.sessionId)).values()) {
    sets.join(group);
  }
  const turns = groupBy(calls, ({ entry, method, callee, contextId }) =>
    entry && isSend(method) && contextId ? keyOf(callee, contextId) : undefined,
  );
  for (const group of turns.values()) sets.join(group);
  for (const call of calls) {
    if (call.retryOf) sets.join([call, call.retryOf]);
    if (call.inferred && call.server) sets.join([call, call.server]);
  }

  const byTaskId = groupBy(calls, (call) => call.requestTaskId ?? call.taskId ?? undefined);
  for (const call of followUps(calls)) {
    const origin = originOf(call, byTaskId.get(call.requestTaskId ?? '') ?? []);
    if (origin) sets.join([call, origin]);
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

/** The send that created the task or, if that was never seen, the first call about it. */
export function originOf(call: Call, sameTaskId: Call[]): Call | undefined {
  const owner = taskOwner(call);
  const isSameTask = (other: Call): boolean => {
    const otherOwner = taskOwner(other);
    return owner && otherOwner ? owner === otherOwner : !call.contextId || call.contextId === other.contextId;
  };
  const creates = (other: Call): boolean => isSend(other.method) && other.requestTaskId === null && isSameTask(other);
  // An agent that numbers its tasks uses an id again after a restart, so the latest creation before the call wins.
  return (
    sameTaskId.findLast((other) => other.startMs <= call.startMs && creates(other)) ??
    sameTaskId.find(creates) ??
    sameTaskId.find(isSameTask)
  );
}

class DisjointSets {
  readonly #parents = new Map<string, string>();

  find(id: string): string {
    let root = id;
    for (let parent = this.#parents.get(root); parent; parent = this.#parents.get(root)) root = parent;
    if (root !== id) this.#parents.set(id, root);
    return root;
  }

  join(members: { traceId: string }[]): void {
    const [root, ...others] = unique(members.map((member) => this.find(member.traceId)));
    for (const other of others) this.#parents.set(other, root as string);
  }
}
