/** One agent's requests, serialised by OpenTelemetry's own exporters' code. */

import { type Attributes, type HrTime, SpanKind, ValueType } from '@opentelemetry/api';
import * as otlp from '@opentelemetry/otlp-transformer';
import { type Resource, resourceFromAttributes } from '@opentelemetry/resources';
import { AggregationTemporality, DataPointType, type MetricData } from '@opentelemetry/sdk-metrics';
import type { ReadableSpan } from '@opentelemetry/sdk-trace';
import { DURATION_BOUNDS } from '../../sdk/src/record/metrics.js';
import type { Sample } from './traffic-conversation.js';
import type { Agent } from './traffic-fleet.js';
import type { Chunk, Span } from './traffic-spans.js';

export type Encoding = 'json' | 'protobuf';

export interface OtlpRequest {
  signal: 'traces' | 'logs' | 'metrics';
  encoding: Encoding;
  /** The agent that sends it. An agent's requests must arrive in order. */
  sender: string;
  /** When it is sent, by the traffic's clock. */
  atMs: number;
  spans: number;
  /** The A2A calls whose client span it holds. */
  calls: number;
  /** A conversation whose first turn is whole once all requests with this `atMs` have been sent. */
  sample?: Sample;
  body: Uint8Array;
}

/** A progress record of `span`, with its chunks from `from` up to `to`. */
export interface News {
  span: Span;
  sequence: number;
  from: number;
  to: number;
}

const SPANS_PER_REQUEST = 512;
const SCOPE = { name: 'a2ascope', version: '0.1.0' };
const KINDS = { internal: SpanKind.INTERNAL, server: SpanKind.SERVER, client: SpanKind.CLIENT };

const hrTime = (ms: number): HrTime => [Math.floor(ms / 1000), Math.floor((ms % 1000) * 1e6)];
const isCall = (span: Span) => span.opening['a2ascope.kind'] === 'call';

function shownBy({ chunks }: Span, count: number): Attributes | undefined {
  return count ? { 'a2ascope.chunk.count': count, 'a2ascope.task.state': chunks[count - 1]?.state } : undefined;
}

export class Reporter {
  readonly #agent: Agent;
  readonly #encoding: Encoding;
  readonly #resource: Resource;
  readonly #startedMs: number;
  /** The spans that were reported while open, and how many of their chunks have been sent. */
  readonly #open = new Map<Span, number>();
  readonly #durations = new Map<string, { span: Span; sum: number; count: number; counts: number[] }>();
  #heartbeats = 0;

  constructor(agent: Agent, encoding: Encoding, startedMs: number) {
    this.#agent = agent;
    this.#encoding = encoding;
    this.#resource = resourceFromAttributes(agent.resource);
    this.#startedMs = Math.floor(startedMs);
  }

