/** The JSON that Jaeger's UI downloads, turned back into the spans that it was given. */

import { isObject, parseJson } from '#sdk/wire/json';
import { Attr } from '#sdk/wire/telemetry';
import { emptyBatch } from '../model/batches.js';
import { memoise } from '../model/collections.js';
import { type Attributes, asText, type Batch, SPAN_KINDS, type SpanRecord, type Value } from '../model/records.js';
import { cutBatch } from '../otlp/cut.js';
import { enumerated, type Fields, InvalidData, list, object, optionalId, requiredId, text } from '../otlp/fields.js';
import { redactBatch } from '../otlp/redact.js';
import type { Refusals } from '../otlp/reply.js';

/** Jaeger has no arrays, and writes them as JSON text. */
const ARRAYS: string[] = [Attr.referenceTaskIds, Attr.within];

export function isJaegerTrace(value: unknown): value is Fields & { traceID: unknown } {
  return isObject(value) && 'traceID' in value && 'spans' in value;
}

export function readJaegerTrace(trace: Fields): { batch: Batch; refusals: Refusals } {
  const batch = emptyBatch();
  const refusals: Refusals = { count: 0, reason: '' };
  const processes = object(trace.processes, 'processes');
  const resourceOf = memoise((process: unknown): Attributes => {
    const { serviceName, tags } = object(process, 'a process');
    return { [Attr.serviceName]: text(serviceName, 'serviceName'), ...readTags(tags) };
  });
  for (const [index, item] of list(trace.spans, 'spans').entries()) {
    try {
      const span = object(item, 'a span');
      batch.spans.push(readSpan(span, resourceOf(span.process ?? processes[text(span.processID, 'processID')])));
    } catch (error) {
      if (!(error instanceof InvalidData)) throw error;
      refusals.count += 1;
      refusals.reason ||= `spans[${index}]: ${error.message}`;
    }
  }
  cutBatch(batch);
  redactBatch(batch);
  return { batch, refusals };
}

function readSpan(span: Fields, resource: Attributes): SpanRecord {
  const {
    'span.kind': kind,
    error,
    'otel.status_code': statusCode,
    'otel.status_description': statusMessage,
    'otel.library.name': libraryName,
    'otel.library.version': libraryVersion,
    'otel.scope.name': name = libraryName,
    'otel.scope.version': version = libraryVersion,
    'internal.span.format': _,
    ...attributes
  } = readTags(span.tags);
  const { traceId, spanId } = idsOf(span);
  const references = list(span.references, 'references').map((item) => object(item, 'a reference'));
  const own = references.filter((reference) => idsOf(reference).traceId === traceId);
  const parent = own.find(({ refType }) => refType === 'CHILD_OF') ?? own[0];
  const startMicros = microseconds(span.startTime, 'startTime');
  return {
    origin: { resource, scope: { name: asText(name) ?? '', version: asText(version) ?? '', attributes: {} } },
    ...{ traceId, spanId, attributes },
    parentSpanId: optionalId(padded(parent?.spanID ?? span.parentSpanID, 16), 8, 'parentSpanID'),
    name: text(span.operationName, 'operationName'),
    kind: kind === undefined ? 'internal' : enumerated(kind, SPAN_KINDS),
    startNano: `${startMicros * 1000n}`,
    endNano: `${(startMicros + microseconds(span.duration ?? 0, 'duration')) * 1000n}`,
    status: `${error}` === 'true' || statusCode === 'ERROR' ? 'error' : statusCode === 'OK' ? 'ok' : 'unset',
    statusMessage: asText(statusMessage) ?? '',
    events: list(span.logs, 'logs').map((item) => {
      const log = object(item, 'a log');
      const { event, ...fields } = readTags(log.fields);
      const timeNano = `${microseconds(log.timestamp, "a log's timestamp") * 1000n}`;
      return { name: asText(event) ?? '', timeNano, attributes: fields };
    }),
    links: references.flatMap((reference) => (reference === parent ? [] : { ...idsOf(reference), attributes: {} })),
  };
}

/** Jaeger leaves out the leading zeros of an id. */
function padded(id: unknown, digits: number): string {
  return text(id, 'an id').padStart(digits, '0');
}

function idsOf({ traceID, spanID }: Fields): { traceId: string; spanId: string } {
  return {
    traceId: requiredId(padded(traceID, 32), 16, 'traceID'),
    spanId: requiredId(padded(spanID, 16), 8, 'spanID'),
  };
}

function microseconds(value: unknown, what: string): bigint {
  if (typeof value === 'number' && value >= 0 && value <= Number.MAX_SAFE_INTEGER) return BigInt(Math.round(value));
  throw new InvalidData(`${what} must be a number of microseconds`);
}

function readTags(tags: unknown): Attributes {
  return Object.fromEntries(
    list(tags, 'tags').map((item) => {
      const { key, value = null } = object(item, 'a tag');
      const name = text(key, "a tag's key");
      if (typeof value === 'object' && value !== null) throw new InvalidData(`the tag ${name} must have a plain value`);
      const parsed = ARRAYS.includes(name) && parseJson(String(value));
      return [name, (Array.isArray(parsed) ? parsed.filter((one) => typeof one === 'string') : value) as Value];
    }),
  );
}
