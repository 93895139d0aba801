import { isCardFetch, isFailure, isInterrupted, isSend, isSettled, type TaskState } from '#sdk/wire/model';
import { type Call, isCall, type Root } from './calls.js';
import { largest } from './collections.js';
import { lastActivityMs } from './observations.js';
import { isProbe } from './probes.js';
import type { Task, Turn } from './tasks.js';

export type ConversationStatus = 'active' | 'waiting' | 'completed' | 'canceled' | 'failed';

/** How a call turned out, which for a send that did not wait is only known after it has ended. */
export interface Outcome {
  /** Set on the call that began a turn of a task. */
  turnState: TaskState | null;
  /** Set on the call that began a task's last turn, so that each task counts once. */
  taskState: TaskState | null;
  errorType: string | null;
  /** Whether more is expected of it. */
  unfinished: boolean;
}

export function findOutcomes(calls: Call[], tasks: Task[]): Map<Call, Outcome> {
  const turnStates = new Map<Call, TaskState | null>();
  const taskStates = new Map<Call | undefined, TaskState>();
  for (const { turns, state } of tasks) {
    for (const turn of turns) turnStates.set(turn.call, turn.state);
    taskStates.set(turns.findLast((turn) => turn.state !== null)?.call, state);
  }
  const outcomes = new Map<Call, Outcome>();
  for (const call of calls) {
    // A gateway's span has a state, but no task id.
    const turnState = turnStates.get(call) ?? (isSend(call.method) && call.taskId === null ? call.state : null);
    const taskState = taskStates.get(call) ?? null;
    const errorType = errorTypeOf(call, turnState);
    const isRunning = call.execution?.endMs === null && !call.lost;
    const awaitsTask = taskState !== null && !isSettled(taskState) && errorType === null;
    outcomes.set(call, { turnState, taskState, errorType, unfinished: call.open || isRunning || awaitsTask });
  }
  return outcomes;
}

function errorTypeOf(call: Call, turnState: TaskState | null): string | null {
  if (call.error) return call.error.type === 'TASK_NOT_FOUND' && isProbe(call) ? null : call.error.type;
  // A send may report a failed task of another id than the one that it continued.
  const state = turnState ?? (isSend(call.method) ? call.state : null);
  if (isFailure(state)) return state === 'failed' ? 'TASK_FAILED' : 'TASK_REJECTED';
  if (isSettled(state)) return null;
  // Some SDKs leave a task `working` for ever when its executor throws.
  if (call.execution?.exception) return 'TASK_FAILED';
  return call.lost && (state !== null || call.endMs === null) ? 'LOST' : null;
}

/** How it stands for the person who began it: the outermost calls decide, and a later one replaces those before it. */
export function statusOf(roots: Root[], calls: Call[], outcomes: Map<Call, Outcome>): ConversationStatus {
  if (roots.some((root) => root.open) || [...outcomes.values()].some((outcome) => outcome.unfinished)) return 'active';

  const outermost = calls.filter(({ parent }) => !parent || !isCall(parent));
  const sends = outermost.filter((call) => isSend(call.method));
  const deciding = sends.length > 0 ? sends : outermost.filter((call) => !isCardFetch(call.method) || roots.length > 0);
  const lastStartMs = largest(deciding.map((call) => call.startMs));
  const lastRoot = roots.at(-1);
  if (lastRoot && (lastRoot.endMs ?? Number.POSITIVE_INFINITY) >= lastStartMs && hasFailed(lastRoot)) return 'failed';

  const finals = deciding
    .filter((call) => endOfTurnMs(call) >= lastStartMs)
    .flatMap((call) => outcomes.get(call) ?? []);
  // A caller that cancels its task often hangs up on it too, which is no failure.
  if (finals.some(({ errorType, turnState }) => errorType !== null && turnState !== 'canceled')) return 'failed';
  if (finals.some(({ turnState }) => isInterrupted(turnState))) return 'waiting';
  return finals.some(({ turnState }) => turnState === 'canceled') ? 'canceled' : 'completed';
}

export function hasFailed(root: Root): boolean {
  if (root.open) return false;
  return root.endMs === null || root.observation.failed || (root.httpStatus ?? 0) >= 400;
}

/** Sends that did not wait still ran side by side if their executions did. */
function endOfTurnMs({ startMs, endMs, execution }: Call): number {
  const executedMs = execution ? lastActivityMs(execution) - execution.startMs : 0;
  return Math.max(endMs ?? startMs, startMs + executedMs);
}

const MAX_FAILURE_LENGTH = 200;

/** The start of what was said of each failed call: its error, what its executor threw, or its task's last words. */
export function failureTexts({ tasks, outcomes }: { tasks: Task[]; outcomes: Map<Call, Outcome> }): Map<Call, string> {
  const texts = new Map<Call, string>();
  let newsOf: Map<Call, Turn['news']> | undefined;
  for (const [call, { errorType }] of outcomes) {
    if (errorType === null) continue;
    newsOf ??= new Map(tasks.flatMap(({ turns }) => turns.map(({ call, news }) => [call, news] as const)));
    const said = newsOf.get(call)?.findLast((news) => news.kind === 'message' && isFailure(news.state));
    const words = said?.kind === 'message' ? said.parts.map((part) => (part.kind === 'text' ? part.text : '')) : [];
    const text = call.error?.message || call.execution?.exception?.message || words.join(' ').trim();
    // Half a character would not come back from the store as it went in.
    texts.set(call, text.slice(0, MAX_FAILURE_LENGTH).replace(/\p{Cs}/gu, ''));
  }
  return texts;
}
