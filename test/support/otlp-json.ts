/** Writes prepared telemetry as OTLP JSON. */

import type { Attributes, Emitter, TestSpan } from './telemetry.js';

export interface Export {
  signal: 'traces' | 'logs' | 'metrics';
  body: object;
}

function anyValue(value: unknown): object {
  if (typeof value === 'string') return { stringValue: value };
  if (typeof value === 'boolean') return { boolValue: value };
  if (typeof value === 'number') return Number.isInteger(value) ? { intValue: String(value) } : { doubleValue: value };
  if (Array.isArray(value)) return { arrayValue: { values: value.map(anyValue) } };
  return { kvlistValue: { values: pairs(value as Attributes) } };
}

export function pairs(attributes: Attributes) {
  return Object.entries(attributes).flatMap(([key, value]) =>
    value === undefined ? [] : { key, value: anyValue(value) },
  );
}

const clockOf = (emitter: Emitter, ms: number) => ms + (emitter.skewMs ?? 0);
const nano = (emitter: Emitter, ms: number) => `${Math.round(clockOf(emitter, ms) * 1000)}000`;

const resource = ({ name, instance, version }: Emitter) => ({
  attributes: pairs({
    'service.name': name,
    'service.instance.id': instance ?? `${name}-1`,
    'service.version': version,
  }),
});

const attributesOf = ({ emitter, attributes }: TestSpan) =>
  attributes['a2ascope.kind']
    ? { 'a2ascope.agent.name': emitter.name, 'a2ascope.agent.name_source': emitter.source ?? 'explicit', ...attributes }
    : attributes;

export function otlpSpan(span: TestSpan) {
  const { emitter, traceId, spanId, parentSpanId, name } = span;
  const events = span.chunks.map(({ atMs, item }, index) => ({
    name: 'a2ascope.chunk',
    timeUnixNano: nano(emitter, atMs),
    attributes: pairs({ 'a2ascope.chunk.index': index, 'a2ascope.chunk.body': JSON.stringify(item) }),
  }));
  if (span.thrown) {
    const attributes = pairs({ 'exception.type': 'TypeError', 'exception.message': span.thrown });
    events.push({ name: 'exception', timeUnixNano: nano(emitter, span.endMs), attributes });
  }
  return {
    ...{ traceId, spanId, parentSpanId, name, events },
    kind: { internal: 1, server: 2, client: 3 }[span.kind],
    startTimeUnixNano: nano(emitter, span.startMs),
    endTimeUnixNano: nano(emitter, span.endMs),
    attributes: pairs(attributesOf(span)),
    status: { code: span.attributes['error.type'] ? 2 : 0 },
  };
}

export function spansExport(spans: TestSpan[]): Export {
  const resourceSpans = spans.map((span) => ({
    resource: resource(span.emitter),
    scopeSpans: [{ scope: span.scope && { name: span.scope }, spans: [otlpSpan(span)] }],
  }));
  return { signal: 'traces', body: { resourceSpans } };
}

function logExport(emitter: Emitter, record: object): Export {
  return {
    signal: 'logs',
    body: { resourceLogs: [{ resource: resource(emitter), scopeLogs: [{ logRecords: [record] }] }] },
  };
}

const KNOWN_AT_THE_END = /response|error|task\.state/;

/** The record that reports a span while it is open, with its chunks from `from` up to `to`. */
export function progressExport(span: TestSpan, sequence = 0, [from, to] = [0, 0], news: Attributes = {}): Export {
  const { emitter, traceId, spanId } = span;
  const known = Object.entries(attributesOf(span)).filter(([name]) => sequence === 0 && !KNOWN_AT_THE_END.test(name));
  const chunks = span.chunks.map(({ atMs, item }, index) => ({
    index,
    time: clockOf(emitter, atMs),
    body: JSON.stringify(item),
  }));
  return logExport(emitter, {
    ...{ traceId, spanId, eventName: 'a2ascope.progress', timeUnixNano: nano(emitter, span.startMs + sequence) },
    body: anyValue(chunks.slice(from, to)),
    attributes: pairs({
      ...Object.fromEntries(known),
      ...news,
      'a2ascope.sequence': sequence,
      'a2ascope.span.name': span.name,
      'a2ascope.span.kind': span.kind,
      'a2ascope.span.parent_id': span.parentSpanId,
      'a2ascope.span.start_time': clockOf(emitter, span.startMs),
    }),
  });
}

/** With `sentMs`, it also says that all up to then has been reported. */
export function heartbeatExport(
  emitter: Emitter,
  sequence: number,
  attributes: Attributes = {},
  sentMs?: number,
): Export {
  const timed = sentMs === undefined ? {} : { 'a2ascope.reported_until': clockOf(emitter, sentMs) };
  return logExport(emitter, {
    eventName: 'a2ascope.heartbeat',
    timeUnixNano: sentMs === undefined ? undefined : nano(emitter, sentMs),
    attributes: pairs({ 'a2ascope.sequence': sequence, 'a2ascope.served': [emitter.name], ...timed, ...attributes }),
  });
}

export function post(url: string, { signal, body }: Export): Promise<Response> {
  const headers = { 'content-type': 'application/json' };
  return fetch(`${url}/v1/${signal}`, { method: 'POST', headers, body: JSON.stringify(body) });
}
