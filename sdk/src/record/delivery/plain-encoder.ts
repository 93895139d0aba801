import type { Instrument } from '../metrics.js';
import type { Draft, SpanDraft, Totals } from './encoder.js';
import type { TelemetryNames } from './heartbeat.js';

/**
 * A draft as OTLP/JSON with no library, for when OpenTelemetry is not loaded: an exit cannot wait for it, and a bundle
 * hides it. It runs in the delivery thread, so it may use only its arguments.
 */
export function encodePlainly(draft: Draft, { Attr, EventName }: TelemetryNames): string {
  const [cumulative, kinds] = [2, { internal: 1, server: 2, client: 3 }];
  const nanos = (ms: number) => `${Math.floor(ms / 1000)}${String(Math.floor((ms % 1000) * 1e6)).padStart(9, '0')}`;
  const keyValues = (attributes: object) =>
    Object.entries(attributes).map(([key, value]) => ({ key, value: anyValue(value) }));

  function anyValue(value: unknown): object {
    if (typeof value === 'string') return { stringValue: value };
    if (typeof value === 'boolean') return { boolValue: value };
    if (typeof value === 'number') return Number.isInteger(value) ? { intValue: value } : { doubleValue: value };
    if (Array.isArray(value)) return { arrayValue: { values: value.map(anyValue) } };
    return value ? { kvlistValue: { values: keyValues(value) } } : {};
  }

  function event(name: string, time: number, attributes: object) {
    return { name, timeUnixNano: nanos(time), attributes: keyValues(attributes) };
  }

  function span({ ids, parentId, name, side, startTime, endTime, attributes, chunks, exception, status }: SpanDraft) {
    const events = chunks.map(({ index, time, body }) =>
      event(EventName.chunk, time, { [Attr.chunkIndex]: index, [Attr.chunkBody]: body }),
    );
    if (exception) events.push(event('exception', exception.time, exception.attributes));
    return {
      traceId: ids.traceId,
      spanId: ids.spanId,
      parentSpanId: parentId,
      name,
      kind: kinds[side],
      startTimeUnixNano: nanos(startTime),
      endTimeUnixNano: nanos(endTime),
      attributes: keyValues(attributes),
      events,
      status,
    };
  }

  function progressRecord({ ids, endTime, attributes, chunks }: SpanDraft) {
    return {
      traceId: ids.traceId,
      spanId: ids.spanId,
      eventName: EventName.progress,
      timeUnixNano: nanos(endTime),
      attributes: keyValues(attributes),
      body: anyValue(chunks),
    };
  }

  function metric({ name, kind, unit, series }: Instrument, { since, time, bounds }: Totals) {
    const dataPoints = [...series.values()].map(({ attributes, sum, count, buckets }) => ({
      attributes: keyValues(attributes),
      startTimeUnixNano: nanos(since),
      timeUnixNano: nanos(time),
      ...(kind === 'histogram' ? { sum, count, bucketCounts: buckets, explicitBounds: bounds } : { asInt: sum }),
    }));
    const data = { aggregationTemporality: cumulative, dataPoints };
    return kind === 'histogram'
      ? { name, unit, histogram: data }
      : { name, unit, sum: { ...data, isMonotonic: kind === 'counter' } };
  }

  const resource = { attributes: keyValues(draft.resource) };
  const scope = { name: 'a2ascope', version: draft.resource[Attr.sdkVersion] };
  if (draft.signal === 'metrics') {
    const metrics = draft.instruments.map((instrument) => metric(instrument, draft));
    return JSON.stringify({ resourceMetrics: [{ resource, scopeMetrics: [{ scope, metrics }] }] });
  }
  return JSON.stringify(
    draft.signal === 'logs'
      ? { resourceLogs: [{ resource, scopeLogs: [{ scope, logRecords: draft.spans.map(progressRecord) }] }] }
      : { resourceSpans: [{ resource, scopeSpans: [{ scope, spans: draft.spans.map(span) }] }] },
  );
}
