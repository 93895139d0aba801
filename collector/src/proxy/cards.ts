/** Points a card's endpoints at the proxy, or callers would go round it. */

import { decodeCard } from '#sdk/wire/card';
import { isObject, type JsonObject, listField, objectField, parseJson, stringField } from '#sdk/wire/json';
import { portOf, type Target } from './target.js';

export interface Rewritten {
  /** Undefined when nothing was changed. */
  text?: string;
  /** Each address that was changed, and what it became. */
  moved: Record<string, string>;
  warnings: string[];
}

const WEB_URL = /^https?:\/\/[^/?#]*(.*)$/is;

/** `address` is where callers reach the proxy, without a trailing slash. */
export function rewriteCard(text: string, target: Pick<Target, 'base' | 'port'>, address: string): Rewritten {
  const body = parseJson(text);
  const card = objectField(body, 'result') ?? body;
  if (!isObject(card) || !decodeCard(card)) return { moved: {}, warnings: [] };

  const entries = [card, ...listField(card, 'additionalInterfaces'), ...listField(card, 'supportedInterfaces')]
    .filter(isObject)
    .flatMap((entry) => (typeof entry.url === 'string' ? { entry, url: entry.url } : []));
  const isOnTargetPort = (url: string): boolean => URL.canParse(url) && portOf(new URL(url)) === target.port;
  // A card that never names the target's port has it mapped, or wrong. One that does means other servers by the rest.
  const namesTarget = entries.some(({ url }) => isOnTargetPort(url));
  const moves = entries.flatMap(({ entry, url }) => {
    if (target.base === '' && isBeneath(url, address)) return [];
    const path = WEB_URL.exec(url)?.[1];
    const isServed = path !== undefined && isBeneath(path, target.base) && (!namesTarget || isOnTargetPort(url));
    return { entry, url, to: isServed && !isGrpc(entry) ? address + path.slice(target.base.length) : undefined };
  });

  if (listField(card, 'signatures').length > 0) {
    const warning =
      'the card is signed, so it is left as it is, and callers that follow it go round the proxy. ' +
      "Have the agent advertise the proxy's address, and sign that.";
    return { moved: {}, warnings: moves.length > 0 ? [warning] : [] };
  }
  const moved = moves.flatMap(({ url, to }) => (to === undefined ? [] : [[url, to] as const]));
  for (const { entry, to } of moves) if (to !== undefined) entry.url = to;
  return {
    text: moved.length > 0 ? JSON.stringify(body) : undefined,
    moved: Object.fromEntries(moved),
    warnings: moves.some(({ to }) => to === undefined)
      ? [
          "the card has an endpoint that is gRPC or not the target's. It is left as it is, and calls to it are not seen.",
        ]
      : [],
  };
}

function isBeneath(text: string, prefix: string): boolean {
  return text.startsWith(prefix) && /^([/?#]|$)/.test(text.slice(prefix.length));
}

function isGrpc(entry: JsonObject): boolean {
  const fields = ['protocolBinding', 'transport', 'preferredTransport'];
  return fields.some((name) => stringField(entry, name)?.toUpperCase() === 'GRPC');
}
