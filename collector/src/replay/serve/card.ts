/** The card that a played agent serves: its own, with every address turned to this server. */

import { decodeCard } from '#sdk/wire/card';
import { isObject, type JsonObject } from '#sdk/wire/json';
import type { Dialect } from '#sdk/wire/model';
import { withoutMarks } from '../losses.js';

/** `recorded` is newest first. */
export function cardFor(agent: string, recorded: unknown[], dialect: Dialect, origin: string): JsonObject {
  const usable = recorded.filter((card) => decodeCard(card)?.endpoints.some(({ binding }) => binding !== 'GRPC'));
  const card = usable.find((one) => decodeCard(one)?.endpoints.some((end) => end.dialect === dialect)) ?? usable[0];
  return card ? rewritten(withoutMarks(card) as JsonObject, origin) : madeUp(agent, origin);
}

function rewritten(recorded: JsonObject, origin: string): JsonObject {
  // A signature would no longer hold.
  const { signatures: _, ...card } = recorded;
  const here = (url: unknown): string => origin + (URL.parse(String(url))?.pathname.replace(/^[^/].*|\/$/, '') ?? '');
  for (const key of ['supportedInterfaces', 'supported_interfaces', 'additionalInterfaces']) {
    const listed = card[key];
    if (!Array.isArray(listed)) continue;
    card[key] = listed
      .filter(isObject)
      .filter((entry) => (entry.protocolBinding ?? entry.protocol_binding ?? entry.transport) !== 'GRPC')
      .map((entry) => ({ ...entry, url: here(entry.url) }));
  }
  if ('url' in card) card.url = here(card.url);
  if (card.preferredTransport === 'GRPC') card.preferredTransport = 'JSONRPC';
  return { ...card, capabilities: { ...(card.capabilities as object), pushNotifications: false } };
}

/** For clients of both versions, where no card was recorded. */
function madeUp(agent: string, url: string): JsonObject {
  return {
    ...{ name: agent, description: `A recording of ${agent}`, version: '0.0.0', skills: [] },
    ...{ url, preferredTransport: 'JSONRPC', protocolVersion: '0.3.0' },
    supportedInterfaces: [{ url, protocolBinding: 'JSONRPC', protocolVersion: '1.0' }],
    capabilities: { streaming: true, pushNotifications: false },
    defaultInputModes: ['text/plain'],
    defaultOutputModes: ['text/plain'],
  };
}
