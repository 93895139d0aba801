/** Chooses the take that answers a request, and gives it the ids of this playing. */

import { randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { decodeErrorBody, isA2AReason } from '#sdk/wire/errors';
import { isObject } from '#sdk/wire/json';
import { isSend, isSettled, isStreaming, isTerminal } from '#sdk/wire/model';
import type { A2ARequest } from '#sdk/wire/request';
import type { Step } from '../../api/schemas/conversations.js';
import { textOfParts } from '../../format/parts.js';
import { mapJson } from '../losses.js';
import { Composer, type Ids, stateAfter } from './compose.js';
import { formOf, type SendTake, type Take } from './takes.js';

export interface Reply extends Pick<Take, 'httpStatus' | 'headers' | 'isStream' | 'frames' | 'ending'> {
  /** What was chosen, for whoever watches. */
  note: string;
}

export interface PlayerOptions {
  /** Whether a message that was never recorded is refused, and not given the next take. */
  exact: boolean;
  allowIncomplete: boolean;
}

/** One task, as it is being played. */
interface Playing extends Ids {
  take: SendTake;
  /** The news of its earlier turns. */
  earlier: Step[];
  /** By recorded id. */
  freshIds: Map<string, string>;
  played: Set<Take>;
  isCanceled: boolean;
}

const REMEMBERED_TASKS = 10_000;
const ID_KEY = /^(id|(task|context|session|message)(Id|_id))$/;
/** A shorter id could be any word of an error's message. */
const DISTINCT_ID_LENGTH = 8;
const INTERNAL_ERROR = -32603;

export class Player {
  readonly #takes: SendTake[];
  readonly #options: PlayerOptions;
  readonly #plays = new Map<SendTake, number>();
  readonly #tasks = new LRUCache<string, Playing>({ max: REMEMBERED_TASKS });

  /** Of two takes that fit alike, the earlier in `takes` is played first. */
  constructor(takes: SendTake[], options: PlayerOptions) {
    this.#takes = takes;
    this.#options = options;
  }

  answer(request: A2ARequest, rpcId: unknown): Reply {
    const reply = isSend(request.method) ? this.#send(request) : this.#followUp(request);
    const enveloped = (body: unknown): unknown =>
      request.binding === 'JSONRPC' && isObject(body) && ('result' in body || isObject(body.error))
        ? { ...body, jsonrpc: '2.0', id: rpcId ?? null }
        : body;
    const isRpc = reply.httpStatus < 400;
    return {
      ...reply,
      frames: reply.frames.map((frame) => (isRpc ? { ...frame, body: enveloped(frame.body) } : frame)),
    };
  }

  #send(request: A2ARequest): Reply {
    const said = textOfParts(request.message?.parts ?? []);
    const before = this.#tasks.get(request.taskId ?? '');
    const candidates = before ? [before.take.next ?? []].flat() : this.#takes.filter((take) => !take.isContinuation);
    const same = candidates.filter((take) => take.said === said);
    // In 0.1 the caller names each new task.
    const isStray = request.taskId !== undefined && !before && request.dialect !== '0.1';
    if (isStray && !same.some(({ call }) => call.error)) return notFound(request);
    const [take] = (same.length > 0 || this.#options.exact ? same : candidates).toSorted(
      (a, b) => (this.#plays.get(a) ?? 0) - (this.#plays.get(b) ?? 0),
    );
    if (!take) return refusal(request, -32602, `No recording answers this ${before ? 'continuation' : 'message'}`);
    if (take.losses.length > 0 && !this.#options.allowIncomplete) {
      const why = `The recorded answer is incomplete (${take.losses[0]}). To play it, add --allow-incomplete`;
      return refusal(request, INTERNAL_ERROR, why);
    }
    this.#plays.set(take, (this.#plays.get(take) ?? 0) + 1);

    const playing: Playing = {
      ...{ take, played: new Set(), isCanceled: false },
      taskId: request.taskId ?? randomUUID(),
      contextId: before?.contextId ?? request.contextId ?? randomUUID(),
      earlier: before ? [...before.earlier, ...before.take.news] : [],
      freshIds: before?.freshIds ?? new Map(),
    };
    const { taskId, contextId, messageId } = take.call;
    const pairs = [
      [taskId, playing.taskId],
      [contextId, playing.contextId],
      [messageId, request.message?.messageId],
    ];
    for (const [old, fresh] of pairs) if (old && fresh) playing.freshIds.set(old, fresh);
    if (!isStray) this.#tasks.set(playing.taskId, playing);

    const reply = asRecorded(take, request, playing) ?? composeSend(request, playing);
    const why = take.said === said ? '' : 'no recording has this message, so it is answered as in another: ';
    return { ...reply, note: `${why}${reply.note}, from ${take.conversationId.slice(0, 12)}` };
  }

  #followUp(request: A2ARequest): Reply {
    const { method, taskId = '' } = request;
    if (method.includes('PushNotification')) {
      return refusal(request, -32003, 'A recording sends no pushes', 'PUSH_NOTIFICATION_NOT_SUPPORTED');
    }
    if (method !== 'GetTask' && method !== 'CancelTask' && method !== 'SubscribeToTask') {
      return refusal(request, -32004, `A recording does not answer ${method}`, 'UNSUPPORTED_OPERATION');
    }
    const playing = this.#tasks.get(taskId);
    if (!playing) return notFound(request);
    const { take, earlier, played } = playing;
    const recorded = take.followUps.find((one) => one.call.method === method && !played.has(one));
    if (recorded && !playing.isCanceled) {
      played.add(recorded);
      const reply = asRecorded(recorded, request, playing) ?? (recorded.call.error && failure(recorded, request));
      if (reply) return reply;
    }

    const composer = new Composer(request, playing);
    if (method === 'SubscribeToTask') return composed(request, composer.events(earlier, take.news), take.news);
    const state = playing.isCanceled ? 'canceled' : stateAfter(take.news);
    const hasEnded = isTerminal(state) && (isSettled(take.call.state) || played.size > 0);
    if (method === 'CancelTask' && hasEnded && state !== 'canceled') {
      return refusal(request, -32002, `The task is ${state}`, 'TASK_NOT_CANCELABLE');
    }
    playing.isCanceled ||= method === 'CancelTask';
    const shown = playing.isCanceled ? 'canceled' : state;
    return { ...composed(request, [composer.task([...earlier, ...take.news], shown)]), note: shown ?? 'submitted' };
  }
}

