/** What a body would cost to hold, found out before it is held. */

import protobuf from 'protobufjs';
import { inWords, LIMITS } from '../model/limits.js';

export class TooLarge extends Error {}

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\,[]{}');

/** Counts the commas and opening brackets outside strings, which is about one for each value. It need not be JSON. */
export function measureJson(text: string): { depth: number; values: number } {
  let [open, depth, values] = [0, 0, 0];
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = endOfString(text, at);
    else if (code === COMMA) values++;
    else if (code === CLOSE_LIST || code === CLOSE_OBJECT) open--;
    else if (code === OPEN_LIST || code === OPEN_OBJECT) {
      values++;
      depth = Math.max(depth, ++open);
    }
  }
  return { depth, values };
}

function endOfString(text: string, start: number): number {
  for (let at = text.indexOf('"', start + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let escapes = 0;
    while (text.charCodeAt(at - escapes - 1) === BACKSLASH) escapes++;
    if (escapes % 2 === 0) return at;
  }
  return text.length;
}

export function checkValues(count: number): void {
  if (count > LIMITS.requestValues) {
    throw new TooLarge(`The body holds over ${inWords(LIMITS.requestValues)} values. Send smaller batches`);
  }
}

/** The packed lists in protocol.ts, whose items have no tags, and the fewest bytes that an item takes. */
const PACKED = { fixed64s: 8, doubles: 8, uint64s: 1 };

/** Gives up at the limit on values, and reads invalid UTF-8 as U+FFFD where protobuf would refuse the whole body. */
export function readerOf(body: Buffer): protobuf.Reader {
  const reader = protobuf.Reader.create(body);
  Object.assign(reader, { stringVerify: reader.string });
  if (body.length <= LIMITS.requestValues) return reader;
  let values = 0;
  const count = (name: 'tag' | keyof typeof PACKED, coming: () => number): void => {
    const read = reader[name] as (...list: unknown[]) => unknown;
    const counted = (...list: unknown[]): unknown => {
      values += coming();
      checkValues(values);
      return read.apply(reader, list);
    };
    Object.assign(reader, { [name]: counted });
  };
  count('tag', () => 1);
  for (const [name, itemBytes] of Object.entries(PACKED)) {
    count(name as keyof typeof PACKED, () => {
      const { pos } = reader;
      const bytes = Math.min(reader.uint32(), body.length - pos);
      reader.pos = pos;
      return bytes / itemBytes;
    });
  }
  return reader;
}
