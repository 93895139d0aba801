import { type Card, decodeCard } from '#sdk/wire/card';
import { isObject, type JsonObject, objectField, parseJson } from '#sdk/wire/json';
import { isCardFetch } from '#sdk/wire/model';
import { Attr } from '#sdk/wire/telemetry';
import { type Call, callAttribute } from '../../model/calls.js';
import { perActivity } from '../failures.js';
import { urlOf } from './addresses.js';

/** A call that was answered with a card. */
export interface CardFetch {
  call: Call;
  from: URL;
  card: Card;
  /** As it was recorded, without a JSON-RPC envelope. */
  json: JsonObject;
}

export const cardFetches = perActivity(
  ({ calls }) => new Map(calls.flatMap((call) => readFetch(call) ?? []).map((fetched) => [fetched.call, fetched])),
);

function readFetch(call: Call): CardFetch | undefined {
  if (!isCardFetch(call.method) || call.error) return undefined;
  const body = parseJson(callAttribute(call, Attr.responseBody) ?? '');
  const json = objectField(body, 'result') ?? body;
  const [card, from] = [decodeCard(json), urlOf(call)];
  return card && from && isObject(json) ? { call, from, card, json } : undefined;
}
