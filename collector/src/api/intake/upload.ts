import type { IncomingMessage } from 'node:http';
import { MAX_REQUEST_BYTES } from '../../otlp/decode.js';
import { HttpError } from '../backend.js';
import { HEAD_BYTES } from './sender.js';

/** A body that stops coming gives its memory back after this long. */
const STALLED_MS = 15_000;

export interface Reservation {
  /** Called with the start of the body, and then with each further piece. Throws to refuse the request. */
  hold(bytes: Buffer): void;
  /** Sees all of a refused body, none of which is kept. */
  discard(bytes: Buffer): void;
}

/** Rejects as soon as the body is refused. The rest is then read and dropped, so that the sender can see the reply. */
export function readUpload(request: IncomingMessage, reservation: Reservation): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    let pieces: Buffer[] | undefined = [];
    let length = 0;
    let isHeld = false;
    const stalled = setTimeout(() => request.destroy(), STALLED_MS).unref();
    const refuse = (error: unknown): void => {
      for (const piece of pieces ?? []) reservation.discard(piece);
      pieces = undefined;
      reject(error);
    };
    const hold = (bytes: Buffer): void => {
      isHeld = true;
      try {
        reservation.hold(bytes);
      } catch (error) {
        refuse(error);
      }
    };
    const tooLarge = (): void => refuse(new HttpError(413, `The body is over ${MAX_REQUEST_BYTES} bytes`));

    if (Number(request.headers['content-length']) > MAX_REQUEST_BYTES) tooLarge();
    request.on('data', (piece: Buffer) => {
      stalled.refresh();
      length += piece.length;
      if (!pieces) return reservation.discard(piece);
      pieces.push(piece);
      if (length > MAX_REQUEST_BYTES) tooLarge();
      else if (isHeld) hold(piece);
      else if (length >= HEAD_BYTES) hold(Buffer.concat(pieces));
    });
    request.on('end', () => {
      if (pieces && !isHeld) hold(Buffer.concat(pieces));
      if (pieces) resolve(Buffer.concat(pieces));
      pieces = undefined;
    });
    const closed = (): void => {
      clearTimeout(stalled);
      if (pieces) refuse(new HttpError(400, 'The body was cut short'));
    };
    if (request.destroyed) closed();
    else request.on('close', closed);
  });
}
