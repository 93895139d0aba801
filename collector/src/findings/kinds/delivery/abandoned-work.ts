import { isSend, isSettled } from '#sdk/wire/model';
import { Attr } from '#sdk/wire/telemetry';
import { type Call, isCall } from '../../../model/calls.js';
import { flatMap } from '../../../model/collections.js';
import type { Activity } from '../../../model/conversation.js';
import { lastActivityMs } from '../../../model/observations.js';
import { firstSide } from '../../../model/pairing.js';
import { sourcesOf } from '../../../model/sightings.js';
import type { Turn } from '../../../model/tasks.js';
import { childrenOf, turnOf } from '../../failures.js';
import { defineRule, type Scene } from '../../rule.js';
import { callerAtStart, callerName, duration } from '../../wording.js';
import {
  callerHungUp,
  closerOf,
  endedAgo,
  endedByA2ascope,
  gatewayTimedOut,
  isStream,
  laterCalls,
  resendsOf,
  spansUnder,
  stateAt,
  timedOut,
  tookMs,
} from './exchange.js';
import { type Fault, foldPassedOn, foldRepeats } from './faults.js';
import { webhookOf } from './push-configs.js';
import { type Deadline, deadlineOf, learnHangUp, learnRun, p95Ms, roundPeriod } from './timings.js';

const THRESHOLDS = { retryWaitMs: 3000, recoveryWaitMs: 10_000, deadlineTolerance: 0.05 };
type Limits = typeof THRESHOLDS;

/** An executor that stops when its caller leaves needs a moment to do so. */
const STOPPING_MS = 250;

/** A deadline passed, or the caller left, while the agent was still at work. */
export const abandonedWork = defineRule({
  kind: 'abandoned-work',
  causedBy: ['stream-buffered', 'deadlock', 'task-stuck'],
  thresholds: THRESHOLDS,
  learn({ calls, outcomes }, memory) {
    for (const call of calls) {
      if (wasLeft(call)) learnHangUp(memory, call);
      if (outcomes.get(call)?.turnState === 'completed') learnRun(memory, call);
    }
  },
  judge(scene, limits) {
    const { calls, tasks } = scene.activity;
    const left = flatMap(calls.filter(wasLeft), (call) => abandoned(scene, call, limits) ?? []);
    const expired = flatMap(
      flatMap(tasks, (task) => task.turns),
      (turn) => expiredAtWork(scene, turn, limits) ?? [],
    );
    return foldRepeats([...foldPassedOn(left), ...expired]);
  },
});

function wasLeft(call: Call): boolean {
  if (!isSend(call.method) || call.endMs === null || endedByA2ascope(call)) return false;
  if (isSettled(stateAt(firstSide(call)))) return false;
  if (!isStream(call) && firstSide(call).attributes[Attr.returnImmediately] === true) return false;
  return callerHungUp(call) || gatewayTimedOut(call);
}

function abandoned(scene: Scene, call: Call, limits: Limits): Fault | undefined {
  const { activity } = scene;
  const later = laterCalls(scene, call);
  const resends = resendsOf(activity, call);
  if (wasCanceled(activity, call, later) || !workedOn(activity, call, later)) return undefined;
  const duplicate = resends.find((other) => runsBeside(activity, other, call));
  const rejoined = resends.some((other) => other.taskId !== null && other.taskId === call.taskId && !other.error);
  if (!duplicate && (rejoined || later.some(collects) || webhookOf(call))) return undefined;

  const deadline = deadlineOf(scene.memory, call, limits.deadlineTolerance);
  const isTimeout = deadline !== undefined || timedOut(call) || gatewayTimedOut(call);
  const completed = activity.outcomes.get(call)?.turnState === 'completed';
  if (!duplicate && !isTimeout && !completed) return undefined;
  // A stream has told its caller the task's id, so the caller can come back for the result.
  const waitMs = firstSide(call).chunks.length > 0 ? limits.recoveryWaitMs : limits.retryWaitMs;
  const latest = [call, ...later.slice(-1), ...resends.slice(-1)];
  if (!duplicate && !latest.every((each) => endedAgo(scene, each, waitMs))) return undefined;

  const { caller, callee } = call;
  const after = duplicate
    ? `; the request was then sent again, so ${callee} ran it twice at once`
    : completed
      ? '; the task then completed, and nobody collected its result'
      : '';
  return {
    evidence: duplicate ? [call, duplicate] : [call],
    variant: 'left',
    agent: gatewayTimedOut(call) ? callee : caller,
    level: duplicate || isTimeout ? 'confirmed' : 'suspected',
    summary: `${whoLeft(call, deadline)} while ${callee} was still working${after}.`,
    fix: fixFor(scene, call, deadline, duplicate !== undefined),
  };
}

/** A caller whose own task was canceled is right to drop its calls. */
function wasCanceled(activity: Activity, call: Call, later: Call[]): boolean {
  for (let above: Call['parent'] = call; above && isCall(above); above = above.parent) {
    if (activity.outcomes.get(above)?.turnState === 'canceled') return true;
  }
  return later.some((other) => other.method === 'CancelTask');
}

