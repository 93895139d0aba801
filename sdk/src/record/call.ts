import type { Card } from '../wire/card.js';
import type { HeaderMap } from '../wire/http.js';
import {
  type Binding,
  type CallError,
  type Dialect,
  type Item,
  isCardFetch,
  isFailure,
  isSend,
  isSettled,
  type Method,
  type TaskState,
} from '../wire/model.js';
import { decodeItem, describeItem, protoStateName } from '../wire/payload.js';
import type { Reply } from '../wire/reply.js';
import type { RequestParams } from '../wire/request.js';
import { Attr } from '../wire/telemetry.js';
import { type Placement, Recording } from './recording.js';
import { countDropped, countUndecoded, finish, track } from './reporter.js';
import { settings } from './settings.js';

export interface CallRequest extends RequestParams {
  method: Method;
  binding: Binding;
  dialect?: Dialect;
  wireMethod?: string;
  /** Parsed JSON, or the text of a body that is not JSON. */
  body?: unknown;
  sizeBytes?: number;
}

export interface CallEnd {
  error?: CallError;
  closedBy?: 'caller' | 'callee';
  time?: number;
}

const MAX_ID_CHARS = 512;
const MAX_REFERENCES = 64;
const MAX_HEADER_CHARS = 2048;

/** Ids come from the peer, who may send any length. */
export function boundedId(id: unknown): string | undefined {
  return typeof id === 'string' && id !== '' ? id.slice(0, MAX_ID_CHARS) : undefined;
}

/** One side of one A2A operation, whatever carried it. Nothing is reported until `open`. */
export class Call {
  readonly recording: Recording;
  readonly method: Method;
  /** The callee has said its last word, so whoever hangs up now cuts nothing short. */
  answered = false;
  /** Told the task's id when a reply first shows it. */
  onTask?: (taskId: string) => void;
  onCard?: (card: Card) => void;

  readonly #states = new Set<TaskState>();
  #lastState?: TaskState;
  #lastArtifactId?: string;
  #error?: CallError;

  constructor(side: 'client' | 'server', request: CallRequest, placement: Placement, startTime?: number) {
    const { method, message, body } = request;
    const references = message?.referenceTaskIds.slice(0, MAX_REFERENCES).flatMap((id) => boundedId(id) ?? []);
    this.method = method;
    this.recording = new Recording('call', side, method, placement, startTime);
    this.recording
      .put(Attr.method, method)
      .put(Attr.wireMethod, request.wireMethod)
      .put(Attr.protocolVersion, request.dialect)
      .put(Attr.binding, request.binding)
      .put(Attr.tenant, boundedId(request.tenant))
      .put(Attr.messageId, boundedId(message?.messageId))
      .put(Attr.referenceTaskIds, references?.length ? references : undefined)
      .put(Attr.returnImmediately, request.returnImmediately)
      .put(Attr.requestTaskId, boundedId(request.taskId))
      .put(Attr.taskId, boundedId(request.taskId))
      .put(Attr.contextId, boundedId(request.contextId))
      .put(Attr.requestBody, body === undefined ? undefined : settings().filter.payload(body))
      .put(Attr.requestBytes, request.sizeBytes);
    const pushed = method === 'PushNotification' ? decodeItem(body) : undefined;
    if (pushed) this.#noteItem(pushed);
    if (message) this.recording.messages[side === 'client' ? 'sent' : 'received']++;
  }

  open(): void {
    track(this.recording);
  }

  describeHttp(method: string, url: string, headers: HeaderMap): void {
    this.recording.describeTarget(url);
    this.recording.put(Attr.httpMethod, method).put(Attr.url, settings().filter.redactor.url(url));
    this.describeHeaders(headers);
  }

  describeHeaders(headers: HeaderMap): void {
    this.recording.put(Attr.requestHeaders, renderHeaders(headers));
  }

