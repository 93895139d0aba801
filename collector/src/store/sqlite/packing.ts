/**
 * Records are stored as deflated JSON, in which each long text is replaced by a reference to a *body*. One message is
 * seen by the client, the server and the executor, and again in histories and polls, in envelopes that differ. Lifting
 * out the text alone, with no knowledge of dialects, stores it once and restores every byte.
 */

import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { rememberByName } from '#sdk/record/redact';
import { DICTIONARY } from './dictionary.js';

/** Shorter texts cost more to refer to than they do in place. */
const MIN_BODY_LENGTH = 128;

/** A value with no long text inside, such as a card, is lifted whole from this length. */
const MIN_WHOLE_LENGTH = 1024;

/** JSON.stringify escapes every control character, so a bare one can only be ours. */
const MARK = '\u0001';

const NEEDS_ESCAPE = /[^ !#-[\]-\ud7ff]/;

export function compress(text: string | Uint8Array): Buffer {
  // Most texts are small, and the default buffer of 16 KiB for each keeps the garbage collector busy.
  return deflateRawSync(text, { dictionary: DICTIONARY, level: 3, chunkSize: 256 + (text.length >> 1) });
}

export function decompress(packed: Uint8Array): string {
  return inflateRawSync(packed, { dictionary: DICTIONARY, chunkSize: 2048 + 4 * packed.length }).toString();
}

/** Used again and again, since allocating one for each would cost as much as filling it. */
const scratch = Buffer.allocUnsafeSlow(256 * 1024);

/** Several texts in one stream, after a line with their lengths. */
export function compressAll(texts: string[]): Buffer {
  const all = [`${texts.map(({ length }) => length).join()}\n`, ...texts];
  if (3 * all.reduce((sum, { length }) => sum + length, 0) > scratch.length)
    return compress(Buffer.concat(all.map((text) => Buffer.from(text))));
  return compress(
    scratch.subarray(
      0,
      all.reduce((at, text) => at + scratch.write(text, at), 0),
    ),
  );
}

export function decompressAll(packed: Uint8Array): string[] {
  const joined = decompress(packed);
  let at = joined.indexOf('\n') + 1;
  return joined
    .slice(0, at - 1)
    .split(',')
    .map((length) => {
      at += Number(length);
      return joined.slice(at - Number(length), at);
    });
}

/** As it stands between the quotes of a JSON string. */
export const escapeText = (text: string): string =>
  NEEDS_ESCAPE.test(text) ? JSON.stringify(text).slice(1, -1) : text;

const quoteKey = rememberByName((key) => `${JSON.stringify(key)}:`);

/** JSON, but for its long texts. `refer` keeps one, and returns a reference that has no control character. */
export function toJsonWithBodies(record: unknown, refer: (body: string) => string): string {
  const write = (value: unknown): string => {
    if (typeof value === 'string') return value.length < MIN_BODY_LENGTH ? `"${escapeText(value)}"` : writeLong(value);
    if (Number.isFinite(value)) return String(value);
    if (typeof value !== 'object' || value === null) return JSON.stringify(value);
    let json = '';
    if (Array.isArray(value)) {
      for (const item of value) json += json === '' ? write(item) : `,${write(item)}`;
      return `[${json}]`;
    }
    for (const key of Object.keys(value))
      json += `${json === '' ? '' : ','}${quoteKey(key)}${write((value as Record<string, unknown>)[key])}`;
    return `{${json}}`;
  };
  const writeLong = (text: string): string => {
    const pieces = splitAtBodies(text);
    if (pieces.length === 1) return JSON.stringify(text);
    let json = '"';
    for (const [index, piece] of pieces.entries())
      json += index % 2 === 0 ? escapeText(piece) : MARK + refer(piece) + MARK;
    return `${json}"`;
  };
  return write(record);
}

/** `loadBody` returns the text as `escapeText` does. */
export function restoreBodies(json: string, loadBody: (reference: string) => string): string {
  if (!json.includes(MARK)) return json;
  return json
    .split(MARK)
    .map((piece, index) => (index % 2 === 0 ? piece : loadBody(piece)))
    .join('');
}

/** Pieces that join to `text`; those at odd indexes are bodies. */
function splitAtBodies(text: string): string[] {
  const pieces: string[] = [];
  let taken = 0;
  const lift = (start: number, end: number): void => {
    pieces.push(text.slice(taken, start), text.slice(start, end));
    taken = end;
  };
  const looksLikeJson = text[0] === '{' || text[0] === '[';
  let scannedTo = 0;
  for (let open = looksLikeJson ? text.indexOf('"') : -1; open !== -1; ) {
    let end = endOfString(text, open);
    if (end - open - 2 >= MIN_BODY_LENGTH) lift(open + 1, end - 1);
    else if (open >= scannedTo && startsData(text, open)) {
      scannedTo = endOfContainer(text, end + 1);
      if (scannedTo - end > MIN_BODY_LENGTH) {
        lift(end + 1, scannedTo);
        end = scannedTo;
      }
    }
    open = text.indexOf('"', end);
  }
  if (taken === 0 && text.length >= (looksLikeJson ? MIN_WHOLE_LENGTH : MIN_BODY_LENGTH)) lift(0, text.length);
  pieces.push(text.slice(taken));
  return pieces;
}

/** A data part's value. The 0.3 REST dialect wraps it in a second `data`, and the inner one is what repeats. */
function startsData(text: string, index: number): boolean {
  const isContainer = text.startsWith('"data":{', index) || text.startsWith('"data":[', index);
  return isContainer && !text.startsWith('"data":{"data":', index);
}

/** The index after the closing quote of the string that opens at `open`. */
function endOfString(text: string, open: number): number {
  for (let quote = text.indexOf('"', open + 1); quote !== -1; quote = text.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (text[quote - 1 - backslashes] === '\\') backslashes++;
    if (backslashes % 2 === 0) return quote + 1;
  }
  return text.length;
}

function endOfContainer(text: string, open: number): number {
  let depth = 0;
  for (let index = open; index < text.length; index++) {
    const character = text[index];
    if (character === '"') index = endOfString(text, index) - 1;
    else if (character === '{' || character === '[') depth++;
    else if ((character === '}' || character === ']') && --depth === 0) return index + 1;
  }
  return text.length;
}
