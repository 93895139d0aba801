/** A small OTLP/JSON receiver that shows tests exactly what the SDK sent. */
import { json } from 'node:stream/consumers';
import { expect } from 'vitest';
import { listen } from './harness.js';

// biome-ignore lint/suspicious/noExplicitAny: tests look into JSON of any shape
export type Json = any;
type Attributes = Record<string, Json>;

export interface Span {
  traceId: string;
  spanId: string;
  parentSpanId?: string;
  name: string;
  endTimeUnixNano: string;
  status: { code: number; message?: string };
  side: string;
  role: string;
  agent: string;
  failed: boolean;
  attributes: Attributes;
  resource: Attributes;
  events: { name: string; attributes: Attributes }[];
}

export interface LogRecord {
  eventName: string;
  spanId?: string;
  attributes: Attributes;
  resource: Attributes;
  body: Json;
}

export type Sink = Awaited<ReturnType<typeof startSink>>;

function plain(value: Json = {}): Json {
  if (value.arrayValue) return value.arrayValue.values.map(plain);
  if (value.kvlistValue) return attributesOf(value.kvlistValue.values);
  return value.stringValue ?? value.boolValue ?? value.intValue ?? value.doubleValue;
}

function attributesOf(list: Json[] = []): Attributes {
  return Object.fromEntries(list.map(({ key, value }) => [key, plain(value)]));
}

function* recordsOf(request: Json, signal: string, key: string) {
  for (const group of request[`resource${signal}`] ?? []) {
    const resource = attributesOf(group.resource.attributes);
    for (const record of group[`scope${signal}`].flatMap((scope: Json) => scope[key])) {
      yield { ...record, resource, attributes: attributesOf(record.attributes) };
    }
  }
}

/** It stops when the test ends. */
export async function startSink(port = 0) {
  const spans: Span[] = [];
  const logs: LogRecord[] = [];
  const metrics = new Map<string, Json[]>();
  /** Spans and log records, in the order in which they were accepted. */
  const accepted: (Span | LogRecord)[] = [];
  const requests: { path?: string; headers: Json; text: string }[] = [];
  /** What the SDK is told when it asks for commands, and how it asked. */
  const commands = { items: [] as Json[], asked: [] as { path?: string; headers: Json }[] };
  const control = {
    status: 200,
    held: undefined as Promise<unknown> | undefined,
    traces: undefined as { status: number; reply: object } | undefined,
  };

  function accept(body: Json): void {
    for (const record of recordsOf(body, 'Spans', 'spans')) {
      const span = {
        ...record,
        side: ['', 'internal', 'server', 'client'][record.kind],
        role: record.attributes['a2ascope.kind'],
        agent: record.attributes['a2ascope.agent.name'],
        failed: record.status.code === 2,
        events: record.events.map((event: Json) => ({ ...event, attributes: attributesOf(event.attributes) })),
      };
      spans.push(span);
      accepted.push(span);
    }
    for (const record of recordsOf(body, 'Logs', 'logRecords')) {
      const log = { ...record, body: plain(record.body) };
      logs.push(log);
      accepted.push(log);
    }
    for (const { name, sum, histogram } of recordsOf(body, 'Metrics', 'metrics')) {
      const points = (sum ?? histogram).dataPoints;
      metrics.set(
        name,
        points.map((point: Json) => ({ ...point, attributes: attributesOf(point.attributes) })),
      );
    }
  }

  const url = await listen(async (request, response) => {
    if (request.method === 'GET') {
      commands.asked.push({ path: request.url, headers: request.headers });
      response.writeHead(200, { 'content-type': 'application/json' });
      return response.end(JSON.stringify({ items: commands.items, next: null }));
    }
    const body = await json(request).catch(() => ({}));
    requests.push({ path: request.url, headers: request.headers, text: JSON.stringify(body) });
    await control.held;
    const { status, reply } = (request.url === '/v1/traces' && control.traces) || { status: control.status, reply: {} };
    if (status === 200) accept(body);
    return response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(reply));
  }, port);

  const select = (wanted: Partial<Span>) =>
    spans.filter((span) => Object.entries(wanted).every(([key, value]) => span[key as keyof Span] === value));
  const progress = (spanId?: string) =>
    logs.filter((log) => log.eventName === 'a2ascope.progress' && (!spanId || log.spanId === spanId));

  return {
    url,
    spans,
    accepted,
    metrics,
    requests,
    commands,
    /** Set `status` to refuse requests, `held` to delay the answers, or `traces` to answer those differently. */
    control,
    select,
    progress,
    heartbeats: () => logs.filter((log) => log.eventName === 'a2ascope.heartbeat').map((log) => log.attributes),
    /** Everything that was sent, for tests of what must not be. */
    everything: () => requests.map((request) => request.text).join('\n'),
    /** Waits until exactly one span matches. */
    async one(wanted: Partial<Span>): Promise<Span> {
      await expect.poll(() => select(wanted)).toHaveLength(1);
      return select(wanted)[0] as Span;
    },
    /** The parsed chunks of a span, from its progress records and then its events. */
    chunks: (span: Span): Json[] =>
      [
        ...progress(span.spanId).flatMap((log) => log.body.map((chunk: Json) => chunk.body)),
        ...span.events.flatMap((event) => event.attributes['a2ascope.chunk.body'] ?? []),
      ].map((body) => JSON.parse(body)),
  };
}
