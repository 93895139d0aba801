/**
 * Sees a response's bytes as the caller reads them, and no sooner. `response.clone()` would be simpler, but it takes
 * away backpressure and hides a cancel from the server.
 */
import type { CallEnd } from '../record/call.js';
import { guard } from '../record/guard.js';
import { now } from '../record/recording.js';
import type { ReplyReader } from '../record/reply-reader.js';
import { decodeThrown } from '../wire/errors.js';

// A caller may stop reading without a word: the 0.3 client does on `break`, and many never read an error's body.
const UNREAD_REPLY_MS = 5000;
const UNREAD_STREAM_MS = 60_000;
const UNREAD_AFTER_ANSWER_MS = 250;

const OTHER_READS = ['arrayBuffer', 'blob', 'bytes', 'clone', 'formData'];
const UTF8 = new TextDecoder();

type Signal = AbortSignal | null | undefined;

export function failureOf(thrown: unknown, signal: Signal, hasResponded = false): CallEnd {
  const closedBy = signal?.aborted ? 'caller' : hasResponded ? 'callee' : undefined;
  return { error: decodeThrown(thrown, 'connection'), closedBy };
}

export function tapResponse(response: Response, reader: ReplyReader, signal: Signal): Response {
  // `fetch` has already undone the content encoding.
  reader.head(response.status, Object.fromEntries(response.headers));
  const isAcknowledgement = reader.call.method === 'PushNotification' && response.ok;
  if (isAcknowledgement || !(response.body instanceof ReadableStream)) {
    reader.end(true);
    return response;
  }

  const idle: Idleness = { since: now() };
  watchIdleness(reader, idle, signal, response.ok);
  return divertReads(response, new Tap(response.body, reader, idle, signal));
}

/** The one reader of a response's own body. */
class Tap {
  #source?: ReadableStreamDefaultReader<Uint8Array>;

  constructor(
    private readonly body: ReadableStream<Uint8Array>,
    private readonly reader: ReplyReader,
    private readonly idle: Idleness,
    private readonly signal: Signal,
  ) {}

  /** Undefined at the end. */
  async read(): Promise<Uint8Array | undefined> {
    this.idle.since = undefined;
    this.#source ??= this.body.getReader();
    let bytes: Uint8Array | undefined;
    try {
      do bytes = (await this.#source.read()).value;
      while (bytes?.length === 0);
    } catch (thrown) {
      guard(() => this.reader.end(false, failureOf(thrown, this.signal, true)));
      throw thrown;
    }
    this.idle.since = now();
    guard(() => (bytes ? this.reader.data(Buffer.from(bytes)) : this.reader.end(true)));
    return bytes;
  }

  async text(): Promise<string> {
    const pieces: Uint8Array[] = [];
    for (let bytes = await this.read(); bytes; bytes = await this.read()) pieces.push(bytes);
    return UTF8.decode(pieces.length === 1 ? pieces[0] : Buffer.concat(pieces));
  }

  stream(): ReadableStream<Uint8Array> {
    return new ReadableStream({
      type: 'bytes',
      pull: async (controller) => {
        const bytes = await this.read();
        // A byte stream takes the buffer for itself, and this one may be shared.
        if (bytes) return controller.enqueue(new Uint8Array(bytes));
        controller.close();
        controller.byobRequest?.respond(0);
      },
      cancel: (reason) => {
        guard(() => this.reader.end(false, { closedBy: 'caller' }));
        return (this.#source ?? this.body).cancel(reason);
      },
    });
  }
}

/**
 * Has the response's body read through the tap. A second stream and Response are slow to make, so `text` and `json`
 * do without, and all else gets them when it first asks.
 */
function divertReads(response: Response, tap: Tap): Response {
  const inherited = Object.getPrototypeOf(response);
  let isTaken = false;
  let copy: Response | undefined;

  const ask = (name: string): unknown => {
    // The response itself refuses a second read, in its own words.
    if (!isTaken) copy ??= copyWith(tap.stream(), response);
    const value = copy ? Reflect.get(copy, name) : Reflect.get(inherited, name, response);
    return typeof value === 'function' ? value.bind(copy ?? response) : value;
  };
  const call = (name: string) => (ask(name) as () => Promise<unknown>)();
  const readWhole = (name: string, convert: (text: string) => unknown) => {
    if (copy || isTaken) return call(name);
    isTaken = true;
    return tap.text().then(convert);
  };
  const method = (value: () => unknown) => ({ value, configurable: true, writable: true });

  for (const name of OTHER_READS) {
    if (name in response)
      Object.defineProperty(
        response,
        name,
        method(() => call(name)),
      );
  }
  return Object.defineProperties(response, {
    text: method(() => readWhole('text', String)),
    json: method(() => readWhole('json', JSON.parse)),
    body: { get: () => ask('body'), configurable: true },
    bodyUsed: { get: () => (copy ? copy.bodyUsed : Reflect.get(inherited, 'bodyUsed', response)), configurable: true },
  });
}

function copyWith(body: ReadableStream<Uint8Array>, original: Response): Response {
  // The constructor refuses statuses that servers do send, so the real one is put back with the rest.
  return disguise(new Response(body, { headers: original.headers, status: Math.min(original.status, 599) }), original);
}

interface Idleness {
  /** Undefined while the caller is waiting for bytes. */
  since?: number;
}

function watchIdleness(reader: ReplyReader, idle: Idleness, signal: Signal, ok: boolean): void {
  reader.call.recording.onBeat = (exiting) => {
    if (idle.since === undefined) {
      if (exiting) reader.end(false, { closedBy: 'caller' });
      return;
    }
    if (signal?.aborted) {
      reader.end(false, { ...failureOf(signal.reason, signal), time: idle.since });
      return;
    }
    const isOver = reader.call.answered || !ok;
    const patienceMs = isOver ? UNREAD_AFTER_ANSWER_MS : reader.isStream ? UNREAD_STREAM_MS : UNREAD_REPLY_MS;
    if (!exiting && now() - idle.since < patienceMs) return;
    reader.end(false, { closedBy: reader.isStream ? 'caller' : undefined, time: idle.since });
  };
}

/** Gives a constructed Response what only a fetched one can have. */
function disguise(copy: Response, original: Response): Response {
  for (const name of ['url', 'redirected', 'type', 'status', 'statusText', 'headers'] as const) {
    Object.defineProperty(copy, name, { value: original[name], configurable: true });
  }
  const clone = () => disguise(Response.prototype.clone.call(copy), original);
  return Object.defineProperty(copy, 'clone', { value: clone, configurable: true, writable: true });
}
