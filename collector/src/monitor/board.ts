import type { Habits } from '../findings/habits.js';
import type { Outlook } from '../findings/kinds/live/outlook.js';
import { knownUntilMs, type Present } from '../findings/present.js';
import type { Call } from '../model/calls.js';
import { addTo, keyOf, largest, memoise, smallest } from '../model/collections.js';
import type { Activity } from '../model/conversation.js';
import type { Instances } from '../model/instances.js';
import { type Departure, findUnfinished, type OpenExecution, type Unfinished } from '../model/unfinished.js';
import { buildWaitGraph, type WaitGraph } from '../model/wait-graph.js';

/** How much longer than `--stall-after` a silence may last. */
const OUTSIDE_FACTOR = 4;
const WORK_FACTOR = 10;

interface Entry extends Omit<Unfinished, 'departures'> {
  traceIds: string[];
}

/** All that is open now, in memory, so that the cost of a look does not grow with history. */
export class Board {
  readonly #byTrace = new Map<string, Entry>();
  /** Since the last look. */
  #departures = new Map<string, Departure[]>();
  #changedCalls = new Map<string, Call>();
  #lastGraph: WaitGraph | undefined;
  #queueMovedMs = new Map<string, number>();

  /** Returns whether anything in the activity is open or waited for. */
  update(activity: Activity, instances: Instances): boolean {
    const traceIds = activity.traces.map((trace) => trace.id);
    for (const id of traceIds) this.#remove(this.#byTrace.get(id));
    const { departures, ...open } = findUnfinished(activity, instances);
    for (const departure of departures) addTo(this.#departures, queueOf(departure), departure);
    for (const call of activity.calls) if (this.#lastGraph?.byId.has(call.id)) this.#changedCalls.set(call.id, call);
    if (open.executions.length + open.waits.length === 0) return false;
    const entry = { ...open, traceIds };
    for (const id of traceIds) this.#byTrace.set(id, entry);
    return true;
  }

  look(present: Present, habits: Habits): Outlook {
    const entries = [...new Set(this.#byTrace.values())];
    for (const entry of entries) {
      entry.waits = entry.waits.filter(({ instanceId, lapsesMs }) => knownUntilMs(present, instanceId) <= lapsesMs);
      if (entry.executions.length + entry.waits.length === 0) this.#remove(entry);
    }
    const [executions, waits] = [entries.flatMap((entry) => entry.executions), entries.flatMap((entry) => entry.waits)];
    const graph = buildWaitGraph(executions, waits, habits.publishesWorking);
    const queueMovedMs = this.#followQueues(graph, present.nowMs);
    const changedCalls = this.#changedCalls;
    this.#changedCalls = new Map();
    this.#lastGraph = graph;

    const observers = new Map(graph.waits.map(({ wait, on }) => [on, wait.instanceId]));
    const usualPauseMs = memoise((agent: string) => habits.usualPauseMs(agent));
    const agentKnownUntilMs = memoise((agent: string) =>
      smallest(present.instancesOf(agent).map(({ instanceId }) => knownUntilMs(present, instanceId))),
    );
    return {
      ...{ present, graph },
      movedMs: ({ id, progressMs }) => Math.max(progressMs, queueMovedMs.get(id) ?? 0),
      knownUntilMs(execution) {
        const { instanceId, agent } = execution;
        if (instanceId !== null) return knownUntilMs(present, instanceId);
        // Its own side may only be late.
        return Math.min(knownUntilMs(present, observers.get(execution) ?? null), agentKnownUntilMs(agent));
      },
      patienceMs({ agent, instanceId, hasReturned, work, delegatedIds }) {
        const isUnseen = (instanceId === null && !hasReturned) || delegatedIds.length > 0;
        const factor = work.length > 0 ? WORK_FACTOR : isUnseen ? OUTSIDE_FACTOR : 1;
        return Math.max(factor * present.stallAfterMs, usualPauseMs(agent));
      },
      latest: (callId) => changedCalls.get(callId),
    };
  }

  /** A queue moves when an execution ends that came earlier, or that had to queue itself. */
  #followQueues({ byId }: WaitGraph, nowMs: number): Map<string, number> {
    const latestBefore = memoise((queue: string) => departureIndex(this.#departures.get(queue) ?? []));
    const movedMs = new Map<string, number>();
    // A new board has missed what left the queues before it.
    const unknownMs = this.#lastGraph ? 0 : nowMs;
    for (const { execution } of byId.values()) {
      if (execution.hasStarted) continue;
      const { id, startMs } = execution;
      movedMs.set(id, Math.max(this.#queueMovedMs.get(id) ?? unknownMs, latestBefore(queueOf(execution))(startMs)));
    }
    this.#departures = new Map();
    this.#queueMovedMs = movedMs;
    return movedMs;
  }

  #remove(entry: Entry | undefined): void {
    for (const id of entry?.traceIds ?? []) this.#byTrace.delete(id);
  }
}

function queueOf({ instanceId, agent }: Departure | OpenExecution): string {
  return instanceId ?? keyOf(agent);
}

/** The latest end of the departures that were ahead of an execution which began at `startMs`. */
function departureIndex(departures: Departure[]): (startMs: number) => number {
  const overtakersMs = largest(departures.flatMap(({ hadQueued, endMs }) => (hadQueued ? endMs : [])));
  const others = departures
    .filter(({ hadQueued, endMs }) => !hadQueued && endMs > overtakersMs)
    .sort((a, b) => b.endMs - a.endMs);
  return (startMs) => others.find((departure) => departure.startMs < startMs)?.endMs ?? overtakersMs;
}
