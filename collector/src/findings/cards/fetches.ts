import { hash } from 'node:crypto';
import { type Card, type CardEndpoint, decodeCard } from '#sdk/wire/card';
import { isObject, type JsonObject, objectField, parseJson, stringField } from '#sdk/wire/json';
import { isCardFetch } from '#sdk/wire/model';
import { Attr } from '#sdk/wire/telemetry';
import { type Call, callAttribute } from '../../model/calls.js';
import { flatMap, memoiseTexts } from '../../model/collections.js';
import { textAttribute } from '../../model/observations.js';
import { proxyOf } from '../../model/pairing.js';
import { perActivity } from '../failures.js';
import { urlOf } from './addresses.js';
import { canonicalJson } from './changes.js';
import { checkFields, type FieldFaults } from './fields.js';

/** A call that was answered with a card. */
export interface CardFetch {
  call: Call;
  from: URL;
  /** Where the proxy fetched it from in its turn, if it came through one. */
  servedAt: URL | null;
  /** As the agent served it. */
  card: Card;
  /** The card's endpoints as the caller was given them, after any rewriting by the proxy. */
  offered: CardEndpoint[];
  /** As it was recorded, without a JSON-RPC envelope. */
  json: JsonObject;
  digest: string;
  faults: FieldFaults;
}

export const cardFetches = perActivity(
  ({ calls }) => new Map(flatMap(calls, (call) => readFetch(call) ?? []).map((fetched) => [fetched.call, fetched])),
);

/** An agent serves the same text again and again. */
const readCard = memoiseTexts((text) => {
  const body = parseJson(text);
  const json = objectField(body, 'result') ?? body;
  const card = decodeCard(json);
  if (!card || !isObject(json)) return undefined;
  return { card, json, digest: hash('sha256', canonicalJson(json)).slice(0, 16), faults: checkFields(json, card) };
});

function readFetch(call: Call): CardFetch | undefined {
  if (!isCardFetch(call.method) || call.error) return undefined;
  const proxy = proxyOf(call);
  const read = readCard(textAttribute(proxy, Attr.responseBody) ?? callAttribute(call, Attr.responseBody) ?? '');
  const from = read && urlOf(call);
  if (!read || !from) return undefined;
  const { card, json, digest, faults } = read;
  const moved = parseJson(textAttribute(proxy, Attr.proxyEndpoints) ?? '');
  const offered = card.endpoints.map((endpoint) => ({
    ...endpoint,
    url: stringField(moved, endpoint.url) ?? endpoint.url,
  }));
  return {
    call,
    from,
    servedAt: URL.parse(textAttribute(proxy, Attr.proxyTarget) ?? ''),
    card,
    offered,
    json,
    digest,
    faults,
  };
}
