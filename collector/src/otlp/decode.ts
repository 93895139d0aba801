import { gunzipSync } from 'node:zlib';
import { inWords, LIMITS } from '../model/limits.js';
import { type Batch, isObject, METRIC_TYPES, type Origin } from '../model/records.js';
import { decodeText } from '../model/text.js';
import { cutBatch } from './cut.js';
import { attributes, type Fields, has, InvalidData, list, object, text } from './fields.js';
import { checkProtobufValues, checkValues, measureJson, TooLarge } from './measure.js';
import { type Encoding, messageType, SIGNALS, type Signal } from './protocol.js';
import { redactBatch } from './redact.js';
import type { Refusals } from './reply.js';
import { readLog, readMetricPoint, readSpan } from './signals.js';

export const MAX_REQUEST_BYTES = LIMITS.requestBytes;

export interface ExportRequest {
  signal: Signal;
  encoding: Encoding;
  gzipped: boolean;
  body: Uint8Array;
  /** For how long the collector has chosen to keep it waiting. */
  heldMs?: number;
}

export type Decoded =
  { outcome: 'decoded'; batch: Batch; refusals: Refusals } | { outcome: 'invalid' | 'too-large'; message: string };

export const NESTING: Record<Signal, { resources: string; scopes: string; items: string }> = {
  traces: { resources: 'resourceSpans', scopes: 'scopeSpans', items: 'spans' },
  logs: { resources: 'resourceLogs', scopes: 'scopeLogs', items: 'logRecords' },
  metrics: { resources: 'resourceMetrics', scopes: 'scopeMetrics', items: 'metrics' },
};

/** A fault in one span, log record or data point refuses that item alone; a fault around them refuses the request. */
export function decodeRequest(request: ExportRequest): Decoded {
  try {
    const body = request.gzipped ? inflate(request.body) : request.body;
    if (body === undefined) {
      return { outcome: 'too-large', message: `The body is over ${MAX_REQUEST_BYTES} bytes once decompressed` };
    }
    const message = request.encoding === 'json' ? parseJson(body, request.signal) : parseProtobuf(body, request.signal);
    return { outcome: 'decoded', ...readBatch(message, request.signal, 0, LIMITS.requestRecords) };
  } catch (error) {
    if (error instanceof InvalidData) return { outcome: 'invalid', message: error.message };
    if (error instanceof TooLarge) return { outcome: 'too-large', message: error.message };
    throw error;
  }
}

function inflate(body: Uint8Array): Uint8Array | undefined {
  try {
    return body.length === 0 ? body : gunzipSync(body, { maxOutputLength: MAX_REQUEST_BYTES });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE') return undefined;
    throw new InvalidData(`The body is not valid gzip: ${(error as Error).message}`);
  }
}

function parseJson(body: Uint8Array, signal: Signal): Fields {
  if (body.length === 0) return {};
  if (body[0] === 0x1f && body[1] === 0x8b) throw new InvalidData('The body is gzipped: send Content-Encoding: gzip');
  const json = decodeText(body);
  if (json.length > LIMITS.requestValues) checkValues(measureJson(json).values);
  let message: unknown;
  try {
    message = JSON.parse(json);
  } catch (error) {
    throw new InvalidData(`The body is not valid JSON: ${(error as Error).message}`);
  }
  const expected = NESTING[signal].resources;
  if (!isObject(message)) throw new InvalidData(`The body must be an object with "${expected}"`);
  if (!(expected in message)) refuseMisplacedData(message, expected);
  return message;
}

/** Unknown fields must be ignored, but a 200 for these would acknowledge data that was not stored. */
function refuseMisplacedData(message: Fields, expected: string): void {
  for (const signal of SIGNALS) {
    const { resources } = NESTING[signal];
    if (resources in message) throw new InvalidData(`The body holds "${resources}": send it to /v1/${signal}`);
  }
  const snakeCase = Object.keys(message).find((key) => /^resource_(spans|logs|metrics)$/.test(key));
  if (snakeCase) throw new InvalidData(`OTLP JSON uses lowerCamelCase keys: "${expected}", not "${snakeCase}"`);
}

function parseProtobuf(body: Uint8Array, signal: Signal): Fields {
  try {
    const buffer = Buffer.from(body.buffer, body.byteOffset, body.length);
    if (body.length > LIMITS.requestValues) checkProtobufValues(messageType(signal), buffer);
    return messageType(signal).decode(buffer) as unknown as Fields;
  } catch (error) {
    if (error instanceof TooLarge) throw error;
    throw new InvalidData(`The body is not OTLP protobuf for ${signal}: ${(error as Error).message}`);
  }
}

/** `firstIndex` is where the message's resources stood in a longer list. */
export function readBatch(
  message: Fields,
  signal: Signal,
  firstIndex = 0,
  maxRecords = Number.POSITIVE_INFINITY,
): { batch: Batch; refusals: Refusals } {
  const batch: Batch = { spans: [], logs: [], metrics: [] };
  const refusals: Refusals = { count: 0, reason: '' };
  const attempt = (where: string, read: () => void): void => {
    try {
      read();
    } catch (error) {
      if (!(error instanceof InvalidData)) throw error;
      refusals.count += 1;
      refusals.reason ||= `${where}: ${error.message}`;
    }
    if (batch.spans.length + batch.logs.length + batch.metrics.length + refusals.count > maxRecords) {
      throw new TooLarge(`The body holds over ${inWords(maxRecords)} records. Send smaller batches`);
    }
  };

  for (const { origin, items, path } of scopesOf(message, signal, firstIndex)) {
    for (const [index, item] of items.entries()) {
      const where = `${path}[${index}]`;
      attempt(where, () => {
        if (signal === 'traces') return batch.spans.push(readSpan(item, origin));
        if (signal === 'logs') return batch.logs.push(readLog(item, origin));
        const metric = object(item, 'a metric');
        const type = METRIC_TYPES.find((name) => has(metric, name));
        if (!type) return;
        for (const point of list(object(metric[type], type).dataPoints, 'dataPoints')) {
          attempt(where, () => batch.metrics.push(readMetricPoint(point, metric, type, origin)));
        }
      });
    }
  }
  cutBatch(batch);
  redactBatch(batch);
  return { batch, refusals };
}

function* scopesOf(
  message: Fields,
  signal: Signal,
  firstIndex: number,
): Generator<{ origin: Origin; items: unknown[]; path: string }> {
  const names = NESTING[signal];
  for (const [resourceIndex, resourceItem] of list(message[names.resources], names.resources).entries()) {
    const resourcePath = `${names.resources}[${firstIndex + resourceIndex}]`;
    const group = object(resourceItem, resourcePath);
    const resource = attributes(object(group.resource, `${resourcePath}.resource`).attributes);
    for (const [scopeIndex, scopeItem] of list(group[names.scopes], `${resourcePath}.${names.scopes}`).entries()) {
      const scopePath = `${resourcePath}.${names.scopes}[${scopeIndex}]`;
      const scoped = object(scopeItem, scopePath);
      const fields = object(scoped.scope, `${scopePath}.scope`);
      const scope = {
        name: text(fields.name, "a scope's name"),
        version: text(fields.version, "a scope's version"),
        attributes: attributes(fields.attributes),
      };
      const path = `${scopePath}.${names.items}`;
      yield { origin: { resource, scope }, items: list(scoped[names.items], path), path };
    }
  }
}
