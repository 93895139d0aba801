/** What has worked before, and when, across conversations. */

import { isCardFetch, isSend } from '#sdk/wire/model';
import { Attr } from '#sdk/wire/telemetry';
import { type Call, callAttribute } from '../../../model/calls.js';
import { keyOf, unique, withInOrder } from '../../../model/collections.js';
import type { Activity } from '../../../model/conversation.js';
import { firstSide } from '../../../model/pairing.js';
import { type Target, targetOf } from '../../cards/addresses.js';
import { makeRoom } from '../../cards/bounds.js';
import { cardFetches } from '../../cards/fetches.js';
import { hasFailed } from '../../failures.js';
import type { Memory, Recall, Shelf } from '../../memory.js';

/** An address at which an agent has answered. */
interface Answers {
  firstMs: number;
  /** The dialects that it has accepted. */
  dialects: string[];
  /** When it first answered each caller. An unobserved one is null. */
  callers: [caller: string | null, firstMs: number][];
}

type Stretch = [fromMs: number, toMs: number];

const ANSWERS: Shelf<Answers> = { name: 'answers' };
/** When each caller succeeded at each job. Only the longest gaps are kept, since those are the outages. */
const SUCCESSES: Shelf<Stretch[]> = { name: 'successes' };

const MAX_CALLERS = 64;
const MAX_STRETCHES = 16;

export function learnContacts(activity: Activity, memory: Memory): void {
  for (const call of activity.calls) {
    const target = targetOf(call);
    if (target && wasAnswered(activity, call)) learnAnswer(call, target, memory);
    const isUnderWay = call.endMs !== null || call.execution !== undefined || call.httpStatus !== null;
    if (!isUnderWay || !gotThrough(activity, call)) continue;
    for (const job of jobsDoneBy(call)) {
      const known = memory.get(SUCCESSES, job) ?? [];
      if (known.some((stretch) => stretch[0] <= call.startMs && call.startMs <= stretch[1])) continue;
      makeRoom(memory, SUCCESSES, job, (stretches) => stretches.at(-1)?.[1] ?? 0);
      memory.set(SUCCESSES, job, withMoment(known, call.startMs));
    }
  }
}

/** What a call was for. Another call that does the same job makes up for its failure. */
export function jobOf(call: Call): string {
  const { caller, callee, method } = call;
  if (method === 'GetAgentCard') return keyOf(caller, 'card', targetOf(call)?.host ?? callee);
  // A server that refuses a request before reading it cannot tell the method.
  if (isSend(method) || method === 'Unknown') return sendJob(call);
  return keyOf(caller, method === 'SubscribeToTask' ? 'GetTask' : method, callee);
}

export function sendJob({ caller, callee }: Call): string {
  return keyOf(caller, 'send', callee);
}

/** A caller that gets through to a host has no need of its card. */
export function jobsDoneBy(call: Call): string[] {
  if (call.method === 'PushNotification') return [];
  return unique([jobOf(call), keyOf(call.caller, 'card', targetOf(call)?.host ?? call.callee)]);
}

/** So far, for a call that is still open. */
export function gotThrough(activity: Activity, call: Call): boolean {
  if (hasFailed(activity, call) || isRedirect(call)) return false;
  return !isCardFetch(call.method) || call.httpStatus === 304 || !lacksCard(activity, call);
}

export function isRedirect({ httpStatus }: Call): boolean {
  return httpStatus !== null && httpStatus >= 300 && httpStatus < 400 && httpStatus !== 304;
}

/** Whether a fetch is known to have brought no card, or one with no address in it. */
export function lacksCard(activity: Activity, call: Call): boolean {
  const fetched = cardFetches(activity).get(call);
  if (fetched) return fetched.card.endpoints.length === 0 && call.method === 'GetAgentCard';
  return callAttribute(call, Attr.responseBody) !== null || firstSide(call).attributes[Attr.responseBytes] === 0;
}

/** When `job` was next done, in any conversation. */
export function nextSuccessMs(memory: Recall, job: string, afterMs: number): number | undefined {
  const stretch = memory.get(SUCCESSES, job)?.find(([, toMs]) => toMs > afterMs);
  return stretch && Math.max(stretch[0], afterMs);
}

export function answersAt(memory: Recall, { host, path }: Pick<Target, 'host' | 'path'>): Answers | undefined {
  return memory.get(ANSWERS, answersKey(host, path));
}

/** Whether an agent has ever answered on any path of this host. */
export function hostHasAnswered(memory: Recall, host: string): boolean {
  return answersAt(memory, { host, path: null }) !== undefined;
}

/** 0.3 puts `/v1` before its REST operations, and the card may or may not include it. */
function answersKey(host: string, path: string | null): string {
  return keyOf(host, path?.replace(/\/v1$/, ''));
}

/** A refusal for want of credentials or quota shows that the address is right, too. */
function wasAnswered(activity: Activity, call: Call): boolean {
  if (call.method === 'PushNotification' || isRedirect(call)) return false;
  if (call.method === 'GetAgentCard') return cardFetches(activity).has(call);
  if (call.execution || call.error?.layer === 'rpc' || [401, 403, 429].includes(call.httpStatus ?? 0)) return true;
  return !call.error && (call.endMs !== null || call.httpStatus !== null);
}

function learnAnswer(call: Call, { host, path }: Target, memory: Memory): void {
  const dialect = call.error || isCardFetch(call.method) ? null : callAttribute(call, Attr.protocolVersion);
  // A card says nothing of whether operations are served beside it.
  for (const key of unique([answersKey(host, null), call.method === 'GetAgentCard' ? null : answersKey(host, path)])) {
    const known = memory.get(ANSWERS, key) ?? { firstMs: call.startMs, dialects: [], callers: [] };
    const sinceMs = known.callers.find((answered) => answered[0] === call.caller)?.[1] ?? Number.POSITIVE_INFINITY;
    if (sinceMs <= call.startMs && (dialect === null || known.dialects.includes(dialect))) continue;
    makeRoom(memory, ANSWERS, key, ({ firstMs }) => firstMs);
    memory.set(ANSWERS, key, {
      firstMs: Math.min(known.firstMs, call.startMs),
      dialects: unique([...known.dialects, dialect]).slice(0, 4),
      callers: [...new Map(known.callers).set(call.caller, Math.min(sinceMs, call.startMs))].slice(-MAX_CALLERS),
    });
  }
}

function withMoment(known: readonly Stretch[], atMs: number): Stretch[] {
  const stretches = withInOrder(known, [atMs, atMs]);
  if (stretches.length <= MAX_STRETCHES) return stretches;
  const gapAfter = (index: number): number => (stretches[index + 1] as Stretch)[0] - (stretches[index] as Stretch)[1];
  let at = 0;
  for (let index = 1; index < stretches.length - 1; index++) if (gapAfter(index) < gapAfter(at)) at = index;
  return stretches.toSpliced(at, 2, [(stretches[at] as Stretch)[0], (stretches[at + 1] as Stretch)[1]]);
}
