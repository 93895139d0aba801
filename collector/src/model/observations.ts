import { Attr, EventName } from '#sdk/wire/telemetry';
import { byStart, groupBy, largest } from './collections.js';
import {
  type Arrived,
  type Attributes,
  asNumber,
  asText,
  clampMs,
  durationMs,
  isObject,
  type LogRecord,
  type Origin,
  type SpanRecord,
  serviceOf,
  type TraceRecords,
  toMs,
} from './records.js';
import { translateStock } from './stock/translate.js';

/** `other` is any span that a2ascope's conventions say nothing about. */
export type Role = 'client' | 'server' | 'execution' | 'root' | 'work' | 'agent' | 'plan' | 'other';

export interface Chunk {
  index: number;
  atMs: number;
  body: string;
}

export interface Exception {
  type: string;
  message: string;
  stack: string;
}

/** One span as its emitter saw it: finished, or as far as its progress records describe it. Times are the emitter's. */
export interface Observation {
  /** Unique across traces. */
  id: string;
  traceId: string;
  spanId: string;
  parentSpanId: string | null;
  role: Role;
  name: string;
  spanKind: string;
  /** The name of the instrumentation that emitted it. */
  scope: string;
  service: string;
  instanceId: string;
  startMs: number;
  /** Null until its span arrives. */
  endMs: number | null;
  failed: boolean;
  statusMessage: string;
  attributes: Attributes;
  chunks: Chunk[];
  exception: Exception | null;
  /** Whether it has span links. Unknown, and so false, until its span arrives. */
  linked: boolean;
  /** When its latest record arrived, by the collector's clock. */
  arrivedMs: number;
}

export interface Trace {
  id: string;
  /** By start time. */
  observations: Observation[];
  bySpanId: Map<string, Observation>;
}

export function observeTrace({ traceId, spans, logs }: TraceRecords): Trace {
  const progress = groupBy(logs, (log) =>
    log.eventName === EventName.progress ? (log.spanId ?? undefined) : undefined,
  );
  const bySpanId = new Map<string, Observation>();
  for (const span of spans) bySpanId.set(span.spanId, fromSpan(span, progress.get(span.spanId) ?? []));
  for (const [spanId, records] of progress) {
    if (!bySpanId.has(spanId)) bySpanId.set(spanId, fromProgress(traceId, spanId, records));
  }
  const trace = { id: traceId, observations: [...bySpanId.values()].sort(byStart), bySpanId };
  translateStock(trace);
  return trace;
}

export function textAttribute(observation: Observation | undefined, name: string): string | undefined {
  return asText(observation?.attributes[name]);
}

export function isSide(observation: Observation): boolean {
  return observation.role === 'client' || observation.role === 'server';
}

/** The span of a proxy or gateway, which says nothing of what goes on inside the agent that it names. */
export function isRelay({ attributes }: Observation): boolean {
  return attributes[Attr.proxy] === true;
}

/** From OpenTelemetry alone: it has no bodies, headers or chunks, and arrives only once it has ended. */
export function isStock({ attributes }: Observation): boolean {
  return !(Attr.kind in attributes || Attr.requestBody in attributes || Attr.responseBody in attributes);
}

/** The latest time that it shows. */
export function lastActivityMs({ startMs, endMs, chunks }: Observation): number {
  return endMs ?? Math.max(startMs, chunks.at(-1)?.atMs ?? 0);
}

/** The nearest span above that a2ascope's conventions describe. An inner agent changes nothing about a call's place. */
export function enclosing(trace: Trace, observation: Observation): Observation | undefined {
  const declared = trace.bySpanId.get(textAttribute(observation, Attr.execution) ?? '');
  // A server's execution attribute may point at itself; its caller is found through its parent.
  if (declared && declared !== observation && observation.role !== 'server') return declared;
  let current: Observation | undefined = observation;
  // Counting the steps ends a parent cycle.
  for (let steps = 0; current && steps < trace.bySpanId.size; steps++) {
    current = trace.bySpanId.get(current.parentSpanId ?? '');
    if (current && current.role !== 'other' && current.role !== 'agent' && current !== observation) return current;
  }
  return undefined;
}

