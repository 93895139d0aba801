/** What a body would cost to hold, found out before it is held. */

import protobuf from 'protobufjs';
import { inWords, LIMITS } from '../model/limits.js';
import { endOfString } from '../model/text.js';

export class TooLarge extends Error {}

const [QUOTE, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('",[]{}');

export function looksLikeJson(text: string): boolean {
  const first = text.charCodeAt(0);
  return first === OPEN_OBJECT || first === OPEN_LIST || ((first <= 32 || first > 127) && /^\s*[[{]/.test(text));
}

/** Counts the commas and opening brackets outside strings, which is about one for each value. It need not be JSON. */
export function measureJson(text: string): { depth: number; values: number } {
  let [open, depth, values] = [0, 0, 0];
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = endOfString(text, at) - 1;
    else if (code === COMMA) values++;
    else if (code === CLOSE_LIST || code === CLOSE_OBJECT) open--;
    else if (code === OPEN_LIST || code === OPEN_OBJECT) {
      values++;
      depth = Math.max(depth, ++open);
    }
  }
  return { depth, values };
}

export function checkValues(count: number): void {
  if (count > LIMITS.requestValues) {
    throw new TooLarge(`The body holds over ${inWords(LIMITS.requestValues)} values. Send smaller batches`);
  }
}

const LENGTH_DELIMITED = 2;

/** The fewest bytes that an item of a packed list takes. */
const PACKED_BYTES: Record<string, number> = { fixed64: 8, double: 8, uint64: 1 };

/** Counts a message's fields without making any, and gives up at the limit. */
export function checkProtobufValues(type: protobuf.Type, body: Uint8Array): void {
  const reader = protobuf.Reader.create(body);
  let values = 0;
  const walk = ({ fieldsById }: protobuf.Type, end: number, depth: number): void => {
    while (reader.pos < end) {
      checkValues(++values);
      const tag = reader.uint32();
      const field = fieldsById[tag >>> 3];
      if (!field || (tag & 7) !== LENGTH_DELIMITED) {
        reader.skipType(tag & 7);
        continue;
      }
      const bytes = reader.uint32();
      const inner = field.resolve().resolvedType;
      // Decoding refuses what lies deeper.
      if (inner instanceof protobuf.Type && depth <= protobuf.Reader.recursionLimit) {
        walk(inner, reader.pos + bytes, depth + 1);
        continue;
      }
      reader.skip(bytes);
      values += bytes / (PACKED_BYTES[field.type] ?? Number.POSITIVE_INFINITY);
    }
  };
  walk(type, body.length, 0);
  checkValues(values);
}
