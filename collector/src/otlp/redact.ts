/**
 * Applies the SDKs' rules for secrets to whatever arrives, since other senders and files have had none applied. What an
 * SDK has already redacted comes through unchanged.
 */

import {
  createRedactor,
  isSecretField,
  isSecretHeader,
  isSecretName,
  mayHoldSecret,
  REDACTED,
  rememberByName,
} from '#sdk/record/redact';
import { Attr } from '#sdk/wire/telemetry';
import { type Attributes, type Batch, isObject, type Origin, type Value } from '../model/records.js';
import { InvalidData } from './fields.js';
import { looksLikeJson } from './measure.js';

const redactor = createRedactor();

/** In a card, names such as `apiKey` below these describe a secret without holding one. */
const DESCRIBES_SECRETS = /^security_?(schemes|requirements)?$/i;
/** What an SDK leaves of an `authorization` header. */
const DESCRIBED = /^([a-z]{1,9} )?\[redacted\]( exp=\d+)?( fingerprint=[\da-f]{8})?$/i;
const HEADER_ATTRIBUTE = /^(?:http\.(?:request|response)\.header|rpc\.(?:grpc\.)?(?:request|response)\.metadata)\.(.+)/;
const HEADER_LISTS: string[] = [Attr.requestHeaders, Attr.responseHeaders];

/** JSON that is nested deeper is searched as text. */
const MAX_DEPTH = 100;

type Holds = 'headers' | 'descriptions' | undefined;

interface Name {
  cleaned: string;
  /** What its value holds. */
  holds: Holds;
  /** The header that it stands for. */
  header: string | undefined;
  /** It says nothing about its value, unless it is a header's. */
  isPlain: boolean;
}

const readName = rememberByName((name): Name => {
  const holds = DESCRIBES_SECRETS.test(name) ? 'descriptions' : HEADER_LISTS.includes(name) ? 'headers' : undefined;
  const [cleaned, header] = [redactor.text(name), HEADER_ATTRIBUTE.exec(name)?.[1]];
  const asField = `"${name}":"x"`;
  const isPlain = !holds && !header && !isSecretName(name) && redactor.text(asField) === asField;
  return { cleaned, holds, header, isPlain };
});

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
  return clean(value as Value, 0, undefined, false) as Json;
}

/** `isParsed` is true inside a text that was parsed. Its own strings are not parsed again. */
function clean(value: Value, depth: number, holds: Holds, isParsed: boolean): Value {
  if (typeof value === 'string') return isParsed ? redactor.text(value) : cleanText(value, depth, holds);
  if (typeof value !== 'object' || value === null) return value;
  if (depth > MAX_DEPTH) throw new InvalidData(`a value is nested more than ${MAX_DEPTH} levels deep`);
  if (isObject(value)) return cleanFields(value, depth + 1, holds, isParsed);
  const items = value.map((item) => clean(item, depth + 1, holds, isParsed));
  return items.every((item, index) => item === value[index]) ? value : items;
}

function cleanText(text: string, depth: number, holds: Holds): string {
  if (!looksLikeJson(text)) return redactor.text(text);
  if (isPlainlyClean(text, holds)) return text;
  try {
    const parsed: Value = JSON.parse(text);
    const cleaned = clean(parsed, depth, holds, true);
    return cleaned === parsed ? text : JSON.stringify(cleaned);
  } catch {
    return redactor.text(text);
  }
}

/** An escape that could hide a character which the patterns look for. */
const DISGUISE = /\\(?:u00[0-7]|\/)/;

/** Spares most JSON the parsing. In any doubt it says no. */
function isPlainlyClean(json: string, holds: Holds): boolean {
  if (json.includes('\\') && DISGUISE.test(json)) return false;
  return !mayHoldSecret(json, (colonAt) => {
    const before = json[colonAt - 1] as string;
    if (before !== '"') return before <= ' ' || undefined;
    // JSON within a string is text, but a key may end in a backslash too.
    if (json[colonAt - 2] === '\\') return json[colonAt - 3] === '\\' || undefined;
    const quoteAt = json.lastIndexOf('"', colonAt - 2);
    const name = json.slice(quoteAt + 1, colonAt - 1);
    if (json[quoteAt - 1] === '\\' || name.includes('\\')) return true;
    return !readName(name).isPlain || (holds === 'headers' && isSecretHeader(name));
  });
}

function cleanFields(fields: Attributes, depth: number, holds: Holds, isParsed: boolean): Attributes {
  const names = Object.keys(fields);
  let entries: [string, Value][] | undefined;
  for (let index = 0; index < names.length; index++) {
    const name = names[index] as string;
    const [read, value] = [readName(name), fields[name] as Value];
    const cleaned = isSecret(name, read, value, holds) ? REDACTED : cleanField(read, value, depth, holds, isParsed);
    if (cleaned !== value || read.cleaned !== name)
      entries ??= names.slice(0, index).map((earlier) => [earlier, fields[earlier] as Value]);
    entries?.push([read.cleaned, cleaned]);
  }
  return entries ? Object.fromEntries(entries) : fields;
}

function cleanField(read: Name, value: Value, depth: number, holds: Holds, isParsed: boolean): Value {
  const cleaned = clean(value, depth, read.holds ?? holds, isParsed);
  return cleaned !== value && isDescribed(value) ? value : cleaned;
}

const isDescribed = (value: Value): boolean => typeof value === 'string' && DESCRIBED.test(value);

function isSecret(name: string, read: Name, value: Value, holds: Holds): boolean {
  if (read.holds || (read.isPlain && holds !== 'headers')) return false;
  const header = holds === 'headers' ? name : read.header;
  return (
    (header ? isSecretHeader(header) : holds !== 'descriptions' && isSecretField(name, value)) && !isDescribed(value)
  );
}