  responded(status: number, headers: HeaderMap): void {
    this.recording.put(Attr.httpStatus, status).put(Attr.responseHeaders, renderHeaders(headers));
  }

  /** The whole reply of a call that is not a stream. */
  reply(reply: Reply): void {
    const { filter } = settings();
    const render = isCardFetch(this.method) ? filter.card : filter.payload;
    // What a webhook answers is not A2A, and other bodies are never captured.
    if (reply.body !== undefined && this.method !== 'PushNotification') {
      this.recording.put(Attr.responseBody, render(reply.body));
    }
    if (reply.card) {
      this.recording.describeCallee(reply.card);
      this.onCard?.(reply.card);
    }
    this.#note(reply);
    this.answered = true;
  }

  chunk(reply: Reply): void {
    const isNews = reply.error !== undefined || (reply.item !== undefined && reply.item.kind !== 'artifact');
    if (!this.recording.addChunk(() => settings().filter.payload(reply.body), isNews)) countDropped();
    this.#note(reply);
  }

  end({ error, closedBy, time }: CallEnd = {}): void {
    if (this.recording.ended) return;
    const failure = this.#error ?? (this.answered ? undefined : error);
    const state = this.#lastState;
    const taskFailed = isFailure(state) && this.method !== 'PushNotification';
    this.recording.outlived = isSend(this.method) && state !== undefined && !isSettled(state);
    this.recording
      .put(Attr.taskState, state && this.#states.size === 1 ? protoStateName(state) : undefined)
      .put(Attr.closedBy, this.answered ? undefined : closedBy)
      .put(Attr.errorType, failure?.type ?? (taskFailed ? `TASK_${state?.toUpperCase()}` : undefined))
      .put(Attr.errorLayer, failure?.layer)
      .put(Attr.errorMessage, failure && settings().filter.errorText(failure.message))
      .put(Attr.errorCode, failure?.code);
    finish(this.recording, time);
  }

  #note({ item, error, undecodable }: Reply): void {
    if (undecodable) countUndecoded(this.recording.side);
    this.#error ??= error;
    if (item) this.#noteItem(item);
    // The first snapshot of a continued task may still show the state that the last turn left.
    const isSnapshotOfPause = item?.kind === 'task' && this.#lastState?.endsWith('-required');
    const isFinal = item?.kind === 'message' || (item?.kind === 'status' && item.final);
    if (error || isFinal) this.answered = true;
    else if (item && item.kind !== 'artifact') this.answered = isSettled(this.#lastState) && !isSnapshotOfPause;
  }

  #noteItem(item: Item): void {
    const { taskId, contextId, state } = describeItem(item);
    if (taskId && taskId !== this.recording.attributes[Attr.taskId]) this.onTask?.(taskId);
    if (state) {
      this.#states.add(state);
      this.#lastState = state;
    }
    this.recording
      .put(Attr.taskId, boundedId(taskId))
      .put(Attr.contextId, boundedId(contextId))
      .put(Attr.lastState, state);
    // Polls and pushes repeat what has been counted, or will be.
    if (!isSend(this.method)) return;
    this.recording.messages[this.recording.side === 'client' ? 'received' : 'sent'] += this.#countMessages(item);
  }

  #countMessages(item: Item): number {
    if (item.kind === 'message') return 1;
    if (item.kind !== 'artifact')
      return (item.status.message ? 1 : 0) + (item.kind === 'task' ? item.artifacts.length : 0);
    const isNew = item.artifact.artifactId !== this.#lastArtifactId;
    this.#lastArtifactId = item.artifact.artifactId;
    return isNew ? 1 : 0;
  }
}

function renderHeaders(headers: HeaderMap): string {
  const redacted = settings().filter.redactor.headers(headers);
  const text = JSON.stringify(redacted);
  if (text.length <= MAX_HEADER_CHARS) return text;
  return JSON.stringify(redacted, (_, value) => (typeof value === 'string' ? value.slice(0, MAX_HEADER_CHARS) : value));
}
