/** A HAR file's A2A exchanges, recorded by the SDK's own code as if it had seen them: decoded, bounded and redacted. */

import { hash } from 'node:crypto';
import { Call } from '#sdk/record/call';
import { draftOf } from '#sdk/record/drafts';
import { NO_LINEAGE } from '#sdk/record/lineage';
import { type Recording, Status } from '#sdk/record/recording';
import { ReplyReader } from '#sdk/record/reply-reader';
import { close } from '#sdk/record/reporter';
import { parseTraceparent, SAMPLED, type SpanIds } from '#sdk/record/trace-context';
import type { Card } from '#sdk/wire/card';
import { type RequestHead, splitUrl } from '#sdk/wire/http';
import { parseJson } from '#sdk/wire/json';
import { isCardFetch } from '#sdk/wire/model';
import { recognizeRequest } from '#sdk/wire/request';
import { Attr, EventName } from '#sdk/wire/telemetry';
import { type Attributes, asNumber, type Origin, type SpanRecord, type Value } from '../model/records.js';
import { type Fields, InvalidData, list, object, text } from '../otlp/fields.js';

/** A HAR does not say who was calling. */
const CALLER = 'har-client';

const ORIGIN: Origin = {
  resource: { [Attr.serviceName]: CALLER },
  scope: { name: 'a2ascope', version: '', attributes: {} },
};

/** Chromium's words for a failure, and Node's, by which the rules know it. */
const FAILURES: Record<string, string> = {
  ERR_CONNECTION_REFUSED: 'ECONNREFUSED',
  ERR_CONNECTION_RESET: 'ECONNRESET',
  ERR_CONNECTION_TIMED_OUT: 'ETIMEDOUT',
  ERR_NAME_NOT_RESOLVED: 'ENOTFOUND',
  ERR_ABORTED: 'AbortError',
};

export class HarReader {
  /** By origin: the paths that are known to speak A2A, with their cards. */
  readonly #mounts = new Map<string, Map<string, Card | undefined>>();
  readonly #usedSpanIds = new Set<string>();
  #entries = 0;
  #calls = 0;

  constructor() {
    // With its reporter stopped, the SDK's recordings go nowhere.
    void close();
  }

  /** Nothing at all is kept of an entry that is not A2A. */
  read(item: unknown): SpanRecord[] {
    this.#entries++;
    const entry = object(item, 'an entry');
    const request = object(entry.request, 'request');
    const url = URL.parse(text(request.url, "a request's url"));
    if (!url || !/^https?:$/.test(url.protocol)) return [];
    const head = { method: text(request.method, 'method').toUpperCase(), url: url.href, headers: headersOf(request) };
    const sent = bodyOf(request.postData).toString();
    const json = parseJson(sent);
    const mounts = this.#mountsAt(url.origin);
    const found = recognizeRequest(head, json, [...mounts.keys()]);
    if (found.verdict === 'other') return [];

    const startMs = Date.parse(text(entry.startedDateTime, 'startedDateTime'));
    if (!(startMs >= 0)) throw new InvalidData('startedDateTime must be a time such as 2026-01-31T09:30:00Z');
    const { method, mountPath } = found.request;
    const body = { body: json ?? (sent || undefined), sizeBytes: Buffer.byteLength(sent) || undefined };
    const ids = this.#idsOf(head, JSON.stringify([startMs, head.method, head.url, sent]));
    const placement = { ids, lineage: NO_LINEAGE, agent: {}, entry: true };
    const call = new Call('client', { ...found.request, ...body }, placement, startMs);
    call.describeHttp(head.method, head.url, head.headers);
    call.onCard = (card) => this.#learn(card);
    const isOperation = !isCardFetch(method) && method !== 'PushNotification';
    const card = isOperation && mounts.get(mountPath);
    if (card) call.recording.describeCallee(card);
    if (found.verdict !== 'ambiguous') call.open();
    readResponse(new ReplyReader(call), object(entry.response, 'response'), startMs + millisecondsOf(entry.time));
    if (!call.recording.tracked) return [];
    if (isOperation && found.verdict !== 'undecodable') mounts.set(mountPath, mounts.get(mountPath));
    this.#calls++;
    return [toSpan(call.recording, millisecondsOf(object(entry.timings, 'timings').receive))];
  }

