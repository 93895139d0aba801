/**
 * The spans and progress records of one trace that arrived together share a row, a *segment*, since a row and a start
 * of the compressor each cost more than a span does. Beside the packed records, its columns list what it holds:
 *
 * - `span_ids`: of its spans, which come first. `copy_ids` repeats those that are the SDK's copies of a host's spans.
 * - `progress_ids`: for each progress record, its span's id and a digest.
 * - `bodies`: for each body that the trace did not have yet, a digest and its offset in the segment's text.
 */

import type { Arrived, LogRecord, Origin, SpanRecord, Value } from '../../../model/records.js';

/** In hex digits. Digests are only compared within a trace, where 96 bits keep a collision out of reach. */
export const [ID_DIGITS, DIGEST_DIGITS, OFFSET_DIGITS] = [16, 24, 8];

export type SegmentRecord = SpanRecord | (LogRecord & { spanId: string });

export const isSpan = (record: SpanRecord | LogRecord): record is SpanRecord => 'kind' in record;

export function splitHex(hex: string, digits: number): string[] {
  const items: string[] = [];
  for (let at = 0; at < hex.length; at += digits) items.push(hex.slice(at, at + digits));
  return items;
}

/** Span ids do not compress, and have their own columns. */
export function toFields(record: SegmentRecord, origin: number): Value[] {
  if (!isSpan(record))
    return [origin, record.timeNano, record.severity, record.eventName, record.body, record.attributes];
  const { parentSpanId, name, kind, startNano, endNano, status, statusMessage, attributes, events, links } = record;
  return [origin, parentSpanId, name, kind, startNano, endNano, status, statusMessage, attributes, events, links];
}

type Known = { origin: Origin; traceId: string; spanId: string; arrivedMs: number };

export function toSpan(fields: Value[], { origin, traceId, spanId, arrivedMs }: Known): Arrived<SegmentRecord> {
  const [, parentSpanId, name, kind, startNano, endNano, status, statusMessage, attributes, events, links] = fields;
  const span = {
    origin,
    traceId,
    spanId,
    parentSpanId,
    name,
    kind,
    startNano,
    endNano,
    status,
    statusMessage,
    attributes,
    events,
    links,
    arrivedMs,
  };
  return span as Arrived<SegmentRecord>;
}

export function toProgress(fields: Value[], { origin, traceId, spanId, arrivedMs }: Known): Arrived<SegmentRecord> {
  const [, timeNano, severity, eventName, body, attributes] = fields;
  return {
    origin,
    traceId,
    spanId,
    timeNano,
    severity,
    eventName,
    body,
    attributes,
    arrivedMs,
  } as Arrived<SegmentRecord>;
}
