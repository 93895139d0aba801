/** Messages, tasks and stream events of every dialect, as sent or as recorded. */

import {
  asObject,
  asString,
  attempt,
  field,
  isObject,
  type JsonObject,
  listField,
  objectField,
  stringField,
} from './json.js';
import { type Artifact, type Item, type Message, TASK_STATES, type TaskState, type TaskStatus } from './model.js';
import { type DataForm, decodeParts } from './parts.js';

export { parseJson } from './json.js';

const SPELLINGS = new Map(TASK_STATES.flatMap((state) => [state, protoStateName(state)].map((name) => [name, state])));

/** Takes `input-required`, `TASK_STATE_INPUT_REQUIRED` or `6`. */
export function decodeState(value: unknown): TaskState {
  if (typeof value === 'number') return TASK_STATES[value] ?? 'unknown';
  if (typeof value !== 'string') return 'unknown';
  const known = SPELLINGS.get(value);
  if (known) return known;
  const name = value
    .toLowerCase()
    .replace(/^task_state_/, '')
    .replaceAll('_', '-');
  return name === 'cancelled' ? 'canceled' : (TASK_STATES.find((state) => state === name) ?? 'unknown');
}

/** The `TASK_STATE_*` spelling of 1.0. */
export function protoStateName(state: TaskState): string {
  return `TASK_STATE_${state === 'unknown' ? 'UNSPECIFIED' : state.toUpperCase().replaceAll('-', '_')}`;
}

/** A result, a stream item or a push body, with or without its JSON-RPC envelope. */
export function decodeItem(value: unknown): Item | undefined {
  return attempt(() => {
    const payload = (isObject(value) && asObject(value.result)) || value;
    return isObject(payload) ? (decodeBare(payload) ?? decodeWrapped(payload)) : undefined;
  });
}

/** The message in a send's body, with or without its JSON-RPC envelope. */
export function decodeRequestMessage(body: unknown): Message | undefined {
  return attempt(() => {
    const params = objectField(body, 'params') ?? body;
    // 0.3's proto calls the field `request`.
    const message = decodeMessage(field(params, 'message') ?? field(params, 'request'));
    if (!message) return undefined;
    // 0.1 keeps both ids beside the message. Without an envelope or a session, `id` could be anything.
    const sessionId = stringField(params, 'sessionId');
    const isFirstDialect = message.messageId === undefined && (params !== body || sessionId !== undefined);
    if (!isFirstDialect) return message;
    return {
      ...message,
      taskId: message.taskId ?? stringField(params, 'id'),
      contextId: message.contextId ?? sessionId,
    };
  });
}

/** The task and context that an item belongs to, and the state that it shows. */
export function describeItem(item: Item): { taskId?: string; contextId?: string; state?: TaskState } {
  if (item.kind === 'message') return { taskId: item.message.taskId, contextId: item.message.contextId };
  const state = item.kind === 'artifact' ? undefined : item.status.state;
  return { taskId: item.taskId, contextId: item.contextId, state };
}

function decodeWrapped(payload: JsonObject): Item | undefined {
  const inner =
    asObject(payload.task) ??
    asObject(payload.statusUpdate ?? payload.status_update) ??
    asObject(payload.artifactUpdate ?? payload.artifact_update) ??
    asObject(payload.message) ??
    asObject(payload.msg);
  return inner && decodeBare(inner);
}

/** Goes by shape, since only one dialect has a `kind`. Fields are named in place, which V8 reads far faster. */
function decodeBare(value: JsonObject): Item | undefined {
  const taskId = asString(value.taskId ?? value.task_id) ?? asString(value.id);
  const contextId = asString(value.contextId ?? value.context_id) ?? asString(value.sessionId ?? value.session_id);

  if (taskId !== undefined && isObject(value.artifact)) {
    // 0.1 keeps the two flags inside the artifact.
    const inner = value.artifact;
    const append = (value.append ?? inner.append) === true;
    const lastChunk = (value.lastChunk ?? value.last_chunk ?? inner.lastChunk ?? inner.last_chunk) === true;
    return {
      kind: 'artifact',
      taskId,
      contextId,
      artifact: decodeArtifact(inner, 0, 'maybe-wrapped'),
      append,
      lastChunk,
    };
  }
  if (taskId !== undefined && isObject(value.status)) {
    const status = decodeStatus(value.status);
    const isEvent = value.kind !== 'task' && (asString(value.id) === undefined || value.final !== undefined);
    if (isEvent) return { kind: 'status', taskId, contextId, status, final: value.final === true };
    const history = listField(value, 'history');
    const hasPlainData = [value.status.message, ...history].some((message) => Array.isArray(field(message, 'parts')));
    return {
      kind: 'task',
      taskId: asString(value.id) ?? taskId,
      contextId,
      status,
      artifacts: listField(value, 'artifacts')
        .filter(isObject)
        .map((artifact, index) => decodeArtifact(artifact, index, hasPlainData ? 'plain' : 'maybe-wrapped')),
      history: history.map(decodeMessage).filter((message) => message !== undefined),
    };
  }
  const message = decodeMessage(value);
  return message && { kind: 'message', message };
}

function decodeStatus(status: JsonObject): TaskStatus {
  return {
    state: decodeState(status.state),
    // 0.3's proto calls the field `update`.
    message: decodeMessage(status.message ?? status.update),
    timestamp: asString(status.timestamp),
  };
}

function decodeArtifact(artifact: JsonObject, position: number, form: DataForm): Artifact {
  // 0.1 numbers its artifacts.
  const index = typeof artifact.index === 'number' ? artifact.index : position;
  return {
    artifactId: asString(artifact.artifactId ?? artifact.artifact_id) ?? String(index),
    name: asString(artifact.name),
    parts: Array.isArray(artifact.parts) ? decodeParts(artifact.parts, form) : [],
  };
}

function decodeMessage(value: unknown): Message | undefined {
  if (!isObject(value)) return undefined;
  const messageId = asString(value.messageId ?? value.message_id);
  // `role` with `content` alone is a chat model's message. Protobuf's JSON leaves out an empty list of parts.
  const isMessage = Array.isArray(value.parts)
    ? messageId !== undefined || value.role !== undefined
    : messageId !== undefined && (value.role !== undefined || Array.isArray(value.content));
  if (!isMessage) return undefined;
  return {
    messageId,
    role: value.role === 'agent' || value.role === 'ROLE_AGENT' || value.role === 2 ? 'agent' : 'user',
    parts: Array.isArray(value.parts)
      ? decodeParts(value.parts, 'plain')
      : decodeParts(listField(value, 'content'), 'maybe-wrapped'),
    taskId: asString(value.taskId ?? value.task_id),
    contextId: asString(value.contextId ?? value.context_id),
    referenceTaskIds: listField(value, 'referenceTaskIds').filter((id) => typeof id === 'string'),
  };
}
