import type { Transform } from 'node:stream';
import { type HeaderMap, isEventStream } from '../wire/http.js';
import { decodeReply, decodeStreamEvent, type Reply, replyConfirmsA2A } from '../wire/reply.js';
import { type SseEvent, SseParser } from '../wire/sse.js';
import { Attr } from '../wire/telemetry.js';
import { Body, createDecompressor, isEncoded, MAX_BODY_BYTES } from './body.js';
import type { Call, CallEnd } from './call.js';
import { guard } from './guard.js';
import { now } from './recording.js';
import { countUndecoded } from './reporter.js';

/** Feeds an HTTP response to its call. A call that may not be A2A is opened only if the reply shows that it is. */
export class ReplyReader {
  readonly call: Call;
  /** Told when the reply has confirmed such a call. */
  onConfirmed?: () => void;

  #response?: { status: number; headers: HeaderMap; encoding?: string };
  #body?: Body;
  #events?: SseParser;
  #decompressor?: Transform;
  #size = 0;
  #done = false;

  constructor(call: Call) {
    this.call = call;
  }

  get started(): boolean {
    return this.#response !== undefined;
  }

  get isStream(): boolean {
    return this.#events !== undefined;
  }

  /** `encoding` is that of the bytes that `data` will be given. */
  head(status: number, headers: HeaderMap, encoding?: string): void {
    this.#response = { status, headers, encoding };
    this.call.responded(status, headers);
    if (!isEventStream(headers) || status >= 400) {
      this.#body = new Body();
      return;
    }
    this.#events = new SseParser();
    this.call.recording.put(Attr.chunkCount, 0);
    if (!isEncoded(encoding)) return;
    this.#decompressor = createDecompressor(encoding)
      ?.on('data', (bytes) => guard(() => this.#readEvents(this.#events?.push(bytes))))
      .on('error', () => this.#giveUp());
    if (!this.#decompressor) this.#giveUp();
  }

  data(bytes: Buffer): void {
    if (this.#done) return;
    this.#size += bytes.length;
    this.#body?.add(bytes);
    if (!this.#decompressor) this.#readEvents(this.#events?.push(bytes));
    else if (this.#decompressor.writableLength > MAX_BODY_BYTES) this.#giveUp();
    else this.#decompressor.write(bytes);
  }

  /** `complete` says that the whole response has passed. */
  end(complete: boolean, how: CallEnd = {}): void {
    if (this.#done) return;
    this.#done = true;
    const ending = { time: now(), ...how };
    const conclude = () => guard(() => this.#conclude(complete, ending));
    if (!this.#decompressor) {
      conclude();
      return;
    }
    this.call.recording.onBeat = (exiting) => exiting && conclude();
    const decompressor = this.#decompressor;
    // A stream that was cut has no end for zlib to find, and that is no fault of the bytes before.
    decompressor.removeAllListeners('error').on('error', () => {});
    decompressor.once('close', conclude).end();
  }

  #conclude(complete: boolean, ending: CallEnd): void {
    if (this.call.recording.ended) return;
    if (complete) this.#readEvents(this.#events?.end());
    if (this.#response && this.#body) this.#readWhole(this.#response, this.#body, complete);
    this.#body = this.#events = undefined;
    if (this.#response) this.call.recording.put(Attr.responseBytes, this.#size);
    this.call.end(ending);
  }

  #readWhole(response: { status: number; encoding?: string }, body: Body, complete: boolean): void {
    const { status, encoding } = response;
    const text = body.overflowed ? undefined : body.text(encoding);
    const reply = decodeReply(this.call.method, status, text ?? '');
    // Part of a body says nothing, but a failing status does.
    if (!complete && !reply.error && !reply.item && !reply.card) return;
    if (this.#confirms(reply)) this.call.reply(reply);
  }

  #readEvents(events: SseEvent[] = []): void {
    for (const event of events) {
      // The start of an event that was too long cannot be parsed, so its file bytes and secrets cannot be found.
      const reply: Reply = event.truncated ? { body: {}, undecodable: true } : decodeStreamEvent(event);
      if (this.#confirms(reply)) this.call.chunk(reply);
      else this.#events = undefined;
    }
  }

  #confirms(reply: Reply): boolean {
    if (this.call.recording.tracked) return true;
    if (!replyConfirmsA2A(this.call.method, this.#response?.headers ?? {}, reply.body)) return false;
    this.call.open();
    this.onConfirmed?.();
    return true;
  }

  #giveUp(): void {
    this.#decompressor?.destroy();
    this.#decompressor = this.#events = undefined;
    if (this.call.recording.tracked) countUndecoded(this.call.recording.side);
  }
}
