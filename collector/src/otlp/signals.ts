/** Turns one OTLP span, log record or metric point into the collector's record. */

import {
  type Attributes,
  type LogRecord,
  type MetricPoint,
  type MetricSeries,
  type Origin,
  SPAN_KINDS,
  SPAN_STATUSES,
  type SpanRecord,
} from '../model/records.js';
import {
  anyValue,
  attributes,
  enumerated,
  type Fields,
  has,
  InvalidData,
  list,
  nanoseconds,
  numeric,
  object,
  optionalId,
  requiredId,
  text,
} from './fields.js';

export function readSpan(item: unknown, origin: Origin): SpanRecord {
  const span = object(item, 'a span');
  const status = object(span.status, 'status');
  return {
    origin,
    traceId: requiredId(span.traceId, 16, 'traceId'),
    spanId: requiredId(span.spanId, 8, 'spanId'),
    parentSpanId: optionalId(span.parentSpanId, 8, 'parentSpanId'),
    name: text(span.name, 'name'),
    kind: enumerated(span.kind, SPAN_KINDS),
    startNano: nanoseconds(span.startTimeUnixNano, 'startTimeUnixNano'),
    endNano: nanoseconds(span.endTimeUnixNano, 'endTimeUnixNano'),
    status: enumerated(status.code, SPAN_STATUSES),
    statusMessage: text(status.message, "the status's message"),
    attributes: attributes(span.attributes),
    events: list(span.events, 'events').map((item) => {
      const event = object(item, 'an event');
      return {
        name: text(event.name, "an event's name"),
        timeNano: nanoseconds(event.timeUnixNano, "an event's timeUnixNano"),
        attributes: attributes(event.attributes),
      };
    }),
    links: list(span.links, 'links').map((item) => {
      const link = object(item, 'a link');
      return {
        traceId: optionalId(link.traceId, 16, "a link's traceId") ?? '',
        spanId: optionalId(link.spanId, 8, "a link's spanId") ?? '',
        attributes: attributes(link.attributes),
      };
    }),
  };
}

// Each covers four severity numbers, from 1.
const SEVERITIES = ['TRACE', 'DEBUG', 'INFO', 'WARN', 'ERROR', 'FATAL'];

export function readLog(item: unknown, origin: Origin): LogRecord {
  const log = object(item, 'a log record');
  const timeNano = nanoseconds(log.timeUnixNano, 'timeUnixNano');
  const severity = typeof log.severityNumber === 'number' ? SEVERITIES[(log.severityNumber - 1) >> 2] : undefined;
  const logAttributes = attributes(log.attributes);
  // Emitters older than the eventName field use this attribute.
  const namedByAttribute = logAttributes['event.name'];
  return {
    origin,
    traceId: optionalId(log.traceId, 16, 'traceId'),
    spanId: optionalId(log.spanId, 8, 'spanId'),
    timeNano: timeNano === '0' ? nanoseconds(log.observedTimeUnixNano, 'observedTimeUnixNano') : timeNano,
    severity: text(log.severityText, 'severityText') || (severity ?? ''),
    eventName: text(log.eventName, 'eventName') || (typeof namedByAttribute === 'string' ? namedByAttribute : ''),
    body: anyValue(log.body),
    attributes: logAttributes,
  };
}

export function readMetricPoint(
  item: unknown,
  metric: Fields,
  type: MetricSeries['type'],
  origin: Origin,
): { series: MetricSeries; point: MetricPoint } {
  const point = object(item, 'a data point');
  const data = object(metric[type], type);
  const name = text(metric.name, "a metric's name");
  if (name === '') throw new InvalidData('a metric has no name');
  const temporality = enumerated(data.aggregationTemporality, ['unspecified', 'delta', 'cumulative']);
  return {
    series: {
      origin,
      name,
      description: text(metric.description, 'description'),
      unit: text(metric.unit, 'unit'),
      type,
      temporality: temporality === 'unspecified' ? null : temporality,
      monotonic: data.isMonotonic === true,
      attributes: attributes(point.attributes),
    },
    point: {
      startNano: nanoseconds(point.startTimeUnixNano, 'startTimeUnixNano'),
      timeNano: nanoseconds(point.timeUnixNano, 'timeUnixNano'),
      values: pointValues(point, type),
    },
  };
}

function pointValues(point: Fields, type: MetricSeries['type']): Attributes {
  if (type === 'gauge' || type === 'sum') {
    const field = ['asInt', 'asDouble'].find((name) => has(point, name));
    return { value: field ? numeric(point[field], field) : null };
  }
  const values: Attributes = { count: numeric(point.count, 'count') };
  for (const name of ['sum', 'min', 'max']) {
    if (has(point, name)) values[name] = numeric(point[name], name);
  }
  if (type === 'histogram') {
    return {
      ...values,
      bucketCounts: numbers(point, 'bucketCounts'),
      explicitBounds: numbers(point, 'explicitBounds'),
    };
  }
  if (type === 'exponentialHistogram') {
    const [positive = null, negative = null] = ['positive', 'negative'].map((sign) => {
      const buckets = object(point[sign], sign);
      return { offset: numeric(buckets.offset, 'offset'), bucketCounts: numbers(buckets, 'bucketCounts') };
    });
    const [scale, zeroCount] = [numeric(point.scale, 'scale'), numeric(point.zeroCount, 'zeroCount')];
    return { ...values, scale, zeroCount, positive, negative };
  }
  const quantileValues = list(point.quantileValues, 'quantileValues').map((item) => {
    const { quantile, value } = object(item, 'a quantile');
    return { quantile: numeric(quantile, 'quantile'), value: numeric(value, 'value') };
  });
  return { ...values, quantileValues };
}

function numbers(fields: Fields, name: string): (number | string)[] {
  return list(fields[name], name).map((item) => numeric(item, name));
}
