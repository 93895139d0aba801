/**
 * A list of JSON values, as a *text* that is all of its strings in a row, and a *shape* of varints that says how to cut it up.
 * Unlike JSON it escapes nothing, so a body can be read straight out of the text of the segment that first had it.
 * Half a surrogate pair, which ingest lets through nowhere, would come back as U+FFFD.
 */

import { type Attributes, setField, type Value } from '../../../model/records.js';
import { compress, decompress } from '../compression.js';
import { MIN_BODY_LENGTH, splitAtBodies } from './bodies.js';
import { KNOWN_KEYS } from './keys.js';

/** Each value begins with a varint, which is its tag plus 8 times a count: of characters, items or fields. */
const Tag = { string: 0, whole: 1, number: 2, list: 3, object: 4, constant: 5, pieces: 6, body: 7 };
const TAGS = 8;
const CONSTANTS = [null, false, true];
const MAX_WHOLE = Number.MAX_SAFE_INTEGER / TAGS - 1;

/** The size of the shape, which follows the text, ends the stream. */
const TRAILER_BYTES = 4;

const KEY_INDEXES = new Map(KNOWN_KEYS.map((key, index) => [key, index]));

/** Where a body is. The offset counts UTF-16 code units. */
export interface Place {
  segment: number;
  offset: number;
}

export const OWN_SEGMENT = 0;

/** Given the offset that a body would get, returns where it is already, if anywhere. */
type Locate = (body: string, offset: number) => Place | undefined;

/** Used again and again, since allocating them for each segment would cost as much as filling them. */
const SCRATCH = Buffer.allocUnsafeSlow(256 * 1024);
const SHAPE_SCRATCH = new Uint8Array(32 * 1024);
const MOST_VARINT_BYTES = 8;

class Packer {
  /** Of all strings, whether they are written or referred to. */
  characters = 0;
  readonly #locate: Locate;
  #shape = SHAPE_SCRATCH;
  #shapeBytes = 0;
  #buffer = SCRATCH;
  #bytes = 0;
  #offset = 0;
  /** Short strings are gathered, since each write has a price. */
  #unwritten = '';

  constructor(locate: Locate) {
    this.#locate = locate;
  }

  add(value: Value): void {
    if (typeof value === 'string') {
      this.characters += value.length;
      if (value.length < MIN_BODY_LENGTH) this.#addText(Tag.string, value);
      else this.#addPieces(splitAtBodies(value));
    } else if (typeof value === 'number') {
      if (Number.isInteger(value) && value >= 0 && value < MAX_WHOLE) this.#addVarint(Tag.whole + TAGS * value);
      else this.#addText(Tag.number, String(value));
    } else if (Array.isArray(value)) {
      this.#addVarint(Tag.list + TAGS * value.length);
      for (const item of value) this.add(item);
    } else if (typeof value === 'object' && value !== null) this.#addFields(value);
    else this.#addVarint(Tag.constant + TAGS * CONSTANTS.indexOf(value ?? null));
  }

  finish(): Buffer {
    this.#flush();
    const size = this.#shapeBytes;
    const start = this.#makeRoom(size + TRAILER_BYTES);
    this.#buffer.set(this.#shape.subarray(0, size), start);
    return compress(this.#buffer.subarray(0, this.#buffer.writeUInt32LE(size, start + size)));
  }

  #addFields(fields: Attributes): void {
    const keys = Object.keys(fields);
    this.#addVarint(Tag.object + TAGS * keys.length);
    for (const key of keys) {
      const index = KEY_INDEXES.get(key);
      this.#addVarint(index === undefined ? 2 * key.length + 1 : 2 * index);
      if (index === undefined) this.#append(key);
      this.characters += key.length;
      this.add(fields[key] as Value);
    }
  }

  #addPieces(pieces: string[]): void {
    if (pieces.length > 1) this.#addVarint(Tag.pieces + TAGS * pieces.length);
    for (let index = 0; index < pieces.length; index++) {
      const piece = pieces[index] as string;
      const place = index % 2 === 1 ? this.#locate(piece, this.#offset) : undefined;
      if (place) {
        for (const number of [Tag.body + TAGS * piece.length, place.segment, place.offset]) this.#addVarint(number);
        continue;
      }
      // A body is written alone, or one wide character in it would make all that is gathered slow to encode.
      if (index % 2 === 1) this.#flush();
      this.#addText(Tag.string, piece);
      if (index % 2 === 1) this.#flush();
    }
  }

  #addText(tag: number, text: string): void {
    this.#addVarint(tag + TAGS * text.length);
    this.#append(text);
  }

  #append(text: string): void {
    this.#unwritten += text;
    this.#offset += text.length;
  }

  #addVarint(number: number): void {
    if (this.#shapeBytes + MOST_VARINT_BYTES > this.#shape.length) {
      const larger = new Uint8Array(2 * this.#shape.length);
      larger.set(this.#shape);
      this.#shape = larger;
    }
    let rest = number;
    for (; rest >= 128; rest = Math.floor(rest / 128)) this.#shape[this.#shapeBytes++] = 128 + (rest % 128);
    this.#shape[this.#shapeBytes++] = rest;
  }

  #flush(): void {
    const start = this.#makeRoom(3 * this.#unwritten.length);
    this.#bytes += this.#buffer.write(this.#unwritten, start);
    this.#unwritten = '';
  }

  /** Returns where it begins. */
  #makeRoom(bytes: number): number {
    if (this.#bytes + bytes > this.#buffer.length) {
      const larger = Buffer.allocUnsafe(2 * this.#bytes + bytes);
      this.#buffer.copy(larger, 0, 0, this.#bytes);
      this.#buffer = larger;
    }
    return this.#bytes;
  }
}

