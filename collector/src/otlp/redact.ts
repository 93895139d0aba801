/**
 * Applies the SDKs' rules for secrets to whatever arrives, since other senders and files have had none applied. What an
 * SDK has already redacted comes through unchanged.
 */

import { createRedactor, isSecretField, isSecretHeader, REDACTED } from '#sdk/record/redact';
import { Attr } from '#sdk/wire/telemetry';
import { type Attributes, type Batch, isObject, type Origin, type Value } from '../model/records.js';
import { InvalidData } from './fields.js';

const redactor = createRedactor();

/** In a card, names such as `apiKey` below these describe a secret without holding one. */
const DESCRIBES_SECRETS = /^security_?(schemes|requirements)?$/i;
/** What an SDK leaves of an `authorization` header. */
const DESCRIBED = /^([a-z]{1,9} )?\[redacted\]( exp=\d+)?( fingerprint=[\da-f]{8})?$/i;
const HEADER_ATTRIBUTE = /^(?:http\.(?:request|response)\.header|rpc\.(?:grpc\.)?(?:request|response)\.metadata)\.(.+)/;
const HEADER_LISTS: string[] = [Attr.requestHeaders, Attr.responseHeaders];

/** JSON that is nested deeper is searched as text. */
const MAX_DEPTH = 100;

interface Place {
  depth: number;
  /** Inside a text that was parsed. Its own strings are not parsed again. */
  isParsed?: boolean;
  holds?: 'headers' | 'descriptions';
}

export function redactBatch({ spans, logs, metrics }: Batch): void {
  const origins = new Set<Origin>();
  for (const span of spans) {
    origins.add(span.origin);
    span.statusMessage = redactor.text(span.statusMessage);
    for (const named of [span, ...span.events]) named.name = redactor.text(named.name);
    for (const part of [span, ...span.events, ...span.links]) part.attributes = redactValue(part.attributes);
  }
  for (const log of logs) {
    origins.add(log.origin);
    log.eventName = redactor.text(log.eventName);
    log.body = redactValue(log.body);
    log.attributes = redactValue(log.attributes);
  }
  for (const { series } of metrics) {
    origins.add(series.origin);
    series.name = redactor.text(series.name);
    series.description = redactor.text(series.description);
    series.attributes = redactValue(series.attributes);
  }
  for (const origin of origins) {
    origin.resource = redactValue(origin.resource);
    origin.scope = redactValue(origin.scope);
  }
}

/** Takes any JSON, and returns the very same value if it held no secret. */
export function redactValue<Json>(value: Json): Json {
  return clean(value as Value, { depth: 0 }) as Json;
}

function clean(value: Value, place: Place): Value {
  if (typeof value === 'string') return place.isParsed ? redactor.text(value) : cleanText(value, place);
  if (typeof value !== 'object' || value === null) return value;
  if (place.depth > MAX_DEPTH) throw new InvalidData(`a value is nested more than ${MAX_DEPTH} levels deep`);
  const inside = { ...place, depth: place.depth + 1 };
  if (isObject(value)) return cleanFields(value, inside);
  const items = value.map((item) => clean(item, inside));
  return items.every((item, index) => item === value[index]) ? value : items;
}

function cleanText(text: string, place: Place): string {
  if (!/^\s*[[{]/.test(text)) return redactor.text(text);
  try {
    const parsed: Value = JSON.parse(text);
    const cleaned = clean(parsed, { ...place, isParsed: true });
    return cleaned === parsed ? text : JSON.stringify(cleaned);
  } catch {
    return redactor.text(text);
  }
}

function cleanFields(fields: Attributes, place: Place): Attributes {
  let isChanged = false;
  const entries = Object.entries(fields).map(([name, value]) => {
    const entry = [redactor.text(name), cleanField(name, value, place)];
    isChanged ||= entry[0] !== name || entry[1] !== value;
    return entry;
  });
  return isChanged ? Object.fromEntries(entries) : fields;
}

function cleanField(name: string, value: Value, place: Place): Value {
  if (typeof value === 'string' && DESCRIBED.test(value)) return value;
  if (DESCRIBES_SECRETS.test(name)) return clean(value, { ...place, holds: 'descriptions' });
  if (HEADER_LISTS.includes(name)) return clean(value, { ...place, holds: 'headers' });
  const header = place.holds === 'headers' ? name : HEADER_ATTRIBUTE.exec(name)?.[1];
  const isSecret = header ? isSecretHeader(header) : place.holds !== 'descriptions' && isSecretField(name, value);
  return isSecret ? REDACTED : clean(value, place);
}
