/** OTLP protobuf: one request, or the file exporter's requests, each after its length. */

import protobuf from 'protobufjs';
import { decodeRequest } from '../otlp/decode.js';
import { InvalidData } from '../otlp/fields.js';
import type { Signal } from '../otlp/protocol.js';
import type { Bytes } from './bytes.js';
import { MAX_PIECE_BYTES, type Piece, problem, TOO_LARGE } from './pieces.js';

/** Field 1, with a length: the resources of a request of any signal. */
export const RESOURCE_TAG = 0x0a;
const NESTED_TAG = 0x12;
const SPAN_START_TAG = 0x39;
const LONGEST_HEADER = 6;

/** A request is its resources one after another, so each can be decoded as a request of its own. */
export function readProtobuf(bytes: Bytes): AsyncGenerator<Piece> {
  return readMessages(bytes, (header) => {
    const reader = protobuf.Reader.create(header);
    if (reader.uint32() !== RESOURCE_TAG) throw new Error('no resource begins here');
    const length = reader.uint32();
    return { skip: 0, length: reader.pos + length };
  });
}

export function readLengthPrefixed(bytes: Bytes): AsyncGenerator<Piece> {
  return readMessages(bytes, (header) => ({ skip: 4, length: header.readUInt32BE() }));
}

type Framing = (header: Buffer) => { skip: number; length: number };

async function* readMessages(bytes: Bytes, frame: Framing): AsyncGenerator<Piece> {
  for (;;) {
    const where = `byte ${bytes.offset}`;
    try {
      const body = await takeMessage(bytes, frame);
      if (!body) return;
      const decoded = decodeRequest({ signal: signalOf(body), encoding: 'protobuf', gzipped: false, body });
      if (decoded.outcome !== 'decoded') {
        yield problem(`${where}: ${decoded.message.replace('The body', 'this message')}`);
        continue;
      }
      yield { kind: 'records', format: 'otlp-protobuf', batch: decoded.batch };
      if (decoded.refusals.count > 0) yield problem(`${where}: ${decoded.refusals.reason}`, decoded.refusals.count);
    } catch (error) {
      if (!(error instanceof InvalidData)) throw error;
      yield problem(`${where}: ${error.message}`);
      return;
    }
  }
}

async function takeMessage(bytes: Bytes, frame: Framing): Promise<Buffer | undefined> {
  const header = await bytes.peek(LONGEST_HEADER);
  if (header.length === 0) return undefined;
  let framed: ReturnType<Framing>;
  try {
    framed = frame(header);
  } catch {
    throw new InvalidData('no OTLP protobuf message begins here');
  }
  if (framed.length > MAX_PIECE_BYTES) throw new InvalidData(`the length here is damaged, or ${TOO_LARGE}`);
  await bytes.take(framed.skip);
  const body = await bytes.take(framed.length);
  if (body.length < framed.length) throw new InvalidData('the file ends inside this protobuf message');
  return body;
}

/** The signals nest alike, and differ only in their items. A log record alone begins with no string or id. */
function signalOf(request: Uint8Array): Signal {
  try {
    const inside = (tag: number) => (message: Uint8Array) => fieldsOf(message).get(tag) ?? [];
    const [item] = [request].flatMap(inside(RESOURCE_TAG)).flatMap(inside(NESTED_TAG)).flatMap(inside(NESTED_TAG));
    const fields = item && fieldsOf(item);
    if (!fields || fields.has(SPAN_START_TAG)) return 'traces';
    const [first, second] = [fields.get(RESOURCE_TAG)?.[0], fields.get(NESTED_TAG)?.[0]];
    if (!first) return 'logs';
    return first.length === 16 && second?.length === 8 ? 'traces' : 'metrics';
  } catch {
    // The decoder says what is wrong.
    return 'traces';
  }
}

/** By tag. Only fields with a length have their bytes. */
function fieldsOf(message: Uint8Array): Map<number, Uint8Array[]> {
  const fields = new Map<number, Uint8Array[]>();
  for (const reader = protobuf.Reader.create(message); reader.pos < reader.len; ) {
    const tag = reader.uint32();
    const values = fields.get(tag) ?? [];
    fields.set(tag, values);
    if ((tag & 7) === 2) values.push(reader.bytes());
    else reader.skipType(tag & 7);
  }
  return fields;
}
