import { isSend, isTerminal, type TaskState } from '#sdk/wire/model';
import { describeItem } from '#sdk/wire/payload';
import { Attr } from '#sdk/wire/telemetry';
import { type Call, callAttribute } from '../../../model/calls.js';
import { keyOf } from '../../../model/collections.js';
import type { Activity } from '../../../model/conversation.js';
import { taskOwner } from '../../../model/joining.js';
import { sourcesOf } from '../../../model/sightings.js';
import { failedAncestors, perActivity, recoveryOf } from '../../failures.js';
import { defineRule, type Verdict } from '../../rule.js';
import { callerAtStart, callerName } from '../../wording.js';
import { mergeRepeats } from './repeats.js';
import { isTaskNotFound } from './task-not-found.js';

const FINISHED = /terminal state|already (been |is )?(completed|finished|cancell?ed|failed)/i;

/** A finished task takes no more messages. Servers refuse them with different codes, so the task's history decides. */
export const messageToFinishedTask = defineRule({
  kind: 'message-to-finished-task',
  thresholds: {},
  judge: ({ activity }) =>
    mergeRepeats(activity.calls.filter(isContinuation).flatMap((send) => judgeSend(activity, send))),
});

export function isRefusedAsFinished(call: Call): boolean {
  return isSend(call.method) && call.requestTaskId !== null && FINISHED.test(call.error?.message ?? '');
}

function isContinuation(call: Call): boolean {
  // The first dialect let a message reopen a task.
  return isSend(call.method) && call.requestTaskId !== null && callAttribute(call, Attr.protocolVersion) !== '0.1';
}

/** When each caller was first told that a task had ended. */
const endingsDelivered = perActivity(({ calls, clock }) => {
  const endings = new Map<string, { state: TaskState; atMs: number; call: Call }>();
  for (const call of calls) {
    const { state } = call;
    if (!state || !isTerminal(state)) continue;
    const isPush = call.method === 'PushNotification';
    const seen = sourcesOf(call, clock).findLast((source) => source.from === 'wire');
    const shownMs = seen?.sightings.find(({ item }) => isTerminal(describeItem(item).state))?.atMs;
    const atMs = shownMs ?? call.endMs ?? Number.POSITIVE_INFINITY;
    const key = keyOf(isPush ? call.callee : call.caller, taskOwner(call), call.taskId);
    if (atMs < (endings.get(key)?.atMs ?? Number.POSITIVE_INFINITY)) endings.set(key, { state, atMs, call });
  }
  return endings;
});

function judgeSend(activity: Activity, send: Call): Verdict[] {
  const { caller, callee, requestTaskId, error } = send;
  const ending = endingsDelivered(activity).get(keyOf(caller, callee, requestTaskId));
  // An emitter may note a reply a moment after its caller has acted on it.
  const wasTold = ending !== undefined && ending.atMs <= send.startMs + 1 && ending.call.startMs < send.startMs;
  if (!wasTold) {
    if (!isRefusedAsFinished(send)) return [];
    return [
      {
        ...{ evidence: [send], variant: 'raced', agent: caller, level: 'note' },
        summary: `${callee} refused a message because task ${requestTaskId} had ended, which ${callerName(caller)} was not seen to be told.`,
        fix: 'On this refusal, send the message again without taskId and with the same contextId.',
      },
    ];
  }
  const isRefused = error !== null && (error.layer === 'rpc' || error.type === '400' || error.type === '409');
  const isUnanswered = error ? !isRefused : send.state === null && send.endMs === null;
  // A repeat of the very message that ended the task may be answered from the store.
  if (isUnanswered || isTaskNotFound(send) || (send.retryOf && !error)) return [];

  const startedAnew = !error && send.taskId !== requestTaskId;
  const isReopened = send.execution !== undefined || (send.state !== null && send.state !== ending.state);
  const result = error
    ? 'it was refused'
    : startedAnew
      ? `${callee} started a new task for it`
      : isReopened
        ? `${callee} reopened the task`
        : `${callee} accepted it, though the reply shows only the task's old state`;
  const forCallee = error
    ? `If ${callee} expects an answer, it should end its turn in input-required.`
    : `${callee} should refuse such a message, or end its turn in input-required when it expects one.`;
  return [
    {
      evidence: [send, ...failedAncestors(activity, send)],
      variant: error ? 'refused' : 'accepted',
      agent: caller,
      level: startedAnew ? 'note' : 'confirmed',
      resolved: error !== null && recoveryOf(activity, send) !== undefined,
      summary: `${callerAtStart(caller)} sent ${callee} a message for task ${requestTaskId} after being told that it was ${ending.state}, and ${result}.`,
      fix: `Have ${callerName(caller)} drop the task id once a task has ended, keep the contextId, and name the old task in referenceTaskIds. ${forCallee}`,
    },
  ];
}