/** `characters` is about the memory that the value takes. */
export function pack(value: Value[], locate: Locate): { packed: Buffer; characters: number } {
  const packer = new Packer(locate);
  packer.add(value);
  return { packed: packer.finish(), characters: packer.characters };
}

export interface Opened {
  text: string;
  shape: Uint8Array;
}

export function open(packed: Uint8Array): Opened {
  const bytes = decompress(packed);
  const end = bytes.length - TRAILER_BYTES;
  const start = end - bytes.readUInt32LE(end);
  return { text: bytes.toString('utf8', 0, start), shape: bytes.subarray(start, end) };
}

export const mayHaveKey = ({ text }: Opened, key: string): boolean => KEY_INDEXES.has(key) || text.includes(key);

/** V8 copies a shorter slice anyway. */
const LEAST_SHARED_SLICE = 13;

/** An id may be kept for long, and as a slice it would keep its segment's whole text in memory. */
const copyOf = (slice: string): string => (slice.length < LEAST_SHARED_SLICE ? slice : ` ${slice}`.slice(1));

class Unpacker {
  characters: number;
  readonly #text: string;
  readonly #shape: Uint8Array;
  readonly #textOf: (segment: number) => string;
  #shapeAt = 0;
  #textAt = 0;

  constructor({ text, shape }: Opened, textOf: (segment: number) => string) {
    this.characters = text.length;
    this.#text = text;
    this.#shape = shape;
    this.#textOf = textOf;
  }

  readWanted(isWanted: (index: number) => boolean): Value[] {
    const length = Math.floor(this.#readVarint() / TAGS);
    const items: Value[] = [];
    while (items.length < length) items.push(isWanted(items.length) ? this.#read() : this.#skip());
    return items;
  }

  #read(): Value {
    const head = this.#readVarint();
    const count = Math.floor(head / TAGS);
    switch (head % TAGS) {
      case Tag.string:
        return count < MIN_BODY_LENGTH ? copyOf(this.#readText(count)) : this.#readText(count);
      case Tag.whole:
        return count;
      case Tag.number:
        return Number(this.#readText(count));
      case Tag.constant:
        return CONSTANTS[count] as Value;
      case Tag.list: {
        const items: Value[] = [];
        while (items.length < count) items.push(this.#read());
        return items;
      }
      case Tag.pieces:
        return this.#readPieces(count);
      case Tag.body:
        return this.#readBody(count);
      default: {
        const fields: Attributes = {};
        for (let left = count; left > 0; left--) setField(fields, this.#readKey(), this.#read());
        return fields;
      }
    }
  }

  /** Added and not joined, so that V8 copies them only if the whole is read. Most copies of a message never are. */
  #readPieces(count: number): string {
    let whole = '';
    for (let left = count; left > 0; left--) {
      const head = this.#readVarint();
      const length = Math.floor(head / TAGS);
      whole += head % TAGS === Tag.body ? this.#readBody(length) : this.#readText(length);
    }
    return whole;
  }

  #readBody(length: number): string {
    const segment = this.#readVarint();
    const offset = this.#readVarint();
    this.characters += length;
    return (segment === OWN_SEGMENT ? this.#text : this.#textOf(segment)).slice(offset, offset + length);
  }

  #skip(): null {
    const head = this.#readVarint();
    const [tag, count] = [head % TAGS, Math.floor(head / TAGS)];
    if (tag === Tag.string || tag === Tag.number) this.#textAt += count;
    else if (tag === Tag.body) for (let left = 2; left > 0; left--) this.#readVarint();
    else if (tag === Tag.list || tag === Tag.pieces || tag === Tag.object) {
      for (let left = count; left > 0; left--) {
        if (tag === Tag.object) this.#readKey();
        this.#skip();
      }
    }
    return null;
  }

  #readKey(): string {
    const key = this.#readVarint();
    return key % 2 === 0 ? (KNOWN_KEYS[key / 2] as string) : this.#readText((key - 1) / 2);
  }

  #readText(length: number): string {
    this.#textAt += length;
    return this.#text.slice(this.#textAt - length, this.#textAt);
  }

  #readVarint(): number {
    let number = 0;
    for (let weight = 1; ; weight *= 128) {
      const byte = this.#shape[this.#shapeAt++];
      if (byte === undefined) throw new Error('The store is damaged: a segment ends too soon');
      number += (byte & 127) * weight;
      if (byte < 128) return number;
    }
  }
}

/** Items that are not wanted come back as null, and their bodies are not fetched. */
export function unpack(
  opened: Opened,
  textOf: (segment: number) => string,
  isWanted: (index: number) => boolean = () => true,
): { value: Value[]; characters: number } {
  const unpacker = new Unpacker(opened, textOf);
  return { value: unpacker.readWanted(isWanted), characters: unpacker.characters };
}
