import type { IncomingMessage, ServerResponse } from 'node:http';
import { flushHead, type Header, keepHeadAsGiven, pairsOf, without, withUsableTrailer } from './headers.js';

export interface Whole {
  headers: Header[];
  body: Buffer;
}

interface Taps {
  /** Has the reply held until it is whole. Returns what to send in its place, if anything. */
  rewrite: ((body: Buffer) => Whole | undefined) | undefined;
  onData(bytes: Buffer): void;
  /** `cut` is given when the target did not finish it. */
  onEnd(cut?: Error): void;
}

const MAX_HELD_BYTES = 4 * 1024 * 1024;

/** Node reads some status lines that it refuses to write. */
export function isWritable({ statusCode = 0, statusMessage = '' }: IncomingMessage): boolean {
  return statusCode >= 200 && /^[\t -~\x80-\xff]*$/.test(statusMessage);
}

/** Passes the target's reply on as it comes, and no faster than the caller reads. */
export function passReply(reply: IncomingMessage, response: ServerResponse, { rewrite, onData, onEnd }: Taps): void {
  let held: Buffer[] | undefined = [];
  let size = 0;
  const release = (): void => {
    if (!held) return;
    writeHead(reply, response, pairsOf(reply.rawHeaders));
    for (const bytes of held) response.write(bytes);
    held = undefined;
  };
  const take = (bytes: Buffer): void => {
    onData(bytes);
    size += bytes.length;
    if (size > MAX_HELD_BYTES) release();
    if (held) held.push(bytes);
    else if (!response.write(bytes)) reply.pause();
  };
  if (!rewrite) release();
  response.on('drain', () => reply.resume());
  reply.on('data', take);
  reply.on('end', () => {
    const rewritten = held && rewrite?.(Buffer.concat(held));
    if (rewritten) writeHead(reply, response, rewritten.headers);
    else release();
    response.addTrailers(pairsOf(reply.rawTrailers));
    response.end(rewritten?.body);
    onEnd();
  });
  reply.on('error', (error) => {
    // What arrived before the cut still goes to the caller.
    reply.off('data', take);
    for (let bytes = reply.read(); bytes !== null; bytes = reply.read()) take(bytes);
    release();
    onEnd(error);
    hangUp(response);
  });
}

function writeHead(
  { statusCode = 0, statusMessage }: IncomingMessage,
  response: ServerResponse,
  given: Header[],
): void {
  const headers = response.req.httpVersion === '1.0' ? without(given, 'transfer-encoding') : given;
  const hasBody = statusCode !== 204 && statusCode !== 304;
  keepHeadAsGiven(response);
  response.writeHead(
    statusCode,
    statusMessage,
    (hasBody ? withUsableTrailer(headers) : without(headers, 'trailer')).flat(),
  );
  flushHead(response);
}

/** After what has been written. */
export function hangUp(response: ServerResponse): void {
  if (response.socket) response.socket.destroySoon();
  else response.destroy();
}
