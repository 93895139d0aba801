/** Prepared telemetry, as docs/telemetry.md describes it, for what the demo's agents never say. */

import { randomBytes } from 'node:crypto';

type Attributes = Record<string, string | number | boolean | undefined>;

export interface PreparedSpan {
  service: string;
  traceId: string;
  spanId: string;
  parentSpanId?: string;
  name: string;
  kind: keyof typeof SPAN_KINDS;
  startMs: number;
  durationMs?: number;
  scope?: string;
  attributes: Attributes;
}

const SPAN_KINDS = { internal: 1, server: 2, client: 3 };
const DURATION_MS = 40;

export const newId = (bytes: number) => randomBytes(bytes).toString('hex');

const nanos = (ms: number) => `${ms}000000`;

function encode(attributes: Attributes) {
  const fields = { string: 'stringValue', number: 'intValue', boolean: 'boolValue' };
  return Object.entries(attributes)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => ({ key, value: { [fields[typeof value as keyof typeof fields]]: value } }));
}

const resourceOf = (service: string) => ({
  attributes: encode({ 'service.name': service, 'service.instance.id': `${service}-1` }),
});

const messageOf = (role: string, parts: object[]) => ({ messageId: newId(8), role, parts });

/** The caller's side of a `SendMessage` that opens a conversation. */
export function send(call: {
  caller?: string;
  callee?: string;
  parts: object[];
  reply?: object[];
  startMs?: number;
}): PreparedSpan {
  const message = messageOf('ROLE_USER', call.parts);
  const result = call.reply && { message: messageOf('ROLE_AGENT', call.reply) };
  return {
    service: call.caller ?? 'planner',
    traceId: newId(16),
    spanId: newId(8),
    name: 'SendMessage',
    kind: 'client',
    startMs: call.startMs ?? Date.now() - DURATION_MS,
    attributes: {
      'a2ascope.kind': 'call',
      'a2ascope.entry': true,
      'a2ascope.binding': 'JSONRPC',
      'a2a.method.name': 'SendMessage',
      'a2a.protocol.version': '1.0',
      'a2a.message.id': message.messageId,
      'gen_ai.agent.name': call.callee ?? 'helper',
      'a2ascope.request.body': JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'SendMessage', params: { message } }),
      'a2ascope.response.body': result && JSON.stringify({ jsonrpc: '2.0', id: 1, result }),
    },
  };
}

async function post(url: string, body: object) {
  const headers = { 'content-type': 'application/json' };
  const response = await fetch(url, { method: 'POST', headers, body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`POST ${url}: ${response.status} ${await response.text()}`);
}

export function exportSpans(endpoint: string, ...spans: PreparedSpan[]) {
  const resourceSpans = spans.map(
    ({ service, kind, startMs, durationMs = DURATION_MS, scope, attributes, ...identity }) => {
      const span = {
        ...identity,
        kind: SPAN_KINDS[kind],
        startTimeUnixNano: nanos(startMs),
        endTimeUnixNano: nanos(startMs + durationMs),
        attributes: encode(attributes),
        status: { code: attributes['error.type'] ? 2 : 0 },
      };
      return { resource: resourceOf(service), scopeSpans: [{ scope: { name: scope }, spans: [span] }] };
    },
  );
  return post(`${endpoint}/v1/traces`, { resourceSpans });
}

export function exportLog(endpoint: string, span: PreparedSpan, fields: object) {
  const record = { traceId: span.traceId, spanId: span.spanId, timeUnixNano: nanos(span.startMs), ...fields };
  const resourceLogs = [{ resource: resourceOf(span.service), scopeLogs: [{ logRecords: [record] }] }];
  return post(`${endpoint}/v1/logs`, { resourceLogs });
}

/** Reports a span as still open. */
export function exportProgress(endpoint: string, span: PreparedSpan) {
  const attributes = encode({
    ...span.attributes,
    'a2ascope.response.body': undefined,
    'a2ascope.sequence': 0,
    'a2ascope.span.name': span.name,
    'a2ascope.span.kind': span.kind,
    'a2ascope.span.parent_id': span.parentSpanId,
    'a2ascope.span.start_time': span.startMs,
  });
  return exportLog(endpoint, span, { eventName: 'a2ascope.progress', attributes });
}

/** Reports that the process behind a span was killed. */
export function exportCrash(endpoint: string, span: PreparedSpan) {
  const attributes = encode({ 'a2ascope.sequence': 0, 'a2ascope.exit': 'crash', 'a2ascope.exit.detail': 'SIGKILL' });
  return exportLog(endpoint, span, {
    eventName: 'a2ascope.heartbeat',
    attributes,
    traceId: undefined,
    spanId: undefined,
  });
}
