import { isSend } from '#sdk/wire/model';
import { type Call, isStockCall } from '../../../model/calls.js';
import type { Activity } from '../../../model/conversation.js';
import {
  childrenOf,
  failedAncestors,
  hasFailed,
  isHidden,
  mayStillRetry,
  reasonsOf,
  recoveryOf,
  turnOf,
} from '../../failures.js';
import { defineRule, type Scene, type Verdict } from '../../rule.js';
import { callerAtStart, callerName, quote } from '../../wording.js';
import { wasTurnedAway } from '../reach/turned-away.js';
import { answerParts } from './answers.js';
import { DEPTH_LIMIT } from './loops.js';
import { isRefusedAsFinished } from './message-to-finished-task.js';
import { mergeRepeats } from './repeats.js';
import { modelSpansOf, spanError } from './spans.js';
import { isTaskNotFound } from './task-not-found.js';

const NO_REASON = /^(internal( server)? error|unknown error|an unexpected error occurred)\.?$/i;

/** The agent was reached, and failed. Only the deepest failure is blamed: those above it passed it on. */
export const taskFailed = defineRule({
  kind: 'task-failed',
  generic: true,
  thresholds: { retryWaitMs: 3000 },
  judge: (scene, { retryWaitMs }) =>
    mergeRepeats(
      scene.activity.calls
        .filter((call) => beganFailure(scene.activity, call) && !wasTurnedAway(scene, call))
        .flatMap((call) => judgeFailure(scene, call, retryWaitMs)),
    ),
});

/** The callee only turned down an id, so it did not fail. A caller that cannot cope with that does. */
function isWrongTask(call: Call): boolean {
  // Stock spans do not say which id the request named.
  const refusal = isStockCall(call) ? { ...call, requestTaskId: call.requestTaskId ?? 'unknown' } : call;
  return isTaskNotFound(refusal) || isRefusedAsFinished(refusal);
}

function beganFailure(activity: Activity, call: Call): boolean {
  if (!hasFailed(activity, call) || activity.outcomes.get(call)?.turnState === 'canceled' || call.lost) return false;
  if (call.error?.type === DEPTH_LIMIT) return isSend(call.method);
  // No answer at all is for the kinds about connections, and a refused poll or cancel fails no task.
  if (call.error?.layer === 'connection' || [502, 503, 504].includes(call.httpStatus ?? 0)) return false;
  if (call.error && (!isSend(call.method) || isWrongTask(call))) return false;
  return !childrenOf(activity, call).some(
    (child) =>
      isSend(child.method) && hasFailed(activity, child) && !isWrongTask(child) && !recoveryOf(activity, child),
  );
}

function judgeFailure(scene: Scene, call: Call, retryWaitMs: number): Verdict[] {
  const { activity } = scene;
  const attempts: [Call, ...Call[]] = [call, ...failedAncestors(activity, call)];
  let resolved = false;
  for (const attempt of attempts) {
    const recovery = recoveryOf(activity, attempt);
    if (recovery && isRetry(activity, attempt, recovery, retryWaitMs)) return [];
    resolved ||= recovery !== undefined;
  }
  const outermost = attempts.at(-1) as Call;
  const isFinal = mayStillRetry(activity, outermost)
    ? scene.waited(outermost, Number.POSITIVE_INFINITY)
    : outermost.parent !== null || scene.waited(outermost, retryWaitMs);
  return isFinal ? [{ evidence: attempts, level: 'confirmed', resolved, ...blame(activity, call) }] : [];
}

/** A success in a later turn ends the fault, but someone has met it by then. */
function isRetry(activity: Activity, failed: Call, recovery: Call, retryWaitMs: number): boolean {
  if (failed.parent) return recovery.parent === failed.parent;
  const failedMs = Math.max(failed.endMs ?? 0, turnOf(activity, failed)?.news.at(-1)?.atMs ?? 0);
  return recovery.retryOf !== null || recovery.startMs - failedMs <= retryWaitMs;
}

function blame(activity: Activity, call: Call): Pick<Verdict, 'agent' | 'variant' | 'summary' | 'fix'> {
  const { callee, caller, error } = call;
  if (error?.type === DEPTH_LIMIT) {
    return {
      agent: caller,
      variant: DEPTH_LIMIT,
      summary: `${callerAtStart(caller)} could not call ${callee}, because its depth guard found the chain of delegation too long.`,
      fix: `The chain shows no loop so far. Raise A2ASCOPE_MAX_DEPTH for ${callerName(caller)}, or shorten the chain.`,
    };
  }
  const reasons = [...reasonsOf(activity, call), spanError(modelSpansOf(activity, call).at(-1))];
  const reason = reasons.find((text) => text !== undefined && !NO_REASON.test(text));
  const thrown = call.execution?.exception;
  const rejected = activity.outcomes.get(call)?.errorType === 'TASK_REJECTED';
  const what =
    error && !thrown
      ? `answered ${callerName(caller)} with the error ${error.type}`
      : `${rejected ? 'rejected' : 'failed'} its task for ${callerName(caller)}`;
  const variant = thrown?.type ?? error?.type ?? (rejected ? 'rejected' : 'failed');
  if (reason !== undefined) {
    return {
      ...{ agent: callee, variant },
      summary: `${callee} ${what}: ${quote(reason)}.`,
      fix: thrown
        ? `Mend the ${thrown.type} in ${callee}'s executor; the call has its stack. Catch what is expected, and publish a failed state with the reason.`
        : `Start from ${callee}'s reason. Its callers should check the task's state, since the HTTP status does not show a failure.`,
    };
  }
  if (answerParts(activity, call).some(isHidden)) {
    return {
      ...{ agent: callee, variant },
      summary: `${callee} ${what}; its reason is unknown, because content is not recorded.`,
      fix: `Look for the reason in ${callee}'s own log, or record its content.`,
    };
  }
  return {
    ...{ agent: callee, variant },
    summary: `${callee} ${what}, and no reason was recorded.`,
    fix: `Have ${callee} put a short, safe reason in the failed status's message, so that its callers can tell what to do.`,
  };
}
