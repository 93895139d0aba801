import { attempt, isObject, listField, objectField, stringField } from './json.js';
import type { Dialect } from './model.js';

export interface CardEndpoint {
  url: string;
  /** `JSONRPC`, `HTTP+JSON`, `GRPC`, or whatever else the card says. */
  binding: string;
  dialect: Dialect;
  tenant?: string;
}

export interface Card {
  name: string;
  version?: string;
  description?: string;
  /** The newest dialect that the card is written in. */
  dialect: Dialect;
  endpoints: CardEndpoint[];
}

/** An agent card of any dialect, with or without a JSON-RPC envelope. */
export function decodeCard(value: unknown): Card | undefined {
  return attempt(() => {
    const card = objectField(value, 'result') ?? value;
    const name = stringField(card, 'name');
    if (!isObject(card) || name === undefined) return undefined;

    const current = listField(card, 'supportedInterfaces');
    // A name and a URL alone could be any resource.
    if (current.length === 0 && !isObject(card.capabilities) && !Array.isArray(card.skills)) return undefined;
    // Only 0.1 has `authentication`; `securitySchemes` replaced it.
    const older = isObject(card.authentication) && !stringField(card, 'protocolVersion') ? '0.1' : '0.3';
    const main = { url: card.url, transport: stringField(card, 'preferredTransport') };

    // A card for clients of both versions lists some endpoints twice.
    const endpoints = new Map<string, CardEndpoint>();
    const add = (entry: unknown, dialect: Dialect) => {
      const url = stringField(entry, 'url');
      if (url === undefined) return;
      const binding = stringField(entry, 'protocolBinding') ?? stringField(entry, 'transport') ?? 'JSONRPC';
      const tenant = stringField(entry, 'tenant');
      endpoints.set(JSON.stringify([url, binding, dialect, tenant]), { url, binding, dialect, tenant });
    };
    for (const entry of current) add(entry, stringField(entry, 'protocolVersion')?.startsWith('0') ? '0.3' : '1.0');
    for (const entry of [main, ...listField(card, 'additionalInterfaces')]) add(entry, older);

    return {
      name,
      version: stringField(card, 'version'),
      description: stringField(card, 'description'),
      dialect: current.length > 0 ? '1.0' : older,
      endpoints: [...endpoints.values()],
    };
  });
}
