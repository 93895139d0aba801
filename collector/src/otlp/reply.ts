import { type Encoding, messageType, type Signal } from './protocol.js';

/** The items of a request that were refused while the rest were kept. */
export interface Refusals {
  count: number;
  /** Why the first was. */
  reason: string;
}

const REJECTED_FIELD: Record<Signal, string> = {
  traces: 'rejectedSpans',
  metrics: 'rejectedDataPoints',
  logs: 'rejectedLogRecords',
};

export function encodeAccepted(signal: Signal, encoding: Encoding, { count, reason }: Refusals): Buffer {
  if (count === 0) return Buffer.from(encoding === 'json' ? '{}' : '');
  const errorMessage = count === 1 ? reason : `${reason} (and ${count - 1} more)`;
  if (encoding === 'json') {
    return Buffer.from(JSON.stringify({ partialSuccess: { [REJECTED_FIELD[signal]]: String(count), errorMessage } }));
  }
  const reply = { partialSuccess: { rejected: count, errorMessage } };
  return Buffer.from(messageType('Reply').encode(reply).finish());
}

const GRPC_CODES: Record<number, number> = { 400: 3, 405: 12, 413: 8, 415: 3, 429: 8, 503: 14 };
const GRPC_UNKNOWN = 2;

/** A `google.rpc.Status`. */
export function encodeFailure(encoding: Encoding, httpStatus: number, message: string): Buffer {
  const status = { code: GRPC_CODES[httpStatus] ?? GRPC_UNKNOWN, message };
  return Buffer.from(encoding === 'json' ? JSON.stringify(status) : messageType('Status').encode(status).finish());
}