  *finished(spans: Span[], atMs: number): Generator<OtlpRequest> {
    const serializer = this.#encoding === 'json' ? otlp.JsonTraceSerializer : otlp.ProtobufTraceSerializer;
    for (let start = 0; start < spans.length; start += SPANS_PER_REQUEST) {
      const batch = spans.slice(start, start + SPANS_PER_REQUEST);
      const body = serializer.serializeRequest(batch.map((span) => this.#readable(span)));
      const calls = batch.filter((span) => isCall(span) && span.kind === 'client').length;
      yield { ...this.#request('traces', atMs, body), spans: batch.length, calls };
    }
    for (const span of spans) this.#open.delete(span);
  }

  progress(news: News[], atMs: number): OtlpRequest {
    const records = news.map(({ span, sequence, from, to }) => {
      this.#open.set(span, to);
      const attributes = {
        ...(sequence === 0 && span.opening),
        ...(from === 0 && to > 0 && span.streaming),
        ...shownBy(span, to),
        'a2ascope.sequence': sequence,
        'a2ascope.span.name': span.name,
        'a2ascope.span.kind': span.kind,
        'a2ascope.span.start_time': span.startMs,
        ...(span.parentId && { 'a2ascope.span.parent_id': span.parentId }),
      };
      const body = span.chunks.slice(from, to).map(({ atMs, body }, n) => ({ index: from + n, time: atMs, body }));
      return { eventName: 'a2ascope.progress', spanContext: contextOf(span, span.spanId), attributes, body };
    });
    return this.#logs(records, atMs);
  }

  heartbeat(atMs: number, isLast = false): OtlpRequest {
    const { name, tier } = this.#agent;
    const attributes = {
      'a2ascope.sequence': this.#heartbeats++,
      'a2ascope.started_at': this.#startedMs,
      'a2ascope.served': tier > 0 && this.#durations.size > 0 ? [name] : [],
      'a2ascope.hosted': tier > 0 ? [name] : [],
      'a2ascope.open': [...this.#open.keys()].map(({ spanId }) => spanId),
      'a2ascope.dropped': 0,
      'a2ascope.reported_until': Math.floor(atMs),
      ...(isLast && { 'a2ascope.exit': 'goodbye', 'a2ascope.exit.detail': 'SIGTERM' }),
    };
    return this.#logs([{ eventName: 'a2ascope.heartbeat', attributes }], atMs);
  }

  /** Adds a span that has ended to the totals that `metrics` sends. */
  count(span: Span): void {
    if (!isCall(span)) return;
    const key = `${span.kind} ${span.name} ${span.opening['a2a.operation.return_immediately']}`;
    const series = this.#durations.get(key) ?? { span, sum: 0, count: 0, counts: [0, ...DURATION_BOUNDS].fill(0) };
    this.#durations.set(key, series);
    const seconds = (span.endMs - span.startMs) / 1000;
    const bucket = DURATION_BOUNDS.filter((bound) => seconds > bound).length;
    series.counts[bucket] = (series.counts[bucket] ?? 0) + 1;
    series.sum += seconds;
    series.count++;
  }

  metrics(atMs: number): OtlpRequest {
    const all = [...this.#durations.values()];
    const point = <Value>(method: string, value: Value, detail?: Attributes) => ({
      startTime: hrTime(this.#startedMs),
      endTime: hrTime(atMs),
      attributes: { 'a2ascope.agent.name': this.#agent.name, 'a2a.method.name': method, ...detail },
      value,
    });
    const described = (name: string, unit: string, valueType: ValueType) => ({
      descriptor: { name, unit, description: '', valueType },
      aggregationTemporality: AggregationTemporality.CUMULATIVE,
    });
    const byMethod = (name: string, unit: string, of: typeof all, value: (method: string) => number): MetricData => ({
      ...described(name, unit, ValueType.INT),
      dataPointType: DataPointType.SUM,
      isMonotonic: unit === '{message}',
      dataPoints: [...new Set(of.map(({ span }) => span.name))].map((method) => point(method, value(method))),
    });
    const metrics = ['client', 'server'].flatMap((side): MetricData[] => {
      const own = all.filter(({ span }) => span.kind === side);
      const dataPoints = own.map(({ span, sum, count, counts }) => {
        const waits = span.opening['a2a.operation.return_immediately'];
        const detail = waits === undefined ? {} : { 'a2a.operation.return_immediately': waits };
        const value = { sum, count, buckets: { boundaries: DURATION_BOUNDS, counts } };
        return point(span.name, value, { 'a2a.protocol.version': '1.0', ...detail });
      });
      const active = (method: string) =>
        [...this.#open.keys()].filter(({ kind, name }) => kind === side && name === method).length;
      const durations = described(`a2a.${side}.operation.duration`, 's', ValueType.DOUBLE);
      return [
        { ...durations, dataPointType: DataPointType.HISTOGRAM, dataPoints },
        byMethod(`a2a.${side}.operation.active`, '{call}', own, active),
      ];
    });
    const sends = all.filter(({ span }) => span.name.startsWith('Send'));
    const ended = (method: string) =>
      sends.reduce((sum, { span, count }) => sum + (span.name === method ? count : 0), 0);
    for (const way of ['sent', 'received'])
      metrics.push(byMethod(`a2ascope.messages.${way}`, '{message}', sends, ended));
    const scopeMetrics = [{ scope: SCOPE, metrics: metrics.filter(({ dataPoints }) => dataPoints.length > 0) }];
    const serializer = this.#encoding === 'json' ? otlp.JsonMetricsSerializer : otlp.ProtobufMetricsSerializer;
    return this.#request('metrics', atMs, serializer.serializeRequest({ resource: this.#resource, scopeMetrics }));
  }

  #readable(span: Span): ReadableSpan {
    const sent = this.#open.get(span) ?? 0;
    const event = ({ atMs, body }: Chunk, n: number) => ({
      name: 'a2ascope.chunk',
      time: hrTime(atMs),
      attributes: { 'a2ascope.chunk.index': sent + n, 'a2ascope.chunk.body': body },
    });
    return {
      name: span.name,
      kind: KINDS[span.kind],
      spanContext: () => contextOf(span, span.spanId),
      parentSpanContext: span.parentId ? contextOf(span, span.parentId) : undefined,
      startTime: hrTime(span.startMs),
      endTime: hrTime(span.endMs),
      duration: hrTime(span.endMs - span.startMs),
      ended: true,
      status: { code: 0 },
      attributes: Object.assign({}, span.opening, span.streaming, span.closing, shownBy(span, span.chunks.length)),
      events: span.chunks.slice(sent).map(event),
      links: [],
      resource: this.#resource,
      instrumentationScope: SCOPE,
      droppedAttributesCount: 0,
      droppedEventsCount: 0,
      droppedLinksCount: 0,
    };
  }

  #logs(records: { eventName: string; attributes: Attributes }[], atMs: number): OtlpRequest {
    const common = { resource: this.#resource, instrumentationScope: SCOPE, droppedAttributesCount: 0 };
    const times = { hrTime: hrTime(atMs), hrTimeObserved: hrTime(atMs) };
    const serializer = this.#encoding === 'json' ? otlp.JsonLogsSerializer : otlp.ProtobufLogsSerializer;
    return this.#request(
      'logs',
      atMs,
      serializer.serializeRequest(records.map((own) => ({ ...common, ...times, ...own }))),
    );
  }

  #request(signal: OtlpRequest['signal'], atMs: number, body: Uint8Array | undefined): OtlpRequest {
    if (!body) throw new Error(`Could not serialise ${signal}`);
    return { signal, encoding: this.#encoding, sender: this.#agent.name, atMs, spans: 0, calls: 0, body };
  }
}

function contextOf({ traceId }: Span, spanId: string) {
  return { traceId, spanId, traceFlags: 1 };
}
