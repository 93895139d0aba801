/** Traces, logs and metrics as they were sent, A2A or not. */

import { EventName } from '#sdk/wire/telemetry';
import { compareText } from '../../model/collections.js';
import { durationMs, type LogRecord, type SpanRecord, serviceOf, toMs } from '../../model/records.js';
import type { Page, PageRequest, Store, TraceFilter } from '../../store/store.js';
import type { Log, Metric, Span, Trace, TracePage, TraceQuery } from '../schemas/traces.js';
import {
  boundedRange,
  InvalidQuery,
  mapPage,
  pageOf,
  parseDurations,
  parseRange,
  type Range,
  toTime,
} from './parameters.js';

export async function findTraces(store: Store, query: TraceQuery): Promise<TracePage> {
  const filter = {
    service: query.service || undefined,
    hasErrors: query.errors,
    attribute: parseAttribute(query.attribute),
  };
  const page = await store.findTraces({ ...filter, ...parseRange(query), ...parseDurations(query) }, pageOf(query));
  return {
    ...mapPage(page, ({ startMs, ...trace }) => ({ ...trace, startedAt: toTime(startMs) })),
    cutShort: page.scannedToMs !== null,
    scannedTo: page.scannedToMs === null ? null : toTime(page.scannedToMs),
  };
}

function parseAttribute(text = ''): TraceFilter['attribute'] {
  if (text.trim() === '') return undefined;
  const [name = '', ...rest] = text.split('=');
  const key = name.trim();
  if (key === '') throw new InvalidQuery('attribute must be a key, or key=value');
  return rest.length > 0 ? { key, value: rest.join('=').trim() } : { key };
}

export async function getSpan(store: Store, traceId: string, spanId: string): Promise<Span | null> {
  const [span] = (await store.getSpans(traceId.toLowerCase(), [spanId])).spans;
  return span ? toSpan(span) : null;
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

export async function findLogs(store: Store, query: Partial<PageRequest> & { traceId?: string }): Promise<Page<Log>> {
  return mapPage(await store.findLogs({ traceId: query.traceId || undefined }, pageOf(query)), toLog);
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