/** The recorded bytes, if they answer a request of this form. An HTTP error answers any. */
function asRecorded(take: Take, request: A2ARequest, { freshIds }: Playing): Reply | undefined {
  const { method, dialect, binding, returnImmediately } = request;
  const { call } = take;
  if (take.form !== formOf(method, dialect, binding, returnImmediately) && call.error?.layer !== 'http')
    return undefined;
  const withFreshIds = (value: unknown, key: string): unknown => {
    if (typeof value !== 'string') return value;
    if (/^message(Id|_id)$/.test(key) && !freshIds.has(value)) freshIds.set(value, randomUUID());
    if (ID_KEY.test(key)) return freshIds.get(value) ?? value;
    const { taskId } = call;
    return taskId && taskId.length >= DISTINCT_ID_LENGTH
      ? value.replaceAll(taskId, () => freshIds.get(taskId) ?? taskId)
      : value;
  };
  const frames = take.frames.map(({ offsetMs, body }) => ({ offsetMs, body: mapJson(body, withFreshIds) }));
  return { ...take, frames, note: noteOf(take) };
}

function noteOf({ call, ending }: Take): string {
  if (ending !== 'end') return ending === 'hang' ? 'left hanging' : 'the connection is cut';
  return call.error?.type ?? call.state ?? 'a message';
}

function composeSend(request: A2ARequest, playing: Playing): Reply {
  const { take, earlier } = playing;
  const { news, ending } = take;
  const composer = new Composer(request, playing);
  const state = stateAfter(news);
  if (take.call.error && (ending === 'end' || !state)) return failure(take, request);
  if (request.method === 'SendStreamingMessage') {
    const reply = composed(request, composer.events(earlier, news), news);
    return ending === 'end' ? reply : { ...reply, ending, note: noteOf(take) };
  }
  if (request.returnImmediately && state) {
    return {
      ...composed(request, [
        composer.result(
          news.filter(({ kind }) => kind === 'state'),
          'submitted',
        ),
      ]),
      note: 'submitted',
    };
  }
  if (ending !== 'end') return failure(take, request);
  const reply = composed(request, [composer.result([...earlier, ...news])], news);
  return reply.ending === 'end' ? reply : { ...reply, frames: [] };
}

/** With `news`, it hangs unless that settles the task. */
function composed({ method, binding }: A2ARequest, results: object[], news: Step[] = []): Reply {
  const isStream = isStreaming(method);
  const state = stateAfter(news);
  const hangs = state !== undefined && !isSettled(state);
  const tookMs = Date.parse(news.at(-1)?.at ?? '') - Date.parse(news[0]?.at ?? '') || 0;
  return {
    ...{ httpStatus: 200, headers: {}, isStream, ending: hangs ? 'hang' : 'end' },
    frames: results.map((result, index) => ({
      offsetMs: (tookMs * (index + 1)) / results.length,
      body: binding === 'JSONRPC' ? { result } : result,
    })),
    note: hangs ? 'left hanging' : (state ?? 'a message'),
  };
}

function failure(take: Take, request: A2ARequest): Reply {
  const { call, frames, ending } = take;
  if (ending !== 'end')
    return { httpStatus: 200, headers: {}, isStream: false, frames: [], ending, note: noteOf(take) };
  const { type = '', message = '' } = call.error ?? {};
  const code = decodeErrorBody(frames.at(-1)?.body)?.code ?? (Number(type) < 0 ? Number(type) : INTERNAL_ERROR);
  return { ...refusal(request, code, message, isA2AReason(type) ? type : undefined), note: type };
}

function notFound(request: A2ARequest): Reply {
  return refusal(request, -32001, `Task not found: ${request.taskId}`, 'TASK_NOT_FOUND');
}

function refusal(request: A2ARequest, code: number, message: string, reason?: string): Reply {
  const { httpStatus, body } = new Composer(request, { taskId: '', contextId: '' }).error(code, message, reason);
  return { httpStatus, headers: {}, isStream: false, frames: [{ offsetMs: 0, body }], ending: 'end', note: message };
}
