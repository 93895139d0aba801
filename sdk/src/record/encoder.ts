/** Recordings -> OTLP/JSON, through a private provider that reads no `OTEL_*` setting and registers nothing. */
import type { HrTime } from '@opentelemetry/api';
import type { MetricData } from '@opentelemetry/sdk-metrics';
import type { ReadableSpan } from '@opentelemetry/sdk-trace';
import { Attr, EventName } from '../wire/telemetry.js';
import type { ResourceAttributes } from './delivery/heartbeat.js';
import type { Batch } from './delivery/outbox.js';
import { DURATION_BOUNDS, type Instrument } from './metrics.js';
import loadOpenTelemetry from './otel.cjs';
import { type Attributes, type Chunk, now, type Recording } from './recording.js';
import { SDK_VERSION } from './resource.js';

export interface Report {
  recording: Recording;
  attributes: Attributes;
  chunks: Chunk[];
}

export type Encoder = ReturnType<typeof createEncoder>;

const SCOPE = { name: 'a2ascope', version: SDK_VERSION };

function hrTime(ms: number): HrTime {
  return [Math.floor(ms / 1000), Math.floor((ms % 1000) * 1e6)];
}

function batch(signal: Batch['signal'], body: Uint8Array | undefined, rest: Partial<Batch>): Batch {
  return { signal, body: body ?? new Uint8Array(), records: 0, opens: [], ends: [], ...rest };
}

export function createEncoder(resourceAttributes: ResourceAttributes) {
  const { api, tracing, metrics, resources, otlp } = loadOpenTelemetry();
  const resource = resources.resourceFromAttributes(resourceAttributes);
  const kinds = { client: api.SpanKind.CLIENT, server: api.SpanKind.SERVER, internal: api.SpanKind.INTERNAL };
  const ended: ReadableSpan[] = [];
  // A span's ids went out in headers and progress records long before the provider sees it.
  let ids = { traceId: '', spanId: '' };
  const tracer = new tracing.TracerProvider({
    resource,
    sampler: new tracing.AlwaysOnSampler(),
    idGenerator: { generateTraceId: () => ids.traceId, generateSpanId: () => ids.spanId },
    spanLimits: { eventCountLimit: Number.POSITIVE_INFINITY },
    spanProcessors: [{ onStart() {}, onEnd: (span) => ended.push(span), async forceFlush() {}, async shutdown() {} }],
  }).getTracer(SCOPE.name, SCOPE.version);

  function replay({ recording, attributes, chunks }: Report): void {
    const { name, side, parentId, startTime, exception } = recording;
    ids = recording.ids;
    const parent = parentId
      ? api.trace.setSpanContext(api.ROOT_CONTEXT, { ...recording.ids, spanId: parentId })
      : api.ROOT_CONTEXT;
    const span = tracer.startSpan(name, { kind: kinds[side], attributes, startTime: hrTime(startTime) }, parent);
    for (const { index, time, body } of chunks) {
      span.addEvent(EventName.chunk, { [Attr.chunkIndex]: index, [Attr.chunkBody]: body }, hrTime(time));
    }
    if (exception) span.addEvent('exception', exception.attributes, hrTime(exception.time));
    if (attributes[Attr.errorType] !== undefined) {
      const message = attributes[Attr.errorMessage] ?? exception?.attributes['exception.message'];
      span.setStatus({ code: api.SpanStatusCode.ERROR, message: String(message ?? attributes[Attr.errorType]) });
    }
    if (recording.markedOk) span.setStatus({ code: api.SpanStatusCode.OK });
    span.end(hrTime(recording.endTime ?? now()));
  }

  function spans(reports: Report[]): Batch {
    for (const report of reports) replay(report);
    const ends = reports.filter(({ recording }) => recording.sequence > 0).map(({ recording }) => recording.ids.spanId);
    return batch('traces', otlp.JsonTraceSerializer.serializeRequest(ended.splice(0)), {
      records: reports.length,
      ends,
    });
  }

  function progress(reports: Report[]): Batch {
    const time = hrTime(now());
    const opens = reports
      .filter(({ recording }) => recording.sequence === 0)
      .map(({ recording }) => recording.ids.spanId);
    const records = reports.map(({ recording, attributes, chunks }) => ({
      resource,
      instrumentationScope: SCOPE,
      eventName: EventName.progress,
      hrTime: time,
      hrTimeObserved: time,
      spanContext: recording.ids,
      body: chunks.map((chunk) => ({ ...chunk })),
      attributes: {
        ...attributes,
        [Attr.sequence]: recording.sequence++,
        [Attr.spanName]: recording.name,
        [Attr.spanKind]: recording.side,
        [Attr.spanStart]: recording.startTime,
        ...(recording.parentId ? { [Attr.spanParent]: recording.parentId } : {}),
      },
      droppedAttributesCount: 0,
    }));
    return batch('logs', otlp.JsonLogsSerializer.serializeRequest(records), { records: reports.length, opens });
  }

  function metricData({ name, kind, unit, series }: Instrument, since: number): MetricData {
    const valueType = kind === 'histogram' ? api.ValueType.DOUBLE : api.ValueType.INT;
    const common = {
      descriptor: { name, unit, description: '', valueType },
      aggregationTemporality: metrics.AggregationTemporality.CUMULATIVE,
    };
    const times = { startTime: hrTime(since), endTime: hrTime(now()) };
    const points = [...series.values()];
    if (kind !== 'histogram') {
      const dataPoints = points.map(({ attributes, sum }) => ({ ...times, attributes, value: sum }));
      return { ...common, dataPointType: metrics.DataPointType.SUM, isMonotonic: kind === 'counter', dataPoints };
    }
    const dataPoints = points.map(({ attributes, sum, count, buckets }) => ({
      ...times,
      attributes,
      value: { sum, count, buckets: { boundaries: DURATION_BOUNDS, counts: buckets } },
    }));
    return { ...common, dataPointType: metrics.DataPointType.HISTOGRAM, dataPoints };
  }

  function totals(instruments: Instrument[], since: number): Batch {
    const scopeMetrics = [{ scope: SCOPE, metrics: instruments.map((instrument) => metricData(instrument, since)) }];
    return batch('metrics', otlp.JsonMetricsSerializer.serializeRequest({ resource, scopeMetrics }), {});
  }

  return { spans, progress, totals };
}
