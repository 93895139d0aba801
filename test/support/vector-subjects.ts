/** The Node SDK's side of test/fixtures/vectors. sdk/python/tests/pure/subjects.py is its twin. */
import { createContentFilter } from '../../sdk/src/record/content.js';
import { formatTracestate } from '../../sdk/src/record/lineage.js';
import { createRedactor, isSecretField } from '../../sdk/src/record/redact.js';
import { readSettings } from '../../sdk/src/record/settings.js';
import { parseTraceparent, readTraceHeaders } from '../../sdk/src/record/trace-context.js';
import { decodeCard } from '../../sdk/src/wire/card.js';
import { innerAgentName, isModelOrTool } from '../../sdk/src/wire/gen-ai.js';
import { decodeItem, decodeState } from '../../sdk/src/wire/payload.js';
import { decodeReply, decodeStreamEvent, replyConfirmsA2A } from '../../sdk/src/wire/reply.js';
import { decodeParams, mightBeA2A, recognizeRequest } from '../../sdk/src/wire/request.js';
import { SseParser } from '../../sdk/src/wire/sse.js';

const { text, headers: redactHeaders } = createRedactor();
const filter = ({ patterns = [], ...options } = {}) =>
  createContentFilter({ ...options, patterns: patterns.map((pattern) => new RegExp(pattern)) });
const withoutBody = ({ body: _, ...read }) => read;
const traceparent = `00-${'1'.repeat(32)}-${'1'.repeat(16)}-01`;

export const SUBJECTS = {
  'redact-text': text,
  'redact-key': (key) => [`Use ${key}, then ${key}`, `鍵は${key}です`, `{"log":"line\\n${key}"}`].map(text),
  'redact-megabyte': (piece) => text(piece.repeat(2 ** 20 / piece.length)) !== '',
  'redact-headers': (headers) =>
    JSON.parse(JSON.stringify(redactHeaders(headers)).replace(/(?<=fingerprint=)[\da-f]{8}/, '#')),
  'secret-field': isSecretField,
  'content-payload': (body, options) => JSON.parse(filter(options).payload(body)),
  'content-card': (body, options) => JSON.parse(filter(options).card(body)),
  'content-plain': (body, options) => filter(options).plain(body),
  'content-attributes': (attributes, options) => filter(options).attributes(attributes),
  traceparent: parseTraceparent,
  tracestate: (state) => formatTracestate(readTraceHeaders({ traceparent, tracestate: state ?? undefined }).lineage),
  endpoint: (value) => readSettings({}, { A2ASCOPE_ENDPOINT: value }).endpoint,
  'capture-route': (routes, paths) => paths.filter(readSettings({}, { A2ASCOPE_CAPTURE_ROUTE: routes }).captures),
  'model-or-tool': (attributes) => isModelOrTool((key) => attributes[key]),
  'inner-agent': (name, attributes) => innerAgentName(name, (key) => attributes[key]),
  request(line, body, headers, knownPaths) {
    const [method, url] = line.split(' ');
    const head = { method, url, headers: { 'content-type': 'application/json', ...headers } };
    return recognizeRequest(head, body ?? undefined, knownPaths);
  },
  'request-head': (method, url, headers) => mightBeA2A({ method, url, headers }),
  'request-params': decodeParams,
  'reply-confirms': (method, body) => replyConfirmsA2A(method, {}, body),
  reply: (method, status, body) => withoutBody(decodeReply(method, status, body)),
  'stream-event': (type, data) => withoutBody(decodeStreamEvent({ type, data, truncated: false })),
  card: decodeCard,
  state: (...spellings) => [...new Set(spellings.map(decodeState))],
  item: decodeItem,
  /** A chunk is text, or a list of bytes. */
  sse(chunks, limit) {
    const parser = new SseParser(limit);
    return [...chunks.map((chunk) => parser.push(Buffer.from(chunk))), parser.end()];
  },
};

/** The result as JSON. */
export function runSubject(subject: string, given: unknown[]): unknown {
  return JSON.parse(JSON.stringify(SUBJECTS[subject](...given) ?? null));
}
