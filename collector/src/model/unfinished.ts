/** What one activity adds to the wait graph. Times here are the collector's, so that activities can be compared. */

import { isSend, isSettled, type TaskState } from '#sdk/wire/model';
import { Attr } from '#sdk/wire/telemetry';
import { type Call, formerIdOf, isCall, type Root } from './calls.js';
import { flatMap, groupBy, keyOf, largest } from './collections.js';
import type { Activity } from './conversation.js';
import { type Instances, isLost } from './instances.js';
import { isRelay, lastActivityMs, type Observation, textAttribute } from './observations.js';
import { firstSide } from './pairing.js';
import { progressTimes } from './progress.js';
import type { Turn } from './tasks.js';
import { findWaits, findWork, type Wait } from './waits.js';

/** An execution that is not over. A root is one too, and so is a callee of which only its caller's view is known. */
export interface OpenExecution {
  /** Its call's or root's. */
  id: string;
  /** On the board, it and the calls of waits are hollow copies. */
  exchange: Call | Root;
  agent: string;
  /** Null where its own process shows nothing of it now. */
  instanceId: string | null;
  taskId: string | null;
  /** Its agent and task. The graph is built far more often than this, and so is given its keys. */
  taskKey: string | undefined;
  formerId: string | undefined;
  state: TaskState | null;
  /** Whether it has done anything but accept its task. */
  hasStarted: boolean;
  /** Its executor was seen to end with the task unsettled. */
  hasReturned: boolean;
  startMs: number;
  /** Its latest new state or content; or the latest start or end of its work and its sends. */
  progressMs: number;
  /** Its latest poll, card fetch or news of a task that it delegated. Those are no progress, but silence only begins when they stop. */
  askedMs: number;
  /** Its sends that did not wait, and whose tasks are unsettled. It may be waiting for their pushes. */
  delegatedIds: string[];
  /** The targets of its open work, oldest first. */
  work: string[];
}

export interface OpenWait extends Pick<Wait, 'by' | 'call' | 'sinceMs' | 'lapsesMs'> {
  waiterId: string | null;
  /** The instance that reports the wait. */
  instanceId: string;
  /** What the wait itself shows of the callee, for when the callee's own process shows nothing. */
  target: OpenExecution;
}

/** An execution that ended, and so made room for another. */
export interface Departure {
  agent: string;
  instanceId: string | null;
  startMs: number;
  endMs: number;
  /** It had to queue, so it may have overtaken any other. */
  hadQueued: boolean;
}

export interface Unfinished {
  executions: OpenExecution[];
  waits: OpenWait[];
  departures: Departure[];
}

/** A shorter stay in `submitted` is only the executor's own start-up. */
const QUEUED_MS = 100;

