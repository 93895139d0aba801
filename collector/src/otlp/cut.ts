/** Holds each name, text and list of attributes to its limit. Whatever is cut says so. */

/// <reference lib="es2024.string" />

import { createContentFilter } from '#sdk/record/content';
import { parseJson } from '#sdk/wire/json';
import { Attr, EventName, Mark } from '#sdk/wire/telemetry';
import { inWords, LIMITS } from '../model/limits.js';
import { type Attributes, type Batch, isObject, type Origin, type Value } from '../model/records.js';
import { looksLikeJson, measureJson } from './measure.js';

/** As an SDK cuts a message: it stays JSON, and keeps its ids, its states and the start of its text. */
const shortener = createContentFilter({ maxContentBytes: 1024 * 1024 });

const MESSAGES = new Set<string>([Attr.requestBody, Attr.responseBody, Attr.chunkBody]);
/** These become keys of figures, and are repeated in every list. */
const NAMES = new Set<string>([
  'service.name',
  Attr.instanceId,
  Attr.agent,
  Attr.cardName,
  Attr.serverAddress,
  Attr.method,
  Attr.spanName,
]);

export function cutBatch({ spans, logs, metrics }: Batch): void {
  const origins = new Set<Origin>();
  for (const span of spans) {
    origins.add(span.origin);
    span.statusMessage = cutText(span.statusMessage);
    for (const named of [span, ...span.events]) named.name = cutName(named.name);
    for (const part of [span, ...span.events, ...span.links]) part.attributes = cutFields(part.attributes);
  }
  for (const log of logs) {
    origins.add(log.origin);
    log.eventName = cutName(log.eventName);
    log.severity = cutName(log.severity);
    log.body = cutValue(log.body, log.eventName === EventName.progress);
    log.attributes = cutFields(log.attributes);
  }
  for (const { series } of metrics) {
    origins.add(series.origin);
    for (const field of ['name', 'unit', 'description'] as const) series[field] = cutName(series[field]);
    series.attributes = cutFields(series.attributes);
  }
  for (const origin of origins) {
    const { name, version, attributes } = origin.scope;
    origin.resource = cutFields(origin.resource);
    origin.scope = { name: cutName(name), version: cutName(version), attributes: cutFields(attributes) };
  }
}

/** Records share a resource, so one that needs no cut stays the same object. */
function cutFields(fields: Attributes, holdsMessages = false): Attributes {
  const keys = Object.keys(fields);
  if (keys.length > LIMITS.attributes || keys.some((key) => cutName(key) !== key)) {
    const room = keys.length > LIMITS.attributes ? LIMITS.attributes - 1 : keys.length;
    const kept = keys.slice(0, room).map((key) => [cutName(key), fields[key]]);
    return cutFields(Object.fromEntries(room < keys.length ? [...kept, [Mark.omitted, 'cut']] : kept), holdsMessages);
  }
  for (const key of keys) {
    const value = fields[key] as Value;
    const isName = typeof value === 'string' && NAMES.has(key);
    const cut = isName ? cutName(value) : cutValue(value, holdsMessages || MESSAGES.has(key));
    if (cut !== value) fields[key] = cut;
  }
  return fields;
}

function cutValue(value: Value, isMessage: boolean): Value {
  if (typeof value === 'string') return cutJson(value, isMessage) ?? cutText(value);
  if (typeof value !== 'object') return value;
  if (Array.isArray(value)) return value.map((item) => cutValue(item, isMessage));
  return isObject(value) ? cutFields(value, isMessage) : value;
}

/** Undefined unless the text is JSON that is past a limit. Later steps parse such texts, and recurse into them. */
function cutJson(text: string, isMessage: boolean): string | undefined {
  if (text.length <= 2 * LIMITS.messageDepth || !looksLikeJson(text)) return undefined;
  const { depth, values } = measureJson(text);
  if (values > LIMITS.messageValues) return cutAt(text, LIMITS.messageValues);
  if (depth <= LIMITS.messageDepth && text.length <= LIMITS.textCharacters) return undefined;
  const parsed = parseJson(text);
  if (parsed === undefined) return undefined;
  return isMessage ? shortener.payload(parsed) : shortener.plain(parsed);
}

/** Half a surrogate pair, which JSON can spell, would come out of SQLite as another text than went in. */
function cutText(text: string): string {
  return (text.length > LIMITS.textCharacters ? cutAt(text, LIMITS.textCharacters) : text).toWellFormed();
}

function cutName(name: string): string {
  return (name.length > LIMITS.nameCharacters ? cutAt(name, LIMITS.nameCharacters) : name).toWellFormed();
}

/** The start of a secret may be too short for redaction to know it, so the word that the cut falls in goes too. */
function cutAt(text: string, length: number): string {
  const mark = `… [cut from ${inWords(text.length)} characters]`;
  const end = length - mark.length;
  const lastWord = /[\w.~+/-]*$/.exec(text.slice(end - 64, end))?.[0] ?? '';
  return text.slice(0, end - lastWord.length).toWellFormed() + mark;
}