function fromSpan(span: Arrived<SpanRecord>, progress: Arrived<LogRecord>[]): Observation {
  const startMs = toMs(span.startNano);
  const chunks = span.events
    .filter((event) => event.name === EventName.chunk)
    .map(({ attributes, timeNano }, position) => ({
      index: asNumber(attributes[Attr.chunkIndex]) ?? position,
      atMs: toMs(timeNano),
      body: asText(attributes[Attr.chunkBody]) ?? '',
    }));
  const thrown = span.events.findLast((event) => event.name === 'exception')?.attributes;
  // With the spread last: V8 is several times slower to add fields to a copy.
  return {
    parentSpanId: span.parentSpanId,
    role: roleOf(span.kind, span.attributes),
    name: span.name,
    spanKind: span.kind,
    startMs,
    endMs: startMs + durationMs(span),
    failed: span.status === 'error',
    statusMessage: span.statusMessage,
    attributes: span.attributes,
    chunks: inOrder([...progress.flatMap(chunksOf), ...chunks]),
    exception: thrown
      ? {
          type: asText(thrown['exception.type']) ?? 'Error',
          message: asText(thrown['exception.message']) ?? '',
          stack: asText(thrown['exception.stacktrace']) ?? '',
        }
      : null,
    linked: span.links.length > 0,
    arrivedMs: span.arrivedMs,
    ...identify(span.traceId, span.spanId, span.origin),
  };
}

function fromProgress(traceId: string, spanId: string, records: Arrived<LogRecord>[]): Observation {
  const sequence = (record: LogRecord): number => asNumber(record.attributes[Attr.sequence]) ?? 0;
  const ordered = records.toSorted((a, b) => sequence(a) - sequence(b));
  const first = ordered[0] as LogRecord;
  const attributes: Attributes = Object.fromEntries(ordered.flatMap((record) => Object.entries(record.attributes)));
  return {
    ...identify(traceId, spanId, first.origin),
    parentSpanId: asText(attributes[Attr.spanParent])?.toLowerCase() ?? null,
    role: roleOf(asText(attributes[Attr.spanKind]), attributes),
    name: asText(attributes[Attr.spanName]) ?? '',
    spanKind: asText(attributes[Attr.spanKind]) ?? 'unspecified',
    startMs: clampMs(asNumber(attributes[Attr.spanStart]) ?? toMs(first.timeNano)),
    endMs: null,
    failed: false,
    statusMessage: '',
    attributes,
    chunks: inOrder(ordered.flatMap(chunksOf)),
    exception: null,
    linked: false,
    arrivedMs: largest(ordered.map((record) => record.arrivedMs)),
  };
}

function identify(
  traceId: string,
  spanId: string,
  origin: Origin,
): Pick<Observation, 'id' | 'traceId' | 'spanId' | 'scope' | 'service' | 'instanceId'> {
  const emitter = { scope: origin.scope.name, service: serviceOf(origin), instanceId: instanceOf(origin) };
  return { id: `${traceId}-${spanId}`, traceId, spanId, ...emitter };
}

/** An emitter that names no instance counts as one instance of its service. */
export function instanceOf(origin: Origin): string {
  return asText(origin.resource[Attr.instanceId]) ?? serviceOf(origin);
}

function roleOf(spanKind: string | undefined, attributes: Attributes): Role {
  const kind = attributes[Attr.kind];
  if (kind === 'execution' || kind === 'root' || kind === 'work' || kind === 'agent' || kind === 'plan') return kind;
  const isCall = asText(attributes[Attr.method]) !== undefined;
  return isCall && (spanKind === 'client' || spanKind === 'server') ? spanKind : 'other';
}

function chunksOf(record: LogRecord): Chunk[] {
  if (!Array.isArray(record.body)) return [];
  return record.body.filter(isObject).map((chunk) => ({
    index: asNumber(chunk.index) ?? 0,
    atMs: clampMs(asNumber(chunk.time) ?? toMs(record.timeNano)),
    body: asText(chunk.body) ?? '',
  }));
}

function inOrder(chunks: Chunk[]): Chunk[] {
  return [...new Map(chunks.map((chunk) => [chunk.index, chunk])).values()].sort((a, b) => a.index - b.index);
}
