/** Headers as node:http's `rawHeaders` has them, which keeps their case, order and repeats. */

import type { OutgoingMessage } from 'node:http';

export type Header = [name: string, value: string];

export function pairsOf(raw: string[]): Header[] {
  return raw.flatMap((name, index) => (index % 2 === 0 ? [[name, raw[index + 1] ?? ''] satisfies Header] : []));
}

/** `names` are in lower case. */
export function without(headers: Header[], ...names: string[]): Header[] {
  return headers.filter(([name]) => !names.includes(name.toLowerCase()));
}

/** In the place of the first that has the name, or else at the end. */
export function withValue(headers: Header[], name: string, value: string): Header[] {
  const lowerName = name.toLowerCase();
  const at = headers.findIndex(([other]) => other.toLowerCase() === lowerName);
  return without(headers, lowerName).toSpliced(at < 0 ? headers.length : at, 0, [headers[at]?.[0] ?? name, value]);
}

/** Node reads each byte of a head as one character. */
export function encodeHead(firstLine: string, headers: Header[]): Buffer {
  return Buffer.from([firstLine, ...headers.map((header) => header.join(': ')), '', ''].join('\r\n'), 'latin1');
}

/** To be called before a head is written, so that Node adds nothing to it and changes nothing in it. */
export function keepHeadAsGiven(message: OutgoingMessage): void {
  for (const name of ['date', 'connection', 'content-length', 'transfer-encoding']) message.removeHeader(name);
  // Once it has seen a length, Node reads Content-Disposition as UTF-8, which mangles a file's name.
  Object.defineProperty(message, '_contentLength', { get: () => null, set() {} });
}

/** Unlike `flushHeaders`, this leaves bytes past ASCII as they are. */
export function flushHead(message: OutgoingMessage): void {
  message.write(Buffer.alloc(0));
}

/** Node throws at a `Trailer` header on a message that has no chunks to put trailers after. */
export function withUsableTrailer(headers: Header[]): Header[] {
  const isChunked = headers.some(([name, value]) => /^transfer-encoding$/i.test(name) && /\bchunked\b/i.test(value));
  return isChunked ? headers : without(headers, 'trailer');
}
