/** Tells a file's format from its first bytes, never from its name. */

import { InvalidData } from '../otlp/fields.js';
import { type Bytes, uncompressed } from './bytes.js';
import { KNOWN_FORMATS, readJson } from './json.js';
import { type Piece, problem } from './pieces.js';
import { RESOURCE_TAG, readLengthPrefixed, readProtobuf } from './protobuf.js';

const HEAD_BYTES = 512;

/** By the start of a file in hex. The file exporter puts a length before each message that it compresses. */
const UNREADABLE: [RegExp, string][] = [
  [/^$/, 'the file is empty'],
  [/^504b0304/, 'this is a zip archive. Unpack it first'],
  [/^(.{8})?28b52ffd/, 'this is compressed with zstd. Decompress it, or turn off the file exporter’s compression'],
  [/^(fffe0000|0000feff)/, 'this is UTF-32. Save it as UTF-8'],
  [/^.{514}7573746172/, 'this is a tar archive. Unpack it first'],
];

export async function* readFile(source: AsyncIterable<Uint8Array>): AsyncGenerator<Piece> {
  try {
    const bytes = await uncompressed(source);
    yield* readerFor(bytes, await bytes.peek(HEAD_BYTES));
  } catch (error) {
    if (!(error instanceof InvalidData)) throw error;
    yield problem(error.message);
  }
}

function readerFor(bytes: Bytes, head: Buffer): AsyncGenerator<Piece> {
  const hex = head.toString('hex');
  const unreadable = UNREADABLE.find(([start]) => start.test(hex));
  if (unreadable) throw new InvalidData(unreadable[1]);
  const [first = 0, second] = head;
  if (first < RESOURCE_TAG && head[4] === RESOURCE_TAG) return readLengthPrefixed(bytes);
  if (hex.startsWith('feff') || (first === 0 && second !== 0)) return readJson(bytes, 'utf-16be');
  if (hex.startsWith('fffe') || (first !== 0 && second === 0 && head[3] === 0)) return readJson(bytes, 'utf-16le');

  // Protobuf begins with the byte of a line break, so only what follows tells it from text.
  const isBinary = head.some((byte) => byte < 0x20 && !'\t\n\r'.includes(String.fromCharCode(byte)));
  if (isBinary && first === RESOURCE_TAG) return readProtobuf(bytes);
  if (!/^\s*([{[]|$)/.test(head.toString())) {
    const start = JSON.stringify(head.toString().trimStart().slice(0, 16));
    throw new InvalidData(`this is not ${KNOWN_FORMATS}${isBinary ? '' : `: it begins with ${start}`}`);
  }
  return readJson(bytes, 'utf-8');
}
