/** Telemetry with nothing that was said. Only what is known to be a name, an id or a figure stays. */

import { createContentFilter } from '#sdk/record/content';
import { mayHoldContent } from '#sdk/wire/gen-ai';
import { isObject, parseJson } from '#sdk/wire/json';
import { Attr, EventName, Mark } from '#sdk/wire/telemetry';
import { memoise } from '../../model/collections.js';
import { type Attributes, asText, asTexts, type Origin, type TraceRecords, type Value } from '../../model/records.js';
import { ReplayAttr } from '../../model/replays.js';
import { asLabel, LEFT_OUT, plainUrl } from './labels.js';

const hidden = createContentFilter({ content: false });

const STRUCTURE = new Set<string>([
  ...Object.values(Attr),
  ...Object.values(ReplayAttr),
  ...['exception.type', 'http.status_code', 'http.status', 'a2a.response.error_code'],
]);
/** What calls are read from in spans that the SDK did not make. */
const STOCK_LABELS = [
  ...['http.method', 'http.host', 'http.scheme', 'url.scheme', 'rpc.system', 'rpc.method'],
  ...['protocol', 'endpoint', 'route', 'a2a.method', 'a2a.context.id', 'a2a.response.outcome'],
];
const RESOURCE = /^(service\.|deployment\.|telemetry\.|a2ascope\.|host\.name$|process\.pid$)/;
const HEADERS =
  /^(accept|authorization|content-(type|length|encoding)|host|retry-after|trace(parent|state)|(x-)?a2a-(version|extensions))$/;

/** These come before `STRUCTURE`, some of whose attributes can hold words. */
const REWRITES = new Map<string, (text: string) => string>([
  [Attr.chunkBody, payloadOf],
  [Attr.requestHeaders, headersOf],
  [Attr.responseHeaders, headersOf],
  [Attr.planSteps, stepsOf],
  ...[Attr.errorMessage, 'exception.message'].map((key) => [key, () => LEFT_OUT] as const),
  ...[Attr.spanName, Attr.planName, Attr.planStep, Attr.errorType, ...STOCK_LABELS].map(
    (key) => [key, asLabel] as const,
  ),
  ...[Attr.url, 'url.path', 'http.url', 'http.target', 'http.path', 'http.route'].map(
    (key) => [key, plainUrl] as const,
  ),
]);

export function recordsWithoutContent({ traceId, spans, logs }: TraceRecords): TraceRecords {
  const progress = logs.filter(({ eventName }) => eventName === EventName.progress);
  // A progress record holds only the attributes that have changed.
  const roots = new Set(
    [...spans, ...progress].flatMap(({ spanId, attributes }) => (attributes[Attr.kind] === 'root' ? spanId : [])),
  );
  const originOf = memoise(({ resource, scope }: Origin): Origin => {
    const kept = Object.entries(resource).filter(([key]) => RESOURCE.test(key));
    return { resource: Object.fromEntries(kept), scope: { ...scope, attributes: {} } };
  });
  return {
    traceId,
    spans: spans.map((span) => ({
      ...span,
      origin: originOf(span.origin),
      name: asLabel(span.name),
      statusMessage: span.statusMessage && LEFT_OUT,
      attributes: attributesOf(span.attributes, roots.has(span.spanId)),
      events: span.events.map(({ name, timeNano, attributes }) => {
        return { name: asLabel(name), timeNano, attributes: attributesOf(attributes) };
      }),
      links: span.links.map((link) => ({ ...link, attributes: {} })),
    })),
    logs: progress.map((log) => ({
      ...log,
      origin: originOf(log.origin),
      attributes: attributesOf(log.attributes, roots.has(log.spanId)),
      body: (Array.isArray(log.body) ? log.body : []).filter(isObject).map((chunk) => {
        const { index = null, time = null, body } = chunk as Attributes;
        return { index, time, body: payloadOf(asText(body) ?? '') };
      }),
    })),
  };
}

function attributesOf(attributes: Attributes, isRoot = false): Attributes {
  const kept = Object.entries(attributes).flatMap(([key, value]): [string, Value][] => {
    const isBody = key === Attr.requestBody || key === Attr.responseBody;
    const rewrite = isBody ? (isRoot ? hidden.plain : payloadOf) : REWRITES.get(key);
    if (rewrite) return typeof value === 'string' ? [[key, rewrite(value)]] : [];
    return STRUCTURE.has(key) || !mayHoldContent(key, value) ? [[key, value]] : [];
  });
  const isWhole = kept.length === Object.keys(attributes).length;
  return Object.fromEntries(isWhole ? kept : [...kept, [Mark.omitted, 'hidden']]);
}

/** A card is kept, as it is with content off. */
function payloadOf(text: string): string {
  const body = parseJson(text) ?? text;
  const copy = hidden.card(body);
  return text.includes(Mark.size) ? JSON.stringify(withSizesOf(body, parseJson(copy))) : copy;
}

/** What was already cut would otherwise be given the size of its remains. */
function withSizesOf(original: unknown, copy: unknown): unknown {
  if (Array.isArray(original) && Array.isArray(copy)) return copy.map((item, at) => withSizesOf(original[at], item));
  if (!isObject(original) || !isObject(copy)) return copy;
  const size = original[Mark.size];
  const fields = Object.entries(copy).map(([key, value]) => [key, withSizesOf(original[key], value)]);
  return { ...Object.fromEntries(fields), ...(typeof size === 'number' && { [Mark.size]: size }) };
}

function headersOf(text: string): string {
  const headers = parseJson(text);
  const kept = Object.entries(isObject(headers) ? headers : {}).filter(([name]) => HEADERS.test(name));
  return JSON.stringify(Object.fromEntries(kept));
}

function stepsOf(text: string): string {
  const steps = parseJson(text);
  const kept = (Array.isArray(steps) ? steps : []).filter(isObject).map(({ id, dependsOn }) => {
    return { id: asLabel(String(id)), dependsOn: asTexts(dependsOn as Value).map(asLabel) };
  });
  return JSON.stringify(kept);
}
