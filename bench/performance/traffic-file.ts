/** Requests kept in a file, so that making them costs nothing during a run. Each is two lengths, a JSON head and a body. */

import { closeSync, openSync, readSync, writeFileSync } from 'node:fs';
import type { OtlpRequest } from './traffic.js';

export function writeRequests(path: string, requests: Iterable<OtlpRequest>): void {
  const file = openSync(path, 'w');
  try {
    for (const { body, ...rest } of requests) {
      const head = Buffer.from(JSON.stringify(rest));
      const lengths = new Uint8Array(Uint32Array.of(head.length, body.length).buffer);
      writeFileSync(file, Buffer.concat([lengths, head]));
      writeFileSync(file, body);
    }
  } finally {
    closeSync(file);
  }
}

export function* readRequests(path: string): Generator<OtlpRequest> {
  const file = openSync(path, 'r');
  function read(length: number): Buffer {
    const bytes = Buffer.allocUnsafe(length);
    if (readSync(file, bytes) < length) throw new Error(`${path} ends in the middle of a request`);
    return bytes;
  }
  try {
    for (const lengths = new Uint32Array(2); readSync(file, lengths) > 0; ) {
      const head = JSON.parse(read(lengths[0] as number).toString());
      yield { ...head, body: read(lengths[1] as number) };
    }
  } finally {
    closeSync(file);
  }
}
