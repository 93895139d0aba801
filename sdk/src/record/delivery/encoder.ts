import type { HrTime, SpanStatus, Tracer } from '@opentelemetry/api';
import type { MetricData } from '@opentelemetry/sdk-metrics';
import type { ReadableSpan } from '@opentelemetry/sdk-trace';
import type { Instrument } from '../metrics.js';
import type { Chunk, Recording } from '../recording.js';
import type { ResourceAttributes, TelemetryNames } from './heartbeat.js';

/** A finished span, or the news of an open one at `endTime`. */
export type SpanDraft = Pick<
  Recording,
  'ids' | 'parentId' | 'name' | 'side' | 'startTime' | 'exception' | 'sequence' | 'attributes'
> & { endTime: number; chunks: Chunk[]; status: SpanStatus };

type Spans = { signal: 'traces' | 'logs'; resource: ResourceAttributes; spans: SpanDraft[] };
export type Totals = {
  signal: 'metrics';
  resource: ResourceAttributes;
  instruments: Instrument[];
  bounds: number[];
  since: number;
  time: number;
};
export type Draft = Spans | Totals;

export interface OpenTelemetry {
  api: typeof import('@opentelemetry/api');
  tracing: Pick<typeof import('@opentelemetry/sdk-trace'), 'TracerProvider' | 'AlwaysOnSampler'>;
  metrics: typeof import('@opentelemetry/sdk-metrics');
  resources: typeof import('@opentelemetry/resources');
  otlp: typeof import('@opentelemetry/otlp-transformer');
}

export type Encoder = ReturnType<typeof createEncoder>;

/**
 * Drafts -> OpenTelemetry's spans and OTLP/JSON, through a private provider that registers nothing.
 * It runs in the delivery thread, so it may use only its arguments.
 */
export function createEncoder({ api, tracing, metrics, resources, otlp }: OpenTelemetry, names: TelemetryNames) {
  const { Attr, EventName } = names;
  const kinds = { client: api.SpanKind.CLIENT, server: api.SpanKind.SERVER, internal: api.SpanKind.INTERNAL };
  const scopeOf = (resource: ResourceAttributes) => ({ name: 'a2ascope', version: String(resource[Attr.sdkVersion]) });
  const hrTime = (ms: number): HrTime => [Math.floor(ms / 1000), Math.floor((ms % 1000) * 1e6)];

  const ended: ReadableSpan[] = [];
  // A span's ids went out in headers and progress records long before the provider sees it.
  let ids = { traceId: '', spanId: '' };
  let latest: { resourceJson: string; tracer: Tracer } | undefined;

  function createTracer(resource: ResourceAttributes): Tracer {
    const scope = scopeOf(resource);
    return new tracing.TracerProvider({
      resource: resources.resourceFromAttributes(resource),
      sampler: new tracing.AlwaysOnSampler(),
      idGenerator: { generateTraceId: () => ids.traceId, generateSpanId: () => ids.spanId },
      spanLimits: { eventCountLimit: Number.POSITIVE_INFINITY, attributeCountLimit: Number.POSITIVE_INFINITY },
      spanProcessors: [{ onStart() {}, onEnd: (span) => ended.push(span), async forceFlush() {}, async shutdown() {} }],
    }).getTracer(scope.name, scope.version);
  }

  function toSpans(draft: Spans): ReadableSpan[] {
    const resourceJson = JSON.stringify(draft.resource);
    if (latest?.resourceJson !== resourceJson) latest = { resourceJson, tracer: createTracer(draft.resource) };
    // A draft that failed halfway has left its spans.
    ended.length = 0;
    for (const each of draft.spans) {
      const { name, side, parentId, startTime, exception, attributes } = each;
      ids = each.ids;
      const parent = parentId
        ? api.trace.setSpanContext(api.ROOT_CONTEXT, { ...each.ids, spanId: parentId })
        : api.ROOT_CONTEXT;
      const span = latest.tracer.startSpan(name, { kind: kinds[side], startTime: hrTime(startTime) }, parent);
      // As an option above, they would be copied three times.
      span.setAttributes(attributes);
      for (const { index, time, body } of each.chunks) {
        span.addEvent(EventName.chunk, { [Attr.chunkIndex]: index, [Attr.chunkBody]: body }, hrTime(time));
      }
      if (exception) span.addEvent('exception', exception.attributes, hrTime(exception.time));
      span.setStatus(each.status);
      span.end(hrTime(each.endTime));
    }
    return ended.splice(0);
  }

  function toProgressRecords(draft: Spans) {
    const resource = resources.resourceFromAttributes(draft.resource);
    const instrumentationScope = scopeOf(draft.resource);
    return draft.spans.map((span) => ({
      resource,
      instrumentationScope,
      eventName: EventName.progress,
      hrTime: hrTime(span.endTime),
      hrTimeObserved: hrTime(span.endTime),
      spanContext: span.ids,
      body: span.chunks.map((chunk) => ({ ...chunk })),
      attributes: span.attributes,
      droppedAttributesCount: 0,
    }));
  }

  function toMetric({ name, kind, unit, series }: Instrument, { since, time, bounds }: Totals): MetricData {
    const valueType = kind === 'histogram' ? api.ValueType.DOUBLE : api.ValueType.INT;
    const common = {
      descriptor: { name, unit, description: '', valueType },
      aggregationTemporality: metrics.AggregationTemporality.CUMULATIVE,
    };
    const times = { startTime: hrTime(since), endTime: hrTime(time) };
    const points = [...series.values()];
    if (kind !== 'histogram') {
      const dataPoints = points.map(({ attributes, sum }) => ({ ...times, attributes, value: sum }));
      return { ...common, dataPointType: metrics.DataPointType.SUM, isMonotonic: kind === 'counter', dataPoints };
    }
    const dataPoints = points.map(({ attributes, sum, count, buckets }) => ({
      ...times,
      attributes,
      value: { sum, count, buckets: { boundaries: bounds, counts: buckets } },
    }));
    return { ...common, dataPointType: metrics.DataPointType.HISTOGRAM, dataPoints };
  }

  function serialize(draft: Draft): Uint8Array | undefined {
    if (draft.signal === 'metrics') {
      const all = draft.instruments.map((instrument) => toMetric(instrument, draft));
      return otlp.JsonMetricsSerializer.serializeRequest({
        resource: resources.resourceFromAttributes(draft.resource),
        scopeMetrics: [{ scope: scopeOf(draft.resource), metrics: all }],
      });
    }
    return draft.signal === 'logs'
      ? otlp.JsonLogsSerializer.serializeRequest(toProgressRecords(draft))
      : otlp.JsonTraceSerializer.serializeRequest(toSpans(draft));
  }

  return { toSpans, toBytes: (draft: Draft) => serialize(draft) ?? new Uint8Array() };
}
