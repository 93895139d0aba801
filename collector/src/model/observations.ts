import type { Item, Message } from '#sdk/wire/model';
import { Attr, EventName } from '#sdk/wire/telemetry';
import { byStart, flatMap, groupBy, largest } from './collections.js';
import type { ModelTally } from './prices.js';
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
  /** How many progress records it was read from. */
  progressRecords: number;
  /** These are read from it when first needed, and then kept, since a growing conversation is derived many times. */
  message: Message | null | undefined;
  /** One for each chunk, and then one for its body. */
  items: (Item | undefined)[] | undefined;
  tally: ModelTally | undefined;
}

export interface Trace {
  id: string;
  /** By start time. */
  observations: Observation[];
  bySpanId: Map<string, Observation>;
  /** Kept by `joinKeys`, once it has been asked. */
  joinKeys: string[] | undefined;
}

const NONE: never[] = [];

export function observeTrace(records: TraceRecords): Trace {
  return observeAgain(records, undefined);
}

/** `earlier` is the same trace, from fewer records. Its spans that have had no news are kept, with what was decoded. */
export function observeAgain({ traceId, spans, logs }: TraceRecords, earlier: Trace | undefined): Trace {
  const progress = groupBy(logs, (log) =>
    log.eventName === EventName.progress ? (log.spanId ?? undefined) : undefined,
  );
  const bySpanId = new Map<string, Observation>();
  for (const span of spans) {
    const records = progress.get(span.spanId) ?? NONE;
    const known = earlier?.bySpanId.get(span.spanId);
    // How a stock span is read depends on those around it.
    const isSame =
      known?.attributes === span.attributes && known.progressRecords === records.length && Attr.kind in span.attributes;
    bySpanId.set(span.spanId, isSame ? known : fromSpan(span, records));
  }
  for (const [spanId, records] of progress) {
    if (!bySpanId.has(spanId)) bySpanId.set(spanId, fromProgress(traceId, spanId, records));
  }
  const trace = { id: traceId, observations: [...bySpanId.values()].sort(byStart), bySpanId, joinKeys: undefined };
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
  // A server's execution attribute may point at itself; its caller is found through its parent.
  const declaredId = observation.role !== 'server' && asText(observation.attributes[Attr.execution]);
  const declared = declaredId && trace.bySpanId.get(declaredId);
  if (declared && declared !== observation) return declared;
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
  const chunks = progress.length > 0 ? flatMap(progress, chunksOf) : [];
  let position = 0;
  let thrown: Attributes | undefined;
  for (const { name, attributes, timeNano } of span.events) {
    if (name === 'exception') thrown = attributes;
    if (name !== EventName.chunk) continue;
    const index = asNumber(attributes[Attr.chunkIndex]) ?? position;
    chunks.push({ index, atMs: toMs(timeNano), body: asText(attributes[Attr.chunkBody]) ?? '' });
    position++;
  }
  const observation = blank(span.traceId, span.spanId, span.origin, span.attributes);
  observation.parentSpanId = span.parentSpanId;
  observation.role = roleOf(span.kind, span.attributes);
  observation.name = span.name;
  observation.spanKind = span.kind;
  observation.startMs = startMs;
  observation.endMs = startMs + durationMs(span);
  observation.failed = span.status === 'error';
  observation.statusMessage = span.statusMessage;
  observation.chunks = inOrder(chunks);
  observation.linked = span.links.length > 0;
  observation.arrivedMs = span.arrivedMs;
  observation.progressRecords = progress.length;
  if (thrown) {
    observation.exception = {
      type: asText(thrown['exception.type']) ?? 'Error',
      message: asText(thrown['exception.message']) ?? '',
      stack: asText(thrown['exception.stacktrace']) ?? '',
    };
  }
  return observation;
}

function fromProgress(traceId: string, spanId: string, records: Arrived<LogRecord>[]): Observation {
  const sequence = (record: LogRecord): number => asNumber(record.attributes[Attr.sequence]) ?? 0;
  const ordered = records.toSorted((a, b) => sequence(a) - sequence(b));
  const first = ordered[0] as LogRecord;
  const attributes: Attributes =
    ordered.length === 1
      ? first.attributes
      : Object.fromEntries(flatMap(ordered, (record) => Object.entries(record.attributes)));
  const observation = blank(traceId, spanId, first.origin, attributes);
  observation.parentSpanId = asText(attributes[Attr.spanParent])?.toLowerCase() ?? null;
  observation.role = roleOf(asText(attributes[Attr.spanKind]), attributes);
  observation.name = asText(attributes[Attr.spanName]) ?? '';
  observation.spanKind = asText(attributes[Attr.spanKind]) ?? 'unspecified';
  observation.startMs = clampMs(asNumber(attributes[Attr.spanStart]) ?? toMs(first.timeNano));
  observation.chunks = inOrder(flatMap(ordered, chunksOf));
  observation.arrivedMs = largest(ordered.map((record) => record.arrivedMs));
  observation.progressRecords = records.length;
  return observation;
}

/** Every observation begins as this one literal, so that V8 gives them all one shape. */
function blank(traceId: string, spanId: string, origin: Origin, attributes: Attributes): Observation {
  return {
    id: `${traceId}-${spanId}`,
    traceId,
    spanId,
    parentSpanId: null,
    role: 'other',
    name: '',
    spanKind: '',
    scope: origin.scope.name,
    service: serviceOf(origin),
    instanceId: instanceOf(origin),
    startMs: 0,
    endMs: null,
    failed: false,
    statusMessage: '',
    attributes,
    chunks: NONE,
    exception: null,
    linked: false,
    arrivedMs: 0,
    progressRecords: 0,
    message: undefined,
    items: undefined,
    tally: undefined,
  };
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
  if (chunks.every((chunk, at) => at === 0 || (chunks[at - 1] as Chunk).index < chunk.index)) return chunks;
  return [...new Map(chunks.map((chunk) => [chunk.index, chunk])).values()].sort((a, b) => a.index - b.index);
}
