/** Copies of the bytes that pass by, undone from their content encoding. */
import type { Transform } from 'node:stream';
import zlib from 'node:zlib';
import { attempt, parseJson } from '../wire/json.js';

/** A body has to be whole to be parsed, and a file part may be large. */
export const MAX_BODY_BYTES = 32 * 1024 * 1024;

const CODECS = new Map<string, { whole: string; stream: string }>([
  ['gzip', { whole: 'unzipSync', stream: 'createUnzip' }],
  ['x-gzip', { whole: 'unzipSync', stream: 'createUnzip' }],
  ['deflate', { whole: 'unzipSync', stream: 'createUnzip' }],
  ['br', { whole: 'brotliDecompressSync', stream: 'createBrotliDecompress' }],
  // Only newer versions of Node have these.
  ['zstd', { whole: 'zstdDecompressSync', stream: 'createZstdDecompress' }],
]);

function callZlib<T>(name: string | undefined, ...args: unknown[]): T | undefined {
  return attempt(() => Reflect.get(zlib, name ?? '')(...args));
}

export function isEncoded(encoding: string | undefined): encoding is string {
  return Boolean(encoding) && encoding !== 'identity';
}

/** Undefined for an encoding that Node cannot undo. */
export function createDecompressor(encoding: string): Transform | undefined {
  return callZlib(CODECS.get(encoding.toLowerCase())?.stream);
}

/** A copy of what was handed to `write`, `end` or `push`, whose owner may reuse it. Undefined if that was no data. */
export function copyBytes(chunk: unknown, encoding?: unknown): Buffer | undefined {
  if (chunk instanceof Uint8Array) return Buffer.from(chunk);
  if (typeof chunk !== 'string') return undefined;
  return Buffer.from(chunk, typeof encoding === 'string' && Buffer.isEncoding(encoding) ? encoding : 'utf8');
}

export class Body {
  size = 0;
  #pieces: Buffer[] = [];
  readonly #limit: number;

  constructor(limit = MAX_BODY_BYTES) {
    this.#limit = limit;
  }

  get overflowed(): boolean {
    return this.size > this.#limit;
  }

  add(bytes: Buffer): void {
    const room = this.#limit - this.size;
    if (room >= 0) this.#pieces.push(bytes.length > room ? bytes.subarray(0, room) : bytes);
    this.size += bytes.length;
  }

  /** As much as was kept. Undefined when it cannot be decompressed. */
  text(encoding?: string): string | undefined {
    const bytes = (this.#pieces.length === 1 && this.#pieces[0]) || Buffer.concat(this.#pieces);
    if (!isEncoded(encoding) || bytes.length === 0) return bytes.toString();
    const codec = CODECS.get(encoding.toLowerCase());
    return callZlib<Buffer>(codec?.whole, bytes, { maxOutputLength: MAX_BODY_BYTES })?.toString();
  }
}

export interface RequestBody {
  /** Undefined when the body is empty, incomplete or not JSON. */
  json?: unknown;
  text?: string;
  size?: number;
  /** Only its start was seen. */
  partial?: boolean;
}

export function readRequestBody(body: Body, encoding: string | undefined, complete: boolean): RequestBody {
  const text = body.text(encoding) || undefined;
  const json = text === undefined ? undefined : parseJson(text);
  return { json, text, size: body.size || undefined, partial: json === undefined && (!complete || body.overflowed) };
}
