/** Recordings -> batches of plain data, which can cross to the delivery thread. */
import { Attr } from '../wire/telemetry.js';
import type { Draft, SpanDraft } from './delivery/encoder.js';
import type { ResourceAttributes } from './delivery/heartbeat.js';
import type { Batch } from './delivery/outbox.js';
import { DURATION_BOUNDS, type Instrument } from './metrics.js';
import { type Attributes, type Chunk, now, type Recording, Status } from './recording.js';

const SPANS_PER_BATCH = 512;
const BYTES_PER_BATCH = 2 * 1024 * 1024;
/** Roughly what a record, and each of its attributes and chunks, takes besides its text. */
const [RECORD_BYTES, ENTRY_BYTES] = [256, 64];

export function draftOf(recording: Recording, attributes: Attributes, chunks: Chunk[]): SpanDraft {
  const { ids, parentId, name, side, startTime, endTime = now(), exception, sequence } = recording;
  const status = statusOf(recording);
  return { ids, parentId, name, side, startTime, endTime, exception, status, sequence, attributes, chunks };
}

function statusOf({ attributes, exception, markedOk }: Recording): SpanDraft['status'] {
  const type = attributes[Attr.errorType];
  if (markedOk || type === undefined) return { code: markedOk ? Status.ok : Status.unset };
  const message = attributes[Attr.errorMessage] ?? exception?.attributes['exception.message'] ?? type;
  return { code: Status.error, message: String(message) };
}

function asProgress(span: SpanDraft): SpanDraft {
  const attributes = {
    ...span.attributes,
    [Attr.sequence]: span.sequence,
    [Attr.spanName]: span.name,
    [Attr.spanKind]: span.side,
    [Attr.spanStart]: span.startTime,
    ...(span.parentId ? { [Attr.spanParent]: span.parentId } : {}),
  };
  return { ...span, attributes };
}

export function spanBatches(resource: ResourceAttributes, finished: SpanDraft[]): Batch[] {
  return split(finished).map(({ spans, bytes }) => ({
    ...batch({ signal: 'traces', resource, spans }, bytes, spans.length),
    ends: spans.filter(({ sequence }) => sequence > 0).map(({ ids }) => ids.spanId),
  }));
}

export function progressBatches(resource: ResourceAttributes, news: SpanDraft[]): Batch[] {
  return split(news.map(asProgress)).map(({ spans, bytes }) => ({
    ...batch({ signal: 'logs', resource, spans }, bytes, spans.length),
    opens: spans.filter(({ sequence }) => sequence === 0).map(({ ids }) => ids.spanId),
  }));
}

export function metricsBatch(resource: ResourceAttributes, instruments: Instrument[], since: number): Batch {
  const bytes = instruments.reduce((sum, { series }) => sum + series.size * RECORD_BYTES, 0);
  return batch({ signal: 'metrics', resource, instruments, bounds: DURATION_BOUNDS, since, time: now() }, bytes, 0);
}

function batch(body: Draft, bytes: number, records: number): Batch {
  return { signal: body.signal, body, bytes, records, opens: [], ends: [] };
}

function entryBytes(text: string): number {
  return ENTRY_BYTES + (text.length > ENTRY_BYTES ? Buffer.byteLength(text) : text.length);
}

function split(spans: SpanDraft[]): { spans: SpanDraft[]; bytes: number }[] {
  const groups: ReturnType<typeof split> = [];
  for (const span of spans) {
    let group = groups.at(-1);
    if (!group || group.bytes >= BYTES_PER_BATCH || group.spans.length === SPANS_PER_BATCH) {
      group = { spans: [], bytes: 0 };
      groups.push(group);
    }
    group.spans.push(span);
    group.bytes += RECORD_BYTES;
    for (const key in span.attributes) group.bytes += entryBytes(String(span.attributes[key]));
    for (const chunk of span.chunks) group.bytes += entryBytes(chunk.body);
  }
  return groups;
}
