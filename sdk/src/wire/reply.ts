/** What a callee answered: a whole body, or one event of a stream. */

import { type Card, decodeCard } from './card.js';
import { decodeErrorBody, findErrorInfoReason, isA2AReason } from './errors.js';
import { type HeaderMap, hasA2AHeader } from './http.js';
import { attempt, field, isObject, listField, objectField, parseJson, stringField } from './json.js';
import { type CallError, type Item, isCardFetch, type Method } from './model.js';
import { decodeItem } from './payload.js';
import type { SseEvent } from './sse.js';

export interface Reply {
  /** The parsed JSON; the text itself when it is not JSON; undefined when it is empty. */
  body: unknown;
  item?: Item;
  card?: Card;
  /** Messages are as the callee wrote them: redact and bound them before recording. */
  error?: CallError;
  /** Success was claimed, but the body is not what the operation returns. */
  undecodable?: true;
}

const RETURNS_ITEM: Method[] = ['SendMessage', 'SendStreamingMessage', 'GetTask', 'CancelTask', 'SubscribeToTask'];

/** A reply that is not an event stream. Streaming methods get these too, when they fail early. */
export function decodeReply(method: Method, status: number, text: string): Reply {
  const body = readBody(text);
  // A webhook's reply is not A2A, so only its status counts.
  const error = method === 'PushNotification' ? undefined : decodeErrorBody(body);
  if (error) return { body, error };
  if (status >= 400) {
    return { body, error: { layer: 'http', type: String(status), message: describeFailure(body) ?? `HTTP ${status}` } };
  }
  // A redirect, or a card that has not changed.
  if (status >= 300) return { body };
  if (isCardFetch(method)) {
    const card = decodeCard(body);
    return card ? { body, card } : { body, undecodable: true };
  }
  return RETURNS_ITEM.includes(method) ? readItem(body, false) : { body };
}

export function decodeStreamEvent(event: SseEvent): Reply {
  const body = readBody(event.data);
  const error = decodeErrorBody(body);
  return error ? { body, error } : readItem(body, event.type === 'error');
}

/** Settles an `ambiguous` request, given the reply's headers and its parsed body or first event. */
export function replyConfirmsA2A(method: Method, headers: HeaderMap, body: unknown): boolean {
  return (
    attempt(() => {
      if (hasA2AHeader(headers) || findErrorInfoReason(field(body, 'error'))) return true;
      // Other protocols use A2A's error codes for their own ends.
      if (method === 'Unknown') return false;
      const error = decodeErrorBody(body);
      if (error) return method !== 'ListTasks' && isA2AReason(error.type);
      if (isCardFetch(method)) return decodeCard(body) !== undefined;
      const result = field(body, 'result') ?? body;
      const listed = Array.isArray(result) ? result : listField(result, 'tasks');
      return isUnmistakableItem(method === 'ListTasks' ? listed[0] : result);
    }) ?? false
  );
}

/** `decodeItem` is lenient: to it, any object with an `id` and a `status` object is a task. This asks for more. */
export function isUnmistakableItem(value: unknown): boolean {
  const item = decodeItem(value);
  if (!item) return false;
  if (item.kind === 'message') return item.message.messageId !== undefined && item.message.parts.length > 0;
  if (item.kind === 'artifact') return item.contextId !== undefined && item.artifact.parts.length > 0;
  const task = objectField(value, 'task') ?? objectField(value, 'statusUpdate') ?? value;
  const hasProtoState = stringField(field(task, 'status'), 'state')?.startsWith('TASK_STATE_') === true;
  const hasKind = field(task, 'kind') === 'task' || field(task, 'kind') === 'status-update';
  return item.status.state !== 'unknown' && (hasProtoState || hasKind || stringField(task, 'contextId') !== undefined);
}

function readBody(text: string): unknown {
  const json = parseJson(text);
  return json === undefined && text !== '' ? text : json;
}

function readItem(body: unknown, isErrorEvent: boolean): Reply {
  const item = isErrorEvent ? undefined : decodeItem(body);
  if (item) return { body, item };
  const error = field(body, 'error');
  if (!isErrorEvent && !error) return { body, undecodable: true };
  const code = field(error, 'code');
  const type = typeof code === 'number' ? String(code) : 'Error';
  return { body, error: { layer: 'rpc', type, message: describeFailure(body) ?? '' } };
}

/** The words in an error body of no known form: a framework's JSON, or its HTML page. */
function describeFailure(body: unknown): string | undefined {
  if (isObject(body)) {
    const own = ['message', 'error', 'detail', 'title'].map((name) => stringField(body, name));
    return stringField(body.error, 'message') ?? own.find(Boolean);
  }
  if (typeof body !== 'string') return undefined;
  const page = body.slice(0, 4096);
  const start = page.search(/<(pre|h1)\b/i);
  const shown = start < 0 ? page : (page.slice(start).split(/<br|<\/pre|<\/h1/i, 1)[0] ?? '');
  const words = shown.replace(/<[^<>]*>/g, ' ').replace(/\s+/g, ' ');
  return words.trim() || undefined;
}
