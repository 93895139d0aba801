/** Messages, tasks and stream events of every dialect, as sent or as recorded. */

import { attempt, field, isObject, type JsonObject, listField, objectField, stringField } from './json.js';
import { type Artifact, type Item, type Message, TASK_STATES, type TaskState, type TaskStatus } from './model.js';
import { type DataForm, decodeParts } from './parts.js';

export { parseJson } from './json.js';

/** Takes `input-required`, `TASK_STATE_INPUT_REQUIRED` or `6`. */
export function decodeState(value: unknown): TaskState {
  if (typeof value === 'number') return TASK_STATES[value] ?? 'unknown';
  if (typeof value !== 'string') return 'unknown';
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
    const payload = objectField(value, 'result') ?? value;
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
  for (const key of ['task', 'statusUpdate', 'artifactUpdate', 'message', 'msg']) {
    const inner = objectField(payload, key);
    if (inner) return decodeBare(inner);
  }
  return undefined;
}

/** Goes by shape, since only one dialect has a `kind`. */
function decodeBare(value: JsonObject): Item | undefined {
  const taskId = stringField(value, 'taskId') ?? stringField(value, 'id');
  const contextId = stringField(value, 'contextId') ?? stringField(value, 'sessionId');

  if (taskId !== undefined && isObject(value.artifact)) {
    // 0.1 keeps the two flags inside the artifact.
    const flag = (name: string) => (field(value, name) ?? field(value.artifact, name)) === true;
    const artifact = decodeArtifact(value.artifact, 0, 'maybe-wrapped');
    return { kind: 'artifact', taskId, contextId, artifact, append: flag('append'), lastChunk: flag('lastChunk') };
  }
  if (taskId !== undefined && isObject(value.status)) {
    const status = decodeStatus(value.status);
    const isEvent = value.kind !== 'task' && (stringField(value, 'id') === undefined || value.final !== undefined);
    if (isEvent) return { kind: 'status', taskId, contextId, status, final: value.final === true };
    const history = listField(value, 'history');
    const hasPlainData = [value.status.message, ...history].some((message) => Array.isArray(field(message, 'parts')));
    return {
      kind: 'task',
      taskId: stringField(value, 'id') ?? taskId,
      contextId,
      status,
      artifacts: listField(value, 'artifacts')
        .filter(isObject)
        .map((artifact, index) => decodeArtifact(artifact, index, hasPlainData ? 'plain' : 'maybe-wrapped')),
      history: history.flatMap((message) => decodeMessage(message) ?? []),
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
    timestamp: stringField(status, 'timestamp'),
  };
}

function decodeArtifact(artifact: JsonObject, position: number, form: DataForm): Artifact {
  // 0.1 numbers its artifacts.
  const index = typeof artifact.index === 'number' ? artifact.index : position;
  return {
    artifactId: stringField(artifact, 'artifactId') ?? String(index),
    name: stringField(artifact, 'name'),
    parts: decodeParts(listField(artifact, 'parts'), form),
  };
}

function decodeMessage(value: unknown): Message | undefined {
  if (!isObject(value)) return undefined;
  const messageId = stringField(value, 'messageId');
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
    taskId: stringField(value, 'taskId'),
    contextId: stringField(value, 'contextId'),
    referenceTaskIds: listField(value, 'referenceTaskIds').filter((id) => typeof id === 'string'),
  };
}
