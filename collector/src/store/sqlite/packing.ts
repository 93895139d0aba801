/**
 * A record is stored as deflated JSON, in which each long text is replaced by a reference to a row of `bodies`. One
 * message is seen by the client, the server and the executor, and again in histories and polls, in envelopes that
 * differ. Lifting out the text alone, with no knowledge of dialects, stores it once and restores every byte.
 */

import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { DICTIONARY } from './dictionary.js';

/** Shorter texts cost more as a row than they do in place. */
const MIN_BODY_LENGTH = 64;

/** A value with no long text inside, such as a card, is lifted whole from this length. */
const MIN_WHOLE_LENGTH = 1024;

/** JSON.stringify escapes every control character, so a bare one can only be ours. */
const MARK = '\u0001';

export function compress(text: string): Buffer {
  return deflateRawSync(text, { dictionary: DICTIONARY, level: 3 });
}

export function decompress(packed: Uint8Array): string {
  // Most records are small, and the default buffer of 16 KiB for each keeps the garbage collector busy.
  return inflateRawSync(packed, { dictionary: DICTIONARY, chunkSize: 2048 + 4 * packed.length }).toString();
}

/** `saveBody` stores a text unless it has it already, and returns its id. */
export function pack(record: unknown, saveBody: (text: string) => number): Buffer {
  const serialise = (value: unknown): string => {
    if (typeof value === 'string' && value.length >= MIN_BODY_LENGTH) {
      const segments = splitAtBodies(value).map((segment, index) => {
        const escaped = JSON.stringify(segment).slice(1, -1);
        return index % 2 === 0 ? escaped : `${MARK}${saveBody(escaped)}${MARK}`;
      });
      return `"${segments.join('')}"`;
    }
    if (typeof value !== 'object' || value === null) return JSON.stringify(value);
    if (Array.isArray(value)) return `[${value.map(serialise).join()}]`;
    const fields = Object.entries(value).map(([key, field]) => `${JSON.stringify(key)}:${serialise(field)}`);
    return `{${fields.join()}}`;
  };
  return compress(serialise(record));
}

export function unpack<Record>(packed: Uint8Array, loadBody: (id: number) => string): Record {
  const segments = decompress(packed).split(MARK);
  return JSON.parse(segments.map((segment, index) => (index % 2 === 0 ? segment : loadBody(Number(segment)))).join(''));
}

/** Segments that join to `text`; those at odd indexes are bodies. */
function splitAtBodies(text: string): string[] {
  const segments: string[] = [];
  let taken = 0;
  const lift = (start: number, end: number): void => {
    segments.push(text.slice(taken, start), text.slice(start, end));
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
  if (taken === 0 && text.length >= MIN_WHOLE_LENGTH) lift(0, text.length);
  return [...segments, text.slice(taken)];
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
