/** What rules ask about a failure. */

import { isCardFetch, isSend, type Part } from '#sdk/wire/model';
import { type Call, isCall } from '../model/calls.js';
import { addTo, byStart, firstWhere, groupBy, keyOf, unique } from '../model/collections.js';
import type { Activity } from '../model/conversation.js';
import { requestMessage } from '../model/sightings.js';
import type { Turn } from '../model/tasks.js';

let indexCount = 0;

/** Builds an index of an activity once, however many rules use it. */
export function perActivity<Index extends object>(build: (activity: Activity) => Index): (activity: Activity) => Index {
  const slot = indexCount++;
  return (activity) => {
    activity.indexes[slot] ??= build(activity);
    return activity.indexes[slot] as Index;
  };
}

const childrenByParent = perActivity(({ calls }) => groupBy(calls, (call) => call.parent ?? undefined));
const turnsByCall = perActivity(({ tasks }) => {
  const turns = new Map<Call, Turn>();
  for (const task of tasks) for (const turn of task.turns) turns.set(turn.call, turn);
  return turns;
});
const successesByJob = perActivity((activity) => {
  const successes = new Map<string, Call[]>();
  for (const call of activity.calls) {
    if (hasSucceeded(activity, call)) for (const job of jobsOf(call)) addTo(successes, job, call);
  }
  return successes;
});

/** The calls made while serving `parent`, oldest first. */
export function childrenOf(activity: Activity, parent: Call['parent']): Call[] {
  return (parent && childrenByParent(activity).get(parent)) ?? [];
}

/** The turn of a task that `call` began. */
export function turnOf(activity: Activity, call: Call): Turn | undefined {
  return turnsByCall(activity).get(call);
}

/** At any layer, by its task failing, or by being lost. */
export function hasFailed(activity: Activity, call: Call): boolean {
  return (activity.outcomes.get(call)?.errorType ?? null) !== null;
}

export function hasSucceeded(activity: Activity, call: Call): boolean {
  const outcome = activity.outcomes.get(call);
  return call.endMs !== null && outcome?.errorType === null && outcome.turnState !== 'canceled';
}

/** A later call of the same caller that did what `call` failed to do: at the same agent, or as a substitute. */
export function recoveryOf(activity: Activity, call: Call): Call | undefined {
  // An emitter may note a call's end a moment after its caller has acted on the reply.
  const afterMs = Math.max(call.startMs, (call.endMs ?? Number.POSITIVE_INFINITY) - 1);
  const successes = successesByJob(activity);
  return jobsOf(call)
    .flatMap((job) => firstAfter(successes.get(job) ?? [], afterMs) ?? [])
    .sort(byStart)[0];
}

/** Calls with a key in common can stand in for one another. */
function jobsOf(call: Call): string[] {
  const { caller, callee, method, parent } = call;
  if (!isSend(method)) return [keyOf(caller, callee, isCardFetch(method) ? 'card' : method)];
  return [keyOf(caller, callee, 'send'), ...(parent ? [keyOf(parent.id, requestText(call))] : [])];
}

/** The first of `calls`, which are in time order, that starts after `ms`. */
export function firstAfter(calls: Call[], ms: number): Call | undefined {
  return firstWhere(calls, ({ startMs }) => startMs > ms);
}

/** Whether whoever made `call` is still at work, and so may yet try again. */
export function mayStillRetry(activity: Activity, { parent }: Call): boolean {
  return parent !== null && (isCall(parent) ? activity.outcomes.get(parent)?.unfinished === true : parent.open);
}

/** The calls above `call` that failed in their turn, nearest first. */
export function failedAncestors(activity: Activity, call: Call): Call[] {
  const ancestors: Call[] = [];
  for (let above = call.parent; above && isCall(above) && hasFailed(activity, above); above = above.parent) {
    ancestors.push(above);
  }
  return ancestors;
}

export function textOf(parts: Part[]): string {
  const [first] = parts;
  if (parts.length === 1 && first?.kind === 'text') return first.text;
  return parts
    .map((part) =>
      part.kind === 'text'
        ? part.text
        : part.kind === 'data'
          ? JSON.stringify(part.data)
          : (part.name ?? part.url ?? ''),
    )
    .join('\n');
}

export function requestParts(call: Call): Part[] {
  return requestMessage(call)?.parts ?? [];
}

export function isHidden(part: Part): boolean {
  return part.kind !== 'file' && part.omitted === 'hidden';
}

/** Empty when content was not recorded. */
export function requestText(call: Call): string {
  return textOf(requestParts(call).filter((part) => !isHidden(part)));
}

/** All that was said of why a call failed: the executor's exception, the error, and the failed task's last message. */
export function reasonsOf(activity: Activity, call: Call): string[] {
  const thrown = call.execution?.exception ?? call.server?.exception;
  const news = hasFailed(activity, call) ? (turnOf(activity, call)?.news ?? []) : [];
  const ending = news.findLast((item) => item.kind === 'state');
  // An earlier message is a report of progress, and no reason.
  const said = news.findLast((item) => item.kind === 'message' && item.state === ending?.state);
  const lastWords =
    said?.kind === 'message' && !call.error ? textOf(said.parts.filter((part) => !isHidden(part))) : undefined;
  return unique([thrown && `${thrown.type}: ${thrown.message}`, call.error?.message, lastWords]).filter(
    (text) => text.trim() !== '',
  );
}
