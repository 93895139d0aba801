import type { Habits } from '../findings/habits.js';
import type { Outlook } from '../findings/kinds/live/outlook.js';
import { knownUntilMs, type Present } from '../findings/present.js';
import type { Call } from '../model/calls.js';
import { addTo, firstWhere, keyOf, largest, memoise, smallest } from '../model/collections.js';
import type { Activity } from '../model/conversation.js';
import { hollower } from '../model/hollow.js';
import type { Instances } from '../model/instances.js';
import {
  type Departure,
  findUnfinished,
  type OpenExecution,
  type OpenWait,
  type Unfinished,
} from '../model/unfinished.js';
import { buildWaitGraph, type WaitGraph } from '../model/wait-graph.js';

/** How much longer than `--stall-after` a silence may last. */
const OUTSIDE_FACTOR = 4;
const WORK_FACTOR = 10;

interface Entry extends Omit<Unfinished, 'departures'> {
  traceIds: string[];
}

/** All that is open now, in memory, so that the cost of a look does not grow with history. */
export class Board {
  /** How many executions and waits the last look found. */
  size = 0;
  readonly #byTrace = new Map<string, Entry>();
  readonly #entries = new Set<Entry>();
  /** Since the last look. */
  #departures = new Map<string, Departure[]>();
  #changedCalls = new Map<string, Call>();
  #lastGraph: WaitGraph | undefined;
  #queueMovedMs = new Map<string, number>();

  /** Returns whether anything in the activity is open or waited for. */
  update(activity: Activity, instances: Instances): boolean {
    const traceIds = activity.traces.map((trace) => trace.id);
    for (const id of traceIds) this.#remove(this.#byTrace.get(id));
    const { departures, executions, waits } = findUnfinished(activity, instances);
    for (const departure of departures) addTo(this.#departures, queueOf(departure), departure);
    for (const call of activity.calls) if (this.#lastGraph?.byId.has(call.id)) this.#changedCalls.set(call.id, call);
    if (executions.length + waits.length === 0) return false;
    const hollow = hollower();
    for (const execution of new Set([...executions, ...waits.map(({ target }) => target)]))
      execution.exchange = hollow(execution.exchange);
    for (const wait of waits) wait.call = hollow(wait.call);
    const entry = { executions, waits, traceIds };
    for (const id of traceIds) this.#byTrace.set(id, entry);
    this.#entries.add(entry);
    return true;
  }

  /** Polls of the last `lagMs` may not have been derived. */
  look(present: Present, habits: Habits, lagMs: number): Outlook {
    const reportedMs = memoise((instanceId: string | null) => knownUntilMs(present, instanceId));
    const hasLapsed = ({ instanceId, lapsesMs }: OpenWait): boolean =>
      lapsesMs !== Number.POSITIVE_INFINITY && reportedMs(instanceId) - lagMs > lapsesMs;
    const executions: OpenExecution[] = [];
    const waits: OpenWait[] = [];
    for (const entry of this.#entries) {
      if (entry.waits.some(hasLapsed)) {
        entry.waits = entry.waits.filter((wait) => !hasLapsed(wait));
        if (entry.executions.length + entry.waits.length === 0) this.#remove(entry);
      }
      for (const execution of entry.executions) executions.push(execution);
      for (const wait of entry.waits) waits.push(wait);
    }
    this.size = executions.length + waits.length;
    const graph = buildWaitGraph(executions, waits, habits.publishesWorking);
    const queueMovedMs = this.#followQueues(graph, present.nowMs);
    const changedCalls = this.#changedCalls;
    this.#changedCalls = new Map();
    this.#lastGraph = graph;

    const observers = new Map<OpenExecution, string>();
    for (const { wait, on } of graph.waits) if (on.instanceId === null) observers.set(on, wait.instanceId);
    const usualPauseMs = memoise((agent: string) => habits.usualPauseMs(agent));
    const agentKnownUntilMs = memoise((agent: string) =>
      smallest(present.instancesOf(agent).map(({ instanceId }) => reportedMs(instanceId))),
    );
    return {
      ...{ present, graph },
      movedMs: ({ id, progressMs }) => Math.max(progressMs, queueMovedMs.get(id) ?? 0),
      knownUntilMs(execution) {
        const { instanceId, agent } = execution;
        if (instanceId !== null) return reportedMs(instanceId);
        // Its own side may only be late.
        return Math.min(reportedMs(observers.get(execution) ?? null), agentKnownUntilMs(agent));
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
    if (!entry) return;
    for (const id of entry.traceIds) this.#byTrace.delete(id);
    this.#entries.delete(entry);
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
  // Of those that ended later, only each one that began earlier than all before it can be the answer.
  const steps: Departure[] = [];
  for (const departure of others) if (departure.startMs < (steps.at(-1)?.startMs ?? Infinity)) steps.push(departure);
  return (startMs) => firstWhere(steps, (departure) => departure.startMs < startMs)?.endMs ?? overtakersMs;
}
