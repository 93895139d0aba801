/** Records as OTLP JSON, which `decode.ts` reads back to the same records. */

import { groupBy, memoise } from '../model/collections.js';
import {
  type Attributes,
  type LogRecord,
  type Origin,
  SPAN_KINDS,
  SPAN_STATUSES,
  type SpanRecord,
  type Value,
} from '../model/records.js';

export function encodeRecords(spans: SpanRecord[], logs: LogRecord[]) {
  return {
    resourceSpans: nest(spans, (scope, own) => ({ scope, spans: own.map(encodeSpan) })).map(({ resource, scopes }) => ({
      resource,
      scopeSpans: scopes,
    })),
    resourceLogs: nest(logs, (scope, own) => ({ scope, logRecords: own.map(encodeLog) })).map(
      ({ resource, scopes }) => ({ resource, scopeLogs: scopes }),
    ),
  };
}

function nest<Item extends { origin: Origin }>(items: Item[], encode: (scope: object, own: Item[]) => object) {
  const keyOf = memoise((part: object) => JSON.stringify(part));
  return [...groupBy(items, ({ origin }) => keyOf(origin.resource)).values()].map((ofResource) => ({
    resource: { attributes: encodeAttributes((ofResource[0] as Item).origin.resource) },
    scopes: [...groupBy(ofResource, ({ origin }) => keyOf(origin.scope)).values()].map((own) => {
      const { scope } = (own[0] as Item).origin;
      return encode({ ...scope, attributes: encodeAttributes(scope.attributes) }, own);
    }),
  }));
}

function encodeSpan(span: SpanRecord): object {
  return {
    traceId: span.traceId,
    spanId: span.spanId,
    parentSpanId: span.parentSpanId ?? undefined,
    name: span.name,
    kind: SPAN_KINDS.indexOf(span.kind),
    startTimeUnixNano: span.startNano,
    endTimeUnixNano: span.endNano,
    status: { code: SPAN_STATUSES.indexOf(span.status), message: span.statusMessage || undefined },
    attributes: encodeAttributes(span.attributes),
    events: span.events.map(({ name, timeNano, attributes }) => {
      return { name, timeUnixNano: timeNano, attributes: encodeAttributes(attributes) };
    }),
    links: span.links.map((link) => ({ ...link, attributes: encodeAttributes(link.attributes) })),
  };
}

function encodeLog(log: LogRecord): object {
  return {
    traceId: log.traceId ?? undefined,
    spanId: log.spanId ?? undefined,
    timeUnixNano: log.timeNano,
    severityText: log.severity || undefined,
    eventName: log.eventName || undefined,
    body: encodeValue(log.body),
    attributes: encodeAttributes(log.attributes),
  };
}

function encodeAttributes(attributes: Attributes): object[] {
  return Object.entries(attributes).map(([key, value]) => ({ key, value: encodeValue(value) }));
}

function encodeValue(value: Value): object {
  if (value === null) return {};
  if (typeof value === 'string') return { stringValue: value };
  if (typeof value === 'boolean') return { boolValue: value };
  if (typeof value === 'number') return Number.isSafeInteger(value) ? { intValue: `${value}` } : { doubleValue: value };
  if (Array.isArray(value)) return { arrayValue: { values: value.map(encodeValue) } };
  return { kvlistValue: { values: encodeAttributes(value) } };
}