  expectCalls(): void {
    if (this.#calls === 0) throw new InvalidData(`this HAR holds no A2A traffic among its ${this.#entries} requests`);
  }

  #mountsAt(origin: string): Map<string, Card | undefined> {
    const mounts = this.#mounts.get(origin) ?? new Map();
    this.#mounts.set(origin, mounts);
    return mounts;
  }

  #learn(card: Card): void {
    for (const { url } of card.endpoints) this.#mountsAt(URL.parse(url)?.origin ?? '').set(splitUrl(url).path, card);
  }

  /** The request's own trace context, or else ids that are the same at each import. */
  #idsOf({ headers }: RequestHead, identity: string): SpanIds {
    const declared = parseTraceparent(headers.traceparent);
    let digest = hash('sha256', identity);
    let spanId = declared?.spanId ?? digest.slice(32, 48);
    while (this.#usedSpanIds.has(spanId)) {
      digest = hash('sha256', digest);
      spanId = digest.slice(32, 48);
    }
    this.#usedSpanIds.add(spanId);
    return { traceId: declared?.traceId ?? digest.slice(0, 32), spanId, traceFlags: SAMPLED };
  }
}

function readResponse(reader: ReplyReader, response: Fields, time: number): void {
  const { _error, _failureText } = response;
  const status = asNumber(response.status as Value) ?? 0;
  const failure = [_error, _failureText].find((one): one is string => typeof one === 'string' && one !== '');
  const isAnswered = status >= 100;
  if (isAnswered) {
    const content = object(response.content, 'content');
    const headers = { 'content-type': text(content.mimeType, 'mimeType'), ...headersOf(response) };
    const body = bodyOf(content);
    // Browsers often leave a body out. That is not the empty reply, or the stream cut short, that it would look like.
    const isLeftOut = body.length === 0 && status < 400 && !failure;
    if (isLeftOut) {
      reader.call.responded(status, headers);
      reader.call.end({ time });
      return;
    }
    reader.head(status, headers);
    reader.data(body);
  }
  if (isAnswered && !failure) {
    reader.end(true, { time });
    return;
  }
  const type = FAILURES[/ERR_\w+/.exec(failure ?? '')?.[0] ?? ''] ?? 'NO_RESPONSE';
  const error = { layer: 'connection', type, message: failure ?? 'The HAR holds no response' } as const;
  reader.end(false, { time, error, closedBy: type === 'AbortError' ? 'caller' : undefined });
}

/** A HAR has no time for each chunk, so they are spread over the time in which the reply was received. */
function toSpan(recording: Recording, receiveMs: number): SpanRecord {
  const { chunks } = recording.takeNews();
  const { ids, name, startTime, endTime, status, attributes } = draftOf(recording, recording.attributes, chunks);
  const stepMs = Math.min(receiveMs, endTime - startTime) / Math.max(1, chunks.length - 1);
  return {
    ...{ origin: ORIGIN, traceId: ids.traceId, spanId: ids.spanId, parentSpanId: null, name, kind: 'client' },
    startNano: toNano(startTime),
    endNano: toNano(endTime),
    status: status.code === Status.error ? 'error' : 'unset',
    statusMessage: status.message ?? '',
    attributes: { ...(attributes as Attributes), [Attr.agent]: CALLER, [Attr.agentSource]: 'explicit' },
    events: chunks.map(({ index, body }, position) => ({
      name: EventName.chunk,
      timeNano: toNano(endTime - stepMs * (chunks.length - 1 - position)),
      attributes: { [Attr.chunkIndex]: index, [Attr.chunkBody]: body },
    })),
    links: [],
  };
}

const toNano = (ms: number): string => `${BigInt(Math.round(ms * 1000)) * 1000n}`;

const YEAR_MS = 365 * 86_400_000;

/** A time that does not apply is -1. */
const millisecondsOf = (value: unknown): number => Math.min(Math.max(0, asNumber(value as Value) ?? 0), YEAR_MS);

function headersOf({ headers }: Fields): Record<string, string> {
  const joined = new Map<string, string>();
  for (const item of list(headers, 'headers')) {
    const header = object(item, 'a header');
    const name = text(header.name, "a header's name").toLowerCase();
    if (name.startsWith(':')) continue;
    joined.set(name, joined.has(name) ? `${joined.get(name)}, ${header.value}` : String(header.value ?? ''));
  }
  return Object.fromEntries(joined);
}

function bodyOf(content: unknown): Buffer {
  const { text: body, encoding } = object(content, 'a body');
  return Buffer.from(text(body, "a body's text"), encoding === 'base64' ? 'base64' : 'utf8');
}
