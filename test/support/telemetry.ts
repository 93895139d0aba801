/** Prepared telemetry, as docs/telemetry.md describes it, for cases that real agents cannot stage at will. */

export type Attributes = Record<string, unknown>;

export const EPOCH_MS = Date.UTC(2026, 0, 1);

export interface Emitter {
  name: string;
  source?: 'explicit' | 'card' | 'fallback';
  instance?: string;
  version?: string;
  card?: string;
  port?: number;
  /** How far its clock runs ahead. */
  skewMs?: number;
}

export interface TestSpan {
  emitter: Emitter;
  traceId: string;
  spanId: string;
  parentSpanId?: string;
  name: string;
  kind: 'internal' | 'server' | 'client';
  startMs: number;
  endMs: number;
  attributes: Attributes;
  chunks: { atMs: number; item: unknown }[];
  thrown?: string;
  scope?: string;
}

let lastId = 0;
/** Scrambled, so that the order of ids says nothing about the order of events. */
const scrambled = () => ((++lastId * 2654435761) >>> 0).toString(16).padStart(8, '0');
export const newSpanId = () => `${scrambled()}00000001`;
export const newTraceId = () => newSpanId() + newSpanId();

export function span(emitter: Emitter, fields: Partial<TestSpan> = {}): TestSpan {
  const times = { startMs: EPOCH_MS, endMs: (fields.startMs ?? EPOCH_MS) + 10 };
  const ids = { traceId: newTraceId(), spanId: newSpanId() };
  return { emitter, name: 'step', kind: 'internal', attributes: {}, chunks: [], ...ids, ...times, ...fields };
}

export const message = (messageId: string, text: string, role = 'ROLE_AGENT') => ({
  messageId,
  role,
  parts: [{ text }],
});

const status = (state: string, said?: object) => ({
  state: `TASK_STATE_${state.toUpperCase().replace('-', '_')}`,
  message: said,
});

export const task = (
  id: string,
  state: string,
  fields: { says?: object; artifacts?: object[]; history?: object[] } = {},
) => ({
  task: {
    id,
    contextId: 'any',
    status: status(state, fields.says),
    artifacts: fields.artifacts,
    history: fields.history,
  },
});

export const statusUpdate = (taskId: string, state: string, says?: object) => ({
  statusUpdate: { taskId, contextId: 'any', status: status(state, says) },
});

export const artifactUpdate = (taskId: string, text: string, append = false) => ({
  artifactUpdate: { taskId, contextId: 'any', artifact: { artifactId: 'answer', parts: [{ text }] }, append },
});

export interface CallSpec {
  from: Emitter;
  to: Emitter;
  /** Milliseconds after the epoch of these tests. */
  at: number;
  tookMs?: number;
  method?: string;
  text?: string;
  messageId?: string;
  taskId?: string;
  /** The request names `taskId`. True for every method but the sends. */
  continues?: boolean;
  contextId?: string;
  state?: string;
  reply?: unknown;
  chunks?: unknown[];
  error?: { layer: string; type: string; message?: string };
  /** The span that was being served. */
  under?: TestSpan;
  seenBy?: 'client' | 'server';
  contextLost?: boolean;
  knowsCard?: boolean;
  attributes?: Attributes;
}

/** Both sides of a call. `spans` has those that were seen. */
export function call(spec: CallSpec) {
  const { from, to, under, tookMs = 100, method = 'SendMessage', error } = spec;
  const isSend = method.startsWith('Send');
  const messageId = isSend ? (spec.messageId ?? `m-${scrambled()}`) : undefined;
  const startMs = EPOCH_MS + spec.at;
  const snapshot = spec.taskId && spec.state && !spec.chunks ? task(spec.taskId, spec.state) : undefined;
  const result = JSON.stringify(spec.reply ?? snapshot);
  const isPush = method === 'PushNotification';
  const shared = {
    'a2ascope.kind': 'call',
    'a2a.method.name': method,
    'a2a.message.id': messageId,
    'a2a.task.id': spec.taskId,
    'a2ascope.request.task_id': (spec.continues ?? !isSend) ? spec.taskId : undefined,
    'gen_ai.conversation.id': spec.contextId,
    'a2ascope.task.state': spec.state,
    'server.address': '127.0.0.1',
    'server.port': to.port ?? 1000 + [...to.name].reduce((sum, letter) => sum + letter.charCodeAt(0), 0),
    'a2ascope.request.body': messageId
      ? JSON.stringify({ message: message(messageId, spec.text ?? 'hello', 'ROLE_USER') })
      : isPush
        ? result
        : undefined,
    'a2ascope.response.body': isPush ? undefined : result,
    'error.type': error?.type ?? (spec.state === 'failed' ? 'TASK_FAILED' : undefined),
    'a2ascope.error.layer': error?.layer,
    'a2ascope.error.message': error?.message,
    ...spec.attributes,
  };
  const chunks = (spec.chunks ?? []).map((item, index, all) => ({
    atMs: startMs + 2 + ((tookMs - 4) * (index + 1)) / (all.length + 1),
    item,
  }));
  const client = span(from, {
    ...(under && { traceId: under.traceId, parentSpanId: under.spanId }),
    ...{ name: method, kind: 'client', startMs, endMs: startMs + tookMs, chunks },
    attributes: {
      ...shared,
      'a2ascope.entry': !under,
      'gen_ai.agent.name': spec.knowsCard === false ? undefined : to.card,
    },
  });
  const isLinked = spec.seenBy !== 'server' && !spec.contextLost;
  const server = span(to, {
    ...(isLinked && { traceId: client.traceId, parentSpanId: client.spanId }),
    ...{ name: method, kind: 'server', startMs: startMs + 1, endMs: startMs + tookMs - 1, chunks },
    attributes: {
      ...shared,
      'a2ascope.entry': !isLinked,
      'gen_ai.agent.name': to.source === 'fallback' ? undefined : to.card,
    },
  });
  const seenBy = error?.layer === 'connection' ? 'client' : spec.seenBy;
  return { client, server, spans: seenBy ? [{ client, server }[seenBy]] : [client, server] };
}

/** The run of the executor under a server span, which publishes `items` evenly until `endMs`. */
export function execution(server: TestSpan, items: unknown[], fields: Partial<TestSpan> = {}): TestSpan {
  const [startMs, endMs] = [server.startMs + 0.5, fields.endMs ?? server.endMs - 0.5];
  const chunks = items.map((item, index) => ({ atMs: startMs + ((endMs - startMs) * index) / items.length, item }));
  const attributes = { 'a2ascope.kind': 'execution', ...fields.attributes };
  const place = { traceId: server.traceId, parentSpanId: server.spanId };
  return span(server.emitter, { name: 'execute', ...place, startMs, endMs, chunks, ...fields, attributes });
}

export function root(emitter: Emitter, at: number, tookMs: number, attributes: Attributes = {}): TestSpan {
  return span(emitter, {
    ...{ name: 'POST /prompt', kind: 'server', startMs: EPOCH_MS + at, endMs: EPOCH_MS + at + tookMs },
    attributes: { 'a2ascope.kind': 'root', 'http.response.status_code': 200, ...attributes },
  });
}
