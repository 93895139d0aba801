import { constants, gunzipSync } from 'node:zlib';
import { attempt } from '#sdk/wire/json';

/** A request begins with its resource, which is shorter than this. */
export const HEAD_BYTES = 4096;

export interface SenderName {
  /** The same for all of its requests, over whichever connections. */
  key: string;
  /** For people. */
  label: string;
  /** As its heartbeats would have it. */
  instanceId: string | undefined;
}

/** A text attribute, as JSON or as protobuf, where a length comes before the value. */
const patternOf = (key: string): RegExp =>
  new RegExp(
    `${key}(?:"\\s*,\\s*"value"\\s*:\\s*\\{\\s*"stringValue"\\s*:\\s*"([^"]{1,200})|\\x12.\\n([^\\x80-\\xff]))`,
    's',
  );

const INSTANCE_ID = patternOf('service\\.instance\\.id');
const SERVICE_NAME = patternOf('service\\.name');

/** Tells senders apart from the first bytes of a body, since agents often share an address and a token. */
export function nameSender(address: string, head: Buffer, gzipped: boolean): SenderName {
  const start = head.subarray(0, HEAD_BYTES);
  // A quarter of it holds as much, and cannot unpack to more than a megabyte.
  const unpack = (): Buffer => gunzipSync(start.subarray(0, HEAD_BYTES / 4), { finishFlush: constants.Z_SYNC_FLUSH });
  const text = (gzipped ? attempt(unpack) : start)?.toString('latin1', 0, HEAD_BYTES) ?? '';
  const service = read(SERVICE_NAME, text);
  const instanceId = read(INSTANCE_ID, text) ?? service;
  return { key: `${address} ${instanceId ?? ''}`, label: service ?? address, instanceId };
}

function read(pattern: RegExp, text: string): string | undefined {
  const match = pattern.exec(text);
  if (!match) return undefined;
  const from = match.index + match[0].length;
  return Buffer.from(match[1] ?? text.slice(from, from + (match[2] as string).charCodeAt(0)), 'latin1').toString();
}