export function findUnfinished(activity: Activity, instances: Instances): Unfinished {
  const { calls, roots, tasks, clock } = activity;
  const turns = new Map(flatMap(tasks, (task) => task.turns.map((turn) => [turn.call, turn])));
  const waits = findWaits(activity, instances);
  const waiters = new Set(waits.map((wait) => wait.waiter));
  let work: Map<Call | Root, Observation[]> | undefined;
  const children = groupBy(calls, (call) => call.parent ?? undefined);
  const isOpen = (span: Observation | undefined): span is Observation =>
    span?.endMs === null && !isLost(span, instances);

  /** From the conversation's time, by way of the clock of the instance that saw `span`. */
  const collectorMs = (span: Observation, ms: number): number => {
    const offsetMs = instances.get(span.instanceId)?.offsetMs ?? span.arrivedMs - lastActivityMs(span);
    return ms - clock(span, 0) + offsetMs;
  };

  const describe = (exchange: Call | Root, seenIn: Observation, isInside: boolean): OpenExecution => {
    const call = isCall(exchange) ? exchange : undefined;
    const turn = call && turns.get(call);
    work ??= findWork(activity, waits);
    const ownWork = work.get(exchange) ?? [];
    const ownCalls = (children.get(exchange) ?? []).filter(({ method }) => method !== 'PushNotification');
    const errands = ownCalls.filter(({ method, error }) => !isSend(method) && !error);
    // Nothing else accounts for the silence of one that is held up by a card fetch or a cancel.
    const openErrands = waiters.has(exchange) ? [] : errands.filter(({ open }) => open);
    const delegated = flatMap(ownCalls, (send) => {
      const sent = turns.get(send);
      return isSend(send.method) && !send.open && !send.error && sent && !isSettled(sent.state) ? sent : [];
    });
    const state = turn?.state ?? call?.state ?? null;
    const progressMs = largest([
      exchange.startMs,
      ...(call ? progressTimes([call, ...(turn?.followUps ?? [])], clock).slice(-1) : []),
      ...ownWork.map((span) => clock(span, lastActivityMs(span))),
      ...ownCalls.filter(({ method }) => isSend(method)).map((send) => settledMs(send, turns.get(send))),
    ]);
    const agent = call?.callee ?? (exchange as Root).agent;
    const taskId = call?.taskId ?? textAttribute(call?.execution, Attr.taskId) ?? null;
    return {
      id: exchange.id,
      exchange,
      state,
      agent,
      instanceId: isInside ? seenIn.instanceId : null,
      taskId,
      taskKey: taskId === null ? undefined : keyOf(agent, taskId),
      formerId: formerIdOf(exchange),
      hasStarted:
        !call ||
        (state !== null && state !== 'submitted') ||
        ownWork.length > 0 ||
        ownCalls.length > 0 ||
        hasSpoken(turn),
      hasReturned: call?.execution?.endMs != null,
      startMs: collectorMs(seenIn, exchange.startMs),
      progressMs: collectorMs(seenIn, progressMs),
      askedMs: collectorMs(
        seenIn,
        largest([
          exchange.startMs,
          ...errands.map(({ startMs, endMs }) => endMs ?? startMs),
          ...delegated.map(({ news }) => news.at(-1)?.atMs ?? 0),
        ]),
      ),
      delegatedIds: delegated.map((sent) => sent.call.id),
      work: [
        ...ownWork.filter(isOpen).map((span) => span.name),
        ...openErrands.map(({ method, callee }) => `${method} of ${callee}`),
      ],
    };
  };

  const sends = calls.filter(({ method }) => isSend(method));
  const executions = [
    ...flatMap(roots, (root) => (root.open && waiters.has(root) ? describe(root, root.observation, true) : [])),
    ...flatMap(sends, (call) => {
      // A hand-off within one process has only its client's span.
      const own = call.execution ?? call.server ?? (children.has(call) ? call.client : undefined);
      return isOpen(own) ? describe(call, own, !isRelay(own)) : [];
    }),
  ];
  const byExchange = new Map(executions.map((execution) => [execution.exchange, execution]));
  // A root is in the graph only while it waits, so it leaves when its sends have ended.
  const leftRoots = flatMap(roots, (root): Departure | [] => {
    const { agent, observation } = root;
    const ends = flatMap(children.get(root) ?? [], (call) => (isSend(call.method) && call.endMs) || []);
    if (byExchange.has(root) || ends.length === 0) return [];
    const [startMs, endMs] = [
      collectorMs(observation, root.startMs),
      collectorMs(observation, root.endMs ?? largest(ends)),
    ];
    return { agent, instanceId: observation.instanceId, startMs, endMs, hadQueued: false };
  });

  return {
    executions,
    waits: waits.map(({ waiter, call, target, by, sinceMs, lapsesMs }) => {
      const side = firstSide(call);
      return {
        by,
        call,
        waiterId: waiter?.id ?? null,
        instanceId: side.instanceId,
        sinceMs: collectorMs(side, sinceMs),
        lapsesMs: collectorMs(side, lapsesMs),
        target: byExchange.get(target) ?? describe(target, side, false),
      };
    }),
    departures: [
      ...leftRoots,
      ...flatMap(sends, (call) => {
        const own = [call.execution, call.server].find((span) => span && !isRelay(span));
        const turn = turns.get(call);
        if (own ? own.endMs === null : call.endMs === null || call.error || (turn && !isSettled(turn.state))) return [];
        const side = own ?? firstSide(call);
        const startedMs = turn?.news.find((news) => news.kind === 'state' && news.state === 'working')?.atMs;
        return {
          agent: call.callee,
          instanceId: own?.instanceId ?? null,
          startMs: collectorMs(side, call.startMs),
          endMs: collectorMs(side, own ? clock(own, lastActivityMs(own)) : settledMs(call, turn)),
          hadQueued: startedMs !== undefined && startedMs - clock(side, side.startMs) >= QUEUED_MS,
        };
      }),
    ],
  };
}

/** When a send began or ended, or its task settled, whichever came last. */
export function settledMs(send: Call, turn: Turn | undefined): number {
  const ending = isSettled(turn?.state) ? turn?.news.at(-1)?.atMs : undefined;
  return Math.max(send.endMs ?? send.startMs, ending ?? 0);
}

function hasSpoken(turn: Turn | undefined): boolean {
  return turn?.news.some((news) => news.kind === 'artifact') ?? false;
}
