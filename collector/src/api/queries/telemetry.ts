/** Traces, logs and metrics as they were sent, A2A or not. */

import { EventName } from '#sdk/wire/telemetry';
import { compareText } from '../../model/collections.js';
import { durationMs, type LogRecord, type SpanRecord, serviceOf, toMs } from '../../model/records.js';
import type { Page, PageRequest, Store } from '../../store/store.js';
import type { Log, Metric, Span, Trace, TraceSummary } from '../schemas/traces.js';
import { boundedRange, mapPage, pageOf, type Range, toTime } from './parameters.js';

export async function findTraces(
  store: Store,
  query: Partial<PageRequest> & { service?: string },
): Promise<Page<TraceSummary>> {
  const page = await store.findTraces({ service: query.service || undefined }, pageOf(query));
  return mapPage(page, ({ startMs, ...trace }) => ({ ...trace, startedAt: toTime(startMs) }));
}

export async function getTrace(store: Store, traceId: string): Promise<Trace | null> {
  const [trace] = await store.getTraces([traceId.toLowerCase()]);
  if (!trace) return null;
  const spans = trace.spans.sort((a, b) => toMs(a.startNano) - toMs(b.startNano) || compareText(a.spanId, b.spanId));
  const logs = trace.logs.filter((log) => log.eventName !== EventName.progress);
  return {
    id: trace.traceId,
    conversationId: (await store.getConversationTraces(trace.traceId))?.id ?? null,
    spans: spans.map(toSpan),
    logs: logs.sort((a, b) => toMs(a.timeNano) - toMs(b.timeNano)).map(toLog),
  };
}

export async function findLogs(store: Store, query: Partial<PageRequest>): Promise<Page<Log>> {
  return mapPage(await store.findLogs(pageOf(query)), toLog);
}

export async function findMetrics(
  store: Store,
  query: Range & Partial<PageRequest> & { service?: string; name?: string },
): Promise<Page<Metric>> {
  const page = await store.findMetrics(
    { service: query.service, name: query.name, ...boundedRange(query) },
    pageOf(query),
  );
  return mapPage(page, ({ origin, points, ...series }) => ({
    ...series,
    service: serviceOf(origin),
    resource: origin.resource,
    points: points.map(({ timeNano, startNano, values }) => ({
      at: timeOf(timeNano),
      since: timeOf(startNano),
      values,
    })),
  }));
}

function timeOf(nano: string): string {
  return toTime(toMs(nano));
}

function toSpan(span: SpanRecord): Span {
  const { spanId, parentSpanId, name, kind, status, statusMessage, attributes, links, origin } = span;
  return {
    ...{ spanId, parentSpanId, name, kind, status, statusMessage, attributes, links },
    service: serviceOf(origin),
    scope: origin.scope.name,
    resource: origin.resource,
    startedAt: timeOf(span.startNano),
    startTimeUnixNano: span.startNano,
    endTimeUnixNano: span.endNano,
    durationMs: durationMs(span),
    events: span.events.map(({ timeNano, ...event }) => ({ ...event, at: timeOf(timeNano) })),
  };
}

function toLog({ origin, timeNano, traceId, spanId, severity, eventName, body, attributes }: LogRecord): Log {
  return { at: timeOf(timeNano), service: serviceOf(origin), traceId, spanId, severity, eventName, body, attributes };
}
