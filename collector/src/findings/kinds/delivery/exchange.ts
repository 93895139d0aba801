/** What the rules about delivery ask of a call: who ended it, what its wire showed, and what came after it. */

import { type HeaderMap, header } from '#sdk/wire/http';
import { isObject, parseJson } from '#sdk/wire/json';
import { type Item, isStreaming, type TaskState } from '#sdk/wire/model';
import { decodeItem, decodeState } from '#sdk/wire/payload';
import { Attr } from '#sdk/wire/telemetry';
import type { Call } from '../../../model/calls.js';
import { groupBy, keyOf } from '../../../model/collections.js';
import type { Activity } from '../../../model/conversation.js';
import { type Chunk, lastActivityMs, type Observation, textAttribute } from '../../../model/observations.js';
import { isPlumbing } from '../../../model/stock/a2a-python.js';
import type { Turn } from '../../../model/tasks.js';
import { perActivity, requestText } from '../../failures.js';
import type { Scene } from '../../rule.js';
import { exchangeAround } from '../tasks/spans.js';

export function isStream({ method }: Call): boolean {
  return isStreaming(method);
}

export function headersOf(side: Observation | undefined, attribute: string): HeaderMap | undefined {
  const headers = parseJson(textAttribute(side, attribute) ?? '');
  return isObject(headers) ? (headers as HeaderMap) : undefined;
}

export function compressionOf(side: Observation | undefined): string | undefined {
  const encoding = header(headersOf(side, Attr.responseHeaders), 'content-encoding');
  return encoding && /^(gzip|br|deflate|zstd|compress)$/i.test(encoding) ? encoding : undefined;
}

export function itemOf(chunk: Chunk | undefined): Item | undefined {
  return chunk && decodeItem(parseJson(chunk.body));
}

/** The last state that one side saw. A call's own state may be one that only its server wrote. */
export function stateAt(side: Observation | undefined): TaskState | null {
  const state = textAttribute(side, Attr.lastState) ?? textAttribute(side, Attr.taskState);
  return state === undefined ? null : decodeState(state);
}

export function closerOf(side: Observation | undefined): string | undefined {
  return textAttribute(side, Attr.closedBy);
}

/** Such as `TimeoutError`, `UND_ERR_BODY_TIMEOUT`, httpx's `ReadTimeout` and gRPC's `DEADLINE_EXCEEDED`. */
export function timedOut({ error }: Call): boolean {
  return error?.layer === 'connection' && /timeout|DEADLINE_EXCEEDED/i.test(error.type);
}

/** 524 is Cloudflare's. */
export function gatewayTimedOut({ httpStatus, client }: Call): boolean {
  return client !== undefined && (httpStatus === 504 || httpStatus === 524);
}

/** The caller's own view decides: to a server, a proxy that gives up looks like a caller that does. */
export function callerHungUp(call: Call): boolean {
  const aborted = /^(AbortError|ABORT_ERR|UND_ERR_ABORTED|CANCELLED|CancelledError)$/.test(call.error?.type ?? '');
  return closerOf(call.client ?? call.server) === 'caller' || timedOut(call) || (aborted && !!call.client);
}

/** By deadlock breaking or the depth guard. */
export function endedByA2ascope({ error }: Call): boolean {
  return error?.type === 'DEADLOCK_BROKEN' || error?.type === 'DEPTH_LIMIT';
}

export function tookMs({ startMs, endMs }: Pick<Call, 'startMs' | 'endMs'>): number {
  return (endMs ?? startMs) - startMs;
}

/** Whether something lasted a waiting period: until it ended or, while `elapsedMs` is null, until now. */
export function lasted(scene: Scene, call: Call, elapsedMs: number | null, waitMs: number): boolean {
  return elapsedMs === null ? scene.waited(call, waitMs) : elapsedMs >= Math.min(waitMs, scene.stallAfterMs);
}

/** Whether `waitMs` has passed since `call` ended. An executor that works on is news without end, and shows it too. */
export function endedAgo(scene: Scene, call: Call, waitMs: number): boolean {
  const { server, execution } = call;
  const outlivedMs = server && execution ? lastActivityMs(execution) - server.startMs - tookMs(call) : 0;
  return (call.endMs !== null && lasted(scene, call, outlivedMs, waitMs)) || scene.waited(call, waitMs);
}

const turnsByMember = perActivity(
  ({ tasks }) =>
    new Map(
      tasks.flatMap((task) =>
        task.turns.flatMap((turn) => [turn.call, ...turn.followUps].map((call) => [call, turn] as const)),
      ),
    ),
);

/** The turn that `call` began, or followed up. */
export function turnAround(activity: Activity, call: Call): Turn | undefined {
  return turnsByMember(activity).get(call);
}

const callIds = perActivity(({ calls }) => new Set(calls.map((call) => call.id)));

/** The calls about `call`'s task that began after it. A sweep over many tasks lies in another conversation. */
export function laterCalls(scene: Scene, call: Call): Call[] {
  const { activity } = scene;
  const own = turnAround(activity, call)?.followUps.filter((other) => other.startMs > call.startMs) ?? [];
  const others = call.taskId ? scene.callsAboutTask(call.taskId) : [];
  const isElsewhere = (other: Call): boolean =>
    !callIds(activity).has(other.id) &&
    other.requestTaskId !== null &&
    (other.callee === call.callee || other.method === 'PushNotification');
  return [...own, ...others.filter(isElsewhere)];
}

const sendsByRequest = perActivity((activity) => {
  const sends = activity.calls.filter((call) => call.messageId !== null);
  const key = (call: Call): string => keyOf(call.caller, call.callee, requestText(call) || (call.messageId as string));
  const groups = groupBy(sends, key).values();
  return new Map([...groups].flatMap((group) => group.map((call) => [call, group] as const)));
});

/** Later sends of the same request to the same agent: by text or, where there is none to read, by message id. */
export function resendsOf(activity: Activity, call: Call): Call[] {
  const same = sendsByRequest(activity).get(call) ?? [];
  return same.filter((other) => other.startMs > call.startMs && other.startMs >= (call.endMs ?? Infinity) - 1);
}

const spansByExchange = perActivity((activity) => {
  const placed = activity.traces.flatMap((trace) =>
    trace.observations
      .filter((span) => span.role === 'work' || (span.role === 'other' && !isPlumbing(span)))
      .map((span) => ({ span, exchange: exchangeAround(activity, trace, span) })),
  );
  return groupBy(placed, ({ exchange }) => exchange);
});

/** The ordinary requests, and the host's own spans, that the callee began while serving `call`. */
export function spansUnder(activity: Activity, call: Call): Observation[] {
  return (spansByExchange(activity).get(call) ?? []).map(({ span }) => span);
}
