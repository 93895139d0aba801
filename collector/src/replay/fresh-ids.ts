/** Gives each turn ids of its own, and those that the agent has given this replay in place of the recorded ones. */

import { randomUUID } from 'node:crypto';
import { isObject, type JsonObject, objectField, snakeCase } from '#sdk/wire/json';
import { keyOf } from '../model/collections.js';
import { mapJson } from './losses.js';
import type { Turn } from './plan.js';

/** In a body of no known shape: the keys under which an id may come back, and those whose id a caller makes up. */
const ID_KEY = /(^|_)id$|[a-z](Id|ID)$|^(session|thread|conversation)$/;
const OWN_ID_KEY = /^(session|thread|conversation|context|chat|message|request)_?id$/i;

export class FreshIds {
  readonly #ids = new Map<string, string>();

  /** The ids that a reply to a message showed. */
  learn({ recorded: { call } }: Turn, shown: { taskId?: string; contextId?: string }): void {
    if (call?.taskId && shown.taskId) this.#ids.set(keyOf('task', call.callee, call.taskId), shown.taskId);
    if (call?.contextId && shown.contextId)
      this.#ids.set(keyOf('context', call.callee, call.contextId), shown.contextId);
  }

  /** The ids that stand at the same place in the two replies to a root. */
  learnFromReplies(recorded: unknown, fresh: unknown): void {
    if (!isObject(recorded) || !isObject(fresh)) return;
    for (const [key, old] of Object.entries(recorded)) {
      const value = fresh[key];
      if (ID_KEY.test(key) && typeof old === 'string' && typeof value === 'string') this.#ids.set(keyOf(old), value);
      this.learnFromReplies(old, value);
    }
  }

  taskFor({ recorded: { call } }: Turn): string | undefined {
    return this.#ids.get(keyOf('task', call?.callee, call?.taskId));
  }

  apply(turn: Turn): { url: string; body: unknown } {
    return turn.recorded.call ? { url: turn.url, body: this.#inMessage(turn) } : this.#inRoot(turn);
  }

  #inMessage({ body: recorded, task, recorded: { callee } }: Turn): unknown {
    const body = structuredClone(recorded) as JsonObject;
    const params = objectField(body, 'params') ?? body;
    const message = objectField(params, 'message') ?? objectField(params, 'request') ?? {};
    const knownTask = (id: unknown): string | undefined => this.#ids.get(keyOf('task', callee, String(id)));
    const taskId = (id: unknown): string | undefined => (task?.action === 'invent' ? randomUUID() : knownTask(id));
    const contextId = (id: unknown): string => this.#orNew(keyOf('context', callee, String(id)));

    change(message, 'messageId', () => randomUUID());
    change(message, 'taskId', taskId);
    change(message, 'contextId', contextId);
    change(message, 'referenceTaskIds', (ids) => [ids].flat().flatMap((id) => knownTask(id) ?? []));
    // 0.1 keeps both beside the message.
    if (params !== body) change(params, 'id', taskId);
    change(params, 'sessionId', contextId);
    return body;
  }

  #inRoot({ url: recorded, body }: Turn): { url: string; body: unknown } {
    const swap = (value: string, key: string): string =>
      OWN_ID_KEY.test(key) ? this.#orNew(keyOf(value)) : (this.#ids.get(keyOf(value)) ?? value);
    const url = new URL(recorded);
    url.pathname = url.pathname.replace(/[^/]+/g, (segment) => swap(segment, ''));
    for (const [key, value] of [...url.searchParams]) if (ID_KEY.test(key)) url.searchParams.set(key, swap(value, key));
    const isId = (value: unknown, key: string): value is string =>
      ID_KEY.test(key) && typeof value === 'string' && value !== '';
    return { url: url.href, body: mapJson(body, (value, key) => (isId(value, key) ? swap(value, key) : value)) };
  }

  #orNew(key: string): string {
    const id = this.#ids.get(key) ?? randomUUID();
    this.#ids.set(key, id);
    return id;
  }
}

/** A field that is absent or empty stays so. */
function change(holder: JsonObject, name: string, to: (old: unknown) => unknown): void {
  for (const key of new Set([name, snakeCase(name)])) if (holder[key]) holder[key] = to(holder[key]);
}
