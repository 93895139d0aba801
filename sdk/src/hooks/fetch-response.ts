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
  let source: ReadableStreamDefaultReader<Uint8Array> | undefined;
  const body = new ReadableStream({
    type: 'bytes',
    async pull(controller) {
      idle.since = undefined;
      source ??= response.body?.getReader();
      try {
        let piece = await source?.read();
        while (piece?.value?.length === 0) piece = await source?.read();
        idle.since = now();
        const bytes = piece?.value;
        if (bytes) {
          guard(() => reader.data(Buffer.from(bytes)));
          // A byte stream takes the buffer for itself, and this one may be shared.
          controller.enqueue(new Uint8Array(bytes));
          return;
        }
      } catch (thrown) {
        guard(() => reader.end(false, failureOf(thrown, signal, true)));
        throw thrown;
      }
      guard(() => reader.end(true));
      controller.close();
      controller.byobRequest?.respond(0);
    },
    cancel(reason) {
      guard(() => reader.end(false, { closedBy: 'caller' }));
      return (source ?? response.body)?.cancel(reason);
    },
  });
  // The constructor refuses statuses that servers do send, so the real one is put back with the rest.
  return disguise(new Response(body, { headers: response.headers, status: Math.min(response.status, 599) }), response);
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
