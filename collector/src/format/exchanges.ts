/** A conversation's calls and roots in one shape, each with what was said in it. */

import { isCardFetch, isFailure, isSend, isSettled } from '#sdk/wire/model';
import type { Call, Conversation, Root, Step, TaskState } from '../api/schemas/conversations.js';
import { groupBy, keyOf } from '../model/collections.js';
import { textOfParts } from './parts.js';
import { tokensOf } from './usage.js';

export interface Exchange {
  id: string;
  /** Undefined for a root. */
  call: Call | undefined;
  parentId: string | null;
  caller: string | null;
  callee: string;
  method: string;
  open: boolean;
  /** Of a send that did not wait, the state that its task came to later. */
  state: TaskState | null;
  states: TaskState[];
  error: Call['error'];
  /** How it stands, in a word or two. */
  outcome: string;
  failed: boolean;
  request: string;
  /** A progress message is one after which the task's state still changed. */
  replies: { name: string | null; text: string; isProgress: boolean }[];
  startMs: number;
  /** Until its task's turn was over, for a send that did not wait. Null while there is no end to measure to. */
  durationMs: number | null;
  /** When the last news of it came. */
  lastMs: number;
  tokens: number | null;
}

/** In the order in which they began. */
export function exchangesOf({ roots, calls, steps }: Pick<Conversation, 'roots' | 'calls' | 'steps'>): Exchange[] {
  const stepsOf = groupBy(steps, (step) => step.callId);
  return [...roots, ...calls]
    .map((item) => toExchange(item, stepsOf.get(item.id) ?? []))
    .sort((a, b) => a.startMs - b.startMs);
}

function toExchange(item: Call | Root, steps: Step[]): Exchange {
  const { id, open, usage } = item;
  const startMs = Date.parse(item.startedAt);
  const states = steps.flatMap(({ kind, state }) => (kind === 'state' && state ? state : []));
  const lastChange = steps.findLastIndex(({ kind }) => kind === 'state');
  const turnEnd = steps[lastChange];
  const turnMs = turnEnd && isSettled(turnEnd.state) ? Date.parse(turnEnd.at) - startMs : null;
  // Times are rounded to the millisecond, and durations are not.
  const durationMs = turnMs !== null && turnMs > (item.durationMs ?? -2) + 1 ? turnMs : item.durationMs;
  return {
    ...{ id, open, durationMs, startMs, states },
    ...('method' in item ? ofCall(item, states.at(-1) ?? item.state) : ofRoot(item)),
    request: textOfParts(steps.find(({ kind }) => kind === 'request')?.parts ?? []),
    replies: steps.flatMap(({ kind, name, parts }, index) =>
      kind === 'request' || parts.length === 0
        ? []
        : { name, text: textOfParts(parts), isProgress: kind === 'message' && index < lastChange },
    ),
    lastMs: Date.parse(steps.at(-1)?.at ?? item.startedAt),
    tokens: usage && usage.modelCalls > usage.uncountedCalls ? tokensOf(usage) : null,
  };
}

function ofCall(call: Call, state: TaskState | null) {
  const { parentId, caller, callee, method, error, open, exception, lost, durationMs } = call;
  const isLost = lost && (state !== null || durationMs === null);
  const cutOff = isSettled(state) ? null : exception ? 'threw' : isLost ? 'lost' : null;
  const failure = error ? nameOf(error) : isSend(method) && isFailure(state) ? state : cutOff;
  const outcome = failure ?? state ?? (open ? 'open' : 'ok');
  return { call, parentId, caller, callee, method, error, state, outcome, failed: failure !== null };
}

function nameOf({ layer, type }: NonNullable<Call['error']>): string {
  return layer === 'http' && /^\d+$/.test(type) ? `HTTP ${type}` : type;
}

function ofRoot({ agent, name, open, httpStatus, durationMs }: Root) {
  const isLost = !open && durationMs === null;
  return {
    ...{ call: undefined, parentId: null, caller: null, callee: agent, method: name, error: null, state: null },
    outcome: open ? 'open' : isLost ? 'lost' : httpStatus ? `HTTP ${httpStatus}` : 'ok',
    failed: isLost || (httpStatus ?? 0) >= 400,
  };
}

/** Without progress messages, unless there is nothing else. Which of those are seen depends on when a caller polls. */
export function resultsOf({ replies }: Exchange): Exchange['replies'] {
  const results = replies.filter(({ isProgress }) => !isProgress);
  return results.length > 0 ? results : replies.slice(-1);
}

export function replyOf(exchange: Exchange): string {
  return resultsOf(exchange)
    .map(({ text }) => text)
    .join('\n');
}

export function isRoutineCardFetch({ method, failed, open }: Exchange): boolean {
  return isCardFetch(method) && !failed && !open;
}

export function isPollOrPush({ method }: Exchange): boolean {
  return method === 'GetTask' || method === 'PushNotification';
}

export interface Branch extends Exchange {
  /** More than one where polls or pushes are folded into the last of them. */
  ids: string[];
  children: Branch[];
}

/** Each exchange beneath the one that was being served when it began. */
export function treeOf(exchanges: Exchange[], { fold = true } = {}): Branch[] {
  const known = new Set(exchanges.map(({ id }) => id));
  const childrenOf = groupBy(exchanges, ({ parentId }) => (parentId && known.has(parentId) ? parentId : null));
  const repeatKey = (one: Exchange): string =>
    fold && isPollOrPush(one) && !childrenOf.has(one.id)
      ? keyOf(one.callee, one.method, one.call?.taskId, one.error?.type)
      : one.id;
  const grow = (parentId: string | null): Branch[] =>
    [...groupBy(childrenOf.get(parentId) ?? [], repeatKey).values()].map((repeats) => {
      const last = repeats.at(-1) as Exchange;
      return { ...last, ids: repeats.map(({ id }) => id), children: grow(last.id) };
    });
  return grow(null);
}

/** Depth first. */
export function flatten(branches: Branch[], depth = 0): { branch: Branch; depth: number }[] {
  return branches.flatMap((branch) => [{ branch, depth }, ...flatten(branch.children, depth + 1)]);
}
