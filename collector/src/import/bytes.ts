import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { InvalidData } from '../otlp/fields.js';

/** A stream of bytes that can be looked into before it is read. */
export class Bytes {
  /** How many have been taken. */
  offset = 0;
  readonly #source: AsyncIterator<Uint8Array>;
  #held: Buffer = Buffer.alloc(0);

  constructor(source: AsyncIterable<Uint8Array>) {
    this.#source = source[Symbol.asyncIterator]();
  }

  /** Fewer than `count` only at the end. */
  async peek(count: number): Promise<Buffer> {
    const pieces: Uint8Array[] = [this.#held];
    for (let size = this.#held.length; size < count; ) {
      const { done, value } = await this.#source.next();
      if (done) break;
      pieces.push(value);
      size += value.length;
    }
    if (pieces.length > 1) this.#held = Buffer.concat(pieces);
    return this.#held.subarray(0, count);
  }

  async take(count: number): Promise<Buffer> {
    const taken = await this.peek(count);
    this.#held = this.#held.subarray(taken.length);
    this.offset += taken.length;
    return taken;
  }

  async *rest(): AsyncGenerator<Buffer> {
    while ((await this.peek(1)).length > 0) yield await this.take(this.#held.length);
  }
}

/** A file that was gzipped for download is sometimes gzipped again to be attached. */
const MAX_LAYERS = 3;

export async function uncompressed(source: AsyncIterable<Uint8Array>): Promise<Bytes> {
  let bytes = new Bytes(source);
  for (let layer = 0; layer < MAX_LAYERS && (await bytes.peek(2)).toString('hex') === '1f8b'; layer++) {
    bytes = new Bytes(gunzip(bytes.rest()));
  }
  return bytes;
}

async function* gunzip(source: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  try {
    yield* pipeline(Readable.from(source), createGunzip({ chunkSize: 64 * 1024 }), () => {});
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw code?.startsWith('Z_') ? new InvalidData(`its gzip data is damaged (${message})`) : error;
  }
}
