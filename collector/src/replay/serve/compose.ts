/** Replies that were not recorded in the form that is asked for, written from what is known to have come of the call. */

import { hash } from 'node:crypto';
import { isSettled, type TaskState } from '#sdk/wire/model';
import { protoStateName } from '#sdk/wire/payload';
import type { A2ARequest } from '#sdk/wire/request';
import type { Part, Step } from '../../api/schemas/conversations.js';

export interface Ids {
  taskId: string;
  contextId: string;
}

/** The HTTP status of each A2A error over REST, by its JSON-RPC code. Any other is 400. */
const REST_STATUSES: Record<number, number> = { '-32001': 404, '-32006': 500, '-32603': 500, '-32601': 404 };

export const stateAfter = (news: Step[]): TaskState | undefined =>
  news.findLast(({ kind, state }) => kind === 'state' && state)?.state ?? undefined;

/** A status is two steps of one time. Its message comes before a state that settles the task, and after any other. */
function partnerOf(news: Step[], index: number): Step | undefined {
  const isStatus = (state: number, message: number): boolean =>
    news[state]?.kind === 'state' &&
    news[message]?.kind === 'message' &&
    news[state].at === news[message].at &&
    isSettled(news[state].state) === message < state;
  return news[[index - 1, index + 1].find((other) => isStatus(index, other) || isStatus(other, index)) ?? -1];
}

export class Composer {
  readonly #ids: Ids;
  readonly #isRpc: boolean;
  /** 0.3 over JSON-RPC tells objects apart by `kind`. The others wrap them. */
  readonly #hasKinds: boolean;
  readonly #isOldRest: boolean;

  constructor({ dialect, binding }: Pick<A2ARequest, 'dialect' | 'binding'>, { taskId, contextId }: Ids) {
    this.#ids = { taskId, contextId };
    this.#isRpc = binding === 'JSONRPC';
    this.#hasKinds = dialect !== '1.0' && this.#isRpc;
    this.#isOldRest = dialect !== '1.0' && !this.#isRpc;
  }

  /** The task as it stands after `news`, as a poll gives it. */
  task(news: Step[], state = stateAfter(news) ?? 'submitted'): object {
    const last = news.findLastIndex((step) => step.kind === 'state');
    return this.#kinded('task', {
      ...{ id: this.#ids.taskId, contextId: this.#ids.contextId },
      status: this.#status(state, news[last]?.state === state ? partnerOf(news, last) : undefined),
      artifacts: news.filter(({ kind }) => kind === 'artifact').map((step) => this.#artifact(step)),
    });
  }

  /** What a send gives: its task or, where it began none, its message. */
  result(news: Step[], state?: TaskState): object {
    const reply = stateAfter(news) ? undefined : news.find(({ parts }) => parts.length > 0);
    return reply ? this.#wrapped('message', this.#message(reply)) : this.#wrapped('task', this.task(news, state));
  }

  /** A stream of `news`, which follows `earlier` turns. */
  events(earlier: Step[], news: Step[]): object[] {
    if (!stateAfter(news)) return news.some(({ parts }) => parts.length > 0) ? [this.result(news)] : [];
    let state: TaskState = 'submitted';
    const updates = news.flatMap((step, index) => {
      if (step.kind === 'artifact') {
        const update = { ...this.#ids, artifact: this.#artifact(step), lastChunk: true };
        return this.#wrapped('artifactUpdate', this.#kinded('artifact-update', update));
      }
      if (step.kind === 'reply' || step.state === 'submitted') return [];
      if (step.kind === 'message' && partnerOf(news, index)) return [];
      state = step.state ?? state;
      const status = this.#status(state, step.kind === 'message' ? step : partnerOf(news, index));
      const final = this.#hasKinds || this.#isOldRest ? isSettled(state) : undefined;
      return this.#wrapped('statusUpdate', this.#kinded('status-update', { ...this.#ids, status, final }));
    });
    return [this.#wrapped('task', this.task(earlier, 'submitted')), ...updates];
  }

  /** The body, without a JSON-RPC envelope. */
  error(code: number, message: string, reason?: string): { httpStatus: number; body: object } {
    const details = reason && [
      { '@type': 'type.googleapis.com/google.rpc.ErrorInfo', reason, domain: 'a2a-protocol.org' },
    ];
    if (this.#isRpc) return { httpStatus: 200, body: { error: { code, message, data: details } } };
    const httpStatus = REST_STATUSES[code] ?? 400;
    return {
      httpStatus,
      body: this.#isOldRest ? { code, message } : { error: { code: httpStatus, message, details } },
    };
  }

  #status(state: TaskState, words: Step | undefined): object {
    const proto = protoStateName(state).replace('CANCELED', this.#isOldRest ? 'CANCELLED' : 'CANCELED');
    const message = words && this.#message(words, this.#ids.taskId);
    return { state: this.#hasKinds ? state : proto, message, timestamp: new Date().toISOString() };
  }

  #message({ id, parts }: Step, taskId?: string): object {
    return this.#kinded('message', {
      ...{ messageId: this.#idOf(id), taskId, contextId: this.#ids.contextId },
      role: this.#hasKinds ? 'agent' : 'ROLE_AGENT',
      [this.#isOldRest ? 'content' : 'parts']: parts.map((part) => this.#part(part)),
    });
  }

  #artifact({ id, name, parts }: Step): object {
    return { artifactId: this.#idOf(id), name: name ?? undefined, parts: parts.map((part) => this.#part(part)) };
  }

  #part(part: Part): object {
    if (part.kind === 'text') return this.#kinded('text', { text: part.text });
    if (part.kind === 'data') return this.#kinded('data', { data: this.#isOldRest ? { data: part.data } : part.data });
    const { name, mediaType, url } = part;
    if (this.#hasKinds)
      return { kind: 'file', file: { name, mimeType: mediaType, ...(url ? { uri: url } : { bytes: '' }) } };
    if (this.#isOldRest)
      return { file: { mimeType: mediaType, ...(url ? { fileWithUri: url } : { fileWithBytes: '' }) } };
    return { filename: name, mediaType, ...(url ? { url } : { raw: '' }) };
  }

  /** The same at each poll. */
  #idOf(stepId: string): string {
    return hash('sha256', this.#ids.taskId + stepId).slice(0, 32);
  }

  #kinded(kind: string, value: object): object {
    return this.#hasKinds ? { kind, ...value } : value;
  }

  #wrapped(key: string, value: object): object {
    return this.#hasKinds ? value : { [key]: value };
  }
}