function collects({ method, error, state }: Call): boolean {
  return !error && (method === 'SubscribeToTask' || isSettled(state));
}

/** Whether the callee showed life after the hang-up. Its own clock is used throughout. */
function workedOn(activity: Activity, call: Call, later: Call[]): boolean {
  const { server, execution } = call;
  if (later.some((other) => !other.error && other.state !== null)) return true;
  if (!server || call.lost) return false;
  const sawHangUp = closerOf(server) === 'caller' && server.endMs !== null;
  const hungUpMs = sawHangUp ? (server.endMs as number) : server.startMs + tookMs(call);
  const children = flatMap(childrenOf(activity, call), (child) => child.client ?? []);
  const outlasts = [execution ?? server, ...children, ...spansUnder(activity, call)].some(
    (span) => span.endMs === null || span.endMs > hungUpMs + STOPPING_MS,
  );
  const finishedAfter = execution !== undefined && lastActivityMs(execution) > hungUpMs;
  return outlasts || (finishedAfter && turnOf(activity, call)?.state === 'completed');
}

function runsBeside({ clock }: Activity, retry: Call, { taskId, execution }: Call): boolean {
  if (!execution || taskId === null || retry.taskId === null || retry.taskId === taskId) return false;
  const startedMs = retry.execution ? clock(retry.execution, retry.execution.startMs) : retry.startMs;
  return execution.endMs === null || startedMs < clock(execution, execution.endMs);
}

function whoLeft(call: Call, deadline: Deadline | undefined): string {
  const { caller, callee, httpStatus } = call;
  const when = deadline?.idle
    ? `after ${duration(deadline.ms)} without an event`
    : deadline
      ? `at a deadline of ${duration(deadline.ms)}`
      : `after ${duration(tookMs(call))}`;
  if (gatewayTimedOut(call))
    return `A gateway in front of ${callee} answered ${callerName(caller)} with HTTP ${httpStatus} ${when}`;
  return `${callerAtStart(caller)}${call.client ? '' : ', or a proxy,'} ${timedOut(call) ? 'timed out' : 'hung up'} ${when}`;
}

function fixFor({ memory }: Scene, call: Call, deadline: Deadline | undefined, duplicated: boolean): string {
  const { callee, execution } = call;
  const usualMs = p95Ms(memory, callee);
  const needs =
    usualMs !== undefined
      ? ` (${duration(usualMs)} at the 95th percentile)`
      : execution?.endMs != null
        ? ` (${duration(tookMs(execution))} for this task)`
        : '';
  const whose = gatewayTimedOut(call) ? "the gateway's timeout" : `the timeout of ${callerName(call.caller)}`;
  return [
    deadline?.idle
      ? `Have ${callee} send keep-alives on its stream, or raise ${whose} for idle connections.`
      : `Set ${whose} above what ${callee} needs${needs}, with outer hops longer than inner ones.`,
    deadline?.ms === 5000 && 'Five seconds is the default of httpx.',
    'For long work, return at once and then poll, subscribe or use push; cancel a task that is no longer wanted.',
    duplicated && 'Look for the first task before sending again: a server need not recognise a repeated message id.',
  ]
    .filter(Boolean)
    .join(' ');
}

/** The callee's own watchdog gave up on a task that went on to complete. */
function expiredAtWork({ activity }: Scene, turn: Turn, { deadlineTolerance }: Limits): Fault | undefined {
  const { call, followUps } = turn;
  const stored = followUps.find((other) => other.method === 'GetTask' && other.state === 'failed');
  if (!stored && turn.state !== 'failed') return undefined;
  if (call.state !== 'completed' && call.execution?.attributes[Attr.lastState] !== 'completed') return undefined;

  const statuses = flatMap(
    flatMap(
      flatMap([call, ...(stored ? [stored] : [])], (each) => sourcesOf(each, activity.clock)),
      (source) => source.sightings,
    ),
    ({ item }) => ('status' in item ? [item.status] : []),
  );
  // Both times are the callee's.
  const beganMs = (call.execution ?? call.server)?.startMs ?? Date.parse(statuses[0]?.timestamp ?? '');
  const ageMs = Date.parse(statuses.find((status) => status.state === 'failed')?.timestamp ?? '') - beganMs;
  const limitMs = roundPeriod(ageMs, deadlineTolerance);
  return {
    evidence: stored ? [call, stored] : [call],
    variant: 'expired',
    agent: call.callee,
    level: limitMs ? 'confirmed' : 'suspected',
    summary: `${call.callee} marked its task as failed${ageMs > 0 ? ` at an age of ${duration(limitMs ?? ageMs)}` : ''}, although the work went on and completed.`,
    fix: `Have ${call.callee}'s watchdog expire tasks on inactivity and not on age, with a limit longer than any of its callers' timeouts.`,
  };
}
