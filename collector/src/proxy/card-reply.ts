import type { IncomingMessage } from 'node:http';
import { Body } from '#sdk/record/body';
import type { Call } from '#sdk/record/call';
import { warnOnce } from '#sdk/record/guard';
import { settings } from '#sdk/record/settings';
import { Attr } from '#sdk/wire/telemetry';
import { rewriteCard } from './cards.js';
import { pairsOf, without, withValue } from './headers.js';
import type { Whole } from './reply.js';
import type { Target } from './target.js';

/** These describe the bytes of the card as it was served. */
const STALE_HEADERS = [
  'content-encoding',
  'transfer-encoding',
  'content-md5',
  'digest',
  'content-digest',
  'repr-digest',
];

/** The reply with the proxy's address in its card, which the call is told of. Undefined when nothing changes. */
export function rewriteCardReply(
  reply: IncomingMessage,
  bytes: Buffer,
  call: Call,
  target: Target,
  address: string,
): Whole | undefined {
  const served = new Body();
  served.add(bytes);
  const { text, moved, warnings } = rewriteCard(served.text(reply.headers['content-encoding']) ?? '', target, address);
  for (const warning of warnings) warnOnce(warning, warning);
  if (text === undefined) return undefined;
  const { redactor } = settings().filter;
  const recorded = Object.entries(moved).map((pair) => pair.map((url) => redactor.url(url)));
  call.recording.set({ [Attr.proxyEndpoints]: JSON.stringify(Object.fromEntries(recorded)) });

  const body = Buffer.from(text);
  const { etag } = reply.headers;
  const headers = withValue(
    without(pairsOf(reply.rawHeaders), ...STALE_HEADERS),
    'Content-Length',
    String(body.length),
  );
  return { body, headers: etag?.startsWith('"') ? withValue(headers, 'ETag', `W/${etag}`) : headers };
}
