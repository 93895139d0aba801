/** The cards that each address has served, and when. */

import type { CardEndpoint } from '#sdk/wire/card';
import { Attr } from '#sdk/wire/telemetry';
import { callAttribute } from '../../model/calls.js';
import { compareText, keyOf, unique } from '../../model/collections.js';
import type { Activity } from '../../model/conversation.js';
import type { Memory, Shelf } from '../memory.js';
import { shown } from './addresses.js';
import { makeRoom } from './bounds.js';
import { type CardFetch, cardFetches } from './fetches.js';
import { type Scheme, schemesOf } from './schemes.js';

/** One card, for as long as an address served it unchanged, with what rules need of it. */
export interface Edition {
  digest: string;
  firstMs: number;
  lastMs: number;
  name: string;
  /** As callers were given them. */
  endpoints: CardEndpoint[];
  schemes: Scheme[];
}

export interface History {
  agent: string;
  fetchedFrom: string;
  /** The target of the proxy at that address, if there is one. */
  servedAt?: string;
  /** The observed callers that have fetched it, the latest last. */
  readers: string[];
  /** Oldest first, and never empty. */
  editions: Edition[];
}

export const HISTORIES: Shelf<History> = { name: 'card-histories' };
/** Each history's cards by digest, under the same key. They are apart so that a repeated fetch does not rewrite them. */
export const CARDS: Shelf<Record<string, unknown>> = { name: 'cards' };

const MAX_EDITIONS = 20;
const MAX_ENDPOINTS = 16;
const MAX_READERS = 64;

export function learnCards(activity: Activity, memory: Memory): void {
  for (const fetched of cardFetches(activity).values()) learnCard(fetched, memory);
}

/** The edition that was the latest at that time. Undefined before the first was seen. */
export function editionAt({ editions }: History, atMs: number): Edition | undefined {
  return editions.findLast((edition) => edition.firstMs <= atMs);
}

/** A history is kept for each version that asks. A later card of the same dialects in another is this one, changed. */
export function succeeds(later: Edition, earlier: Edition): boolean {
  const dialectsOf = ({ endpoints }: Edition): string =>
    unique(endpoints.map(({ dialect }) => dialect))
      .sort()
      .join();
  return later.firstMs > earlier.lastMs && dialectsOf(later) === dialectsOf(earlier);
}

function learnCard({ call, from, servedAt, card, offered, json, digest }: CardFetch, memory: Memory): void {
  const fetchedFrom = shown(from.origin + from.pathname + from.search);
  // An agent may write its card for the version that asks, and that is no change.
  const key = keyOf(fetchedFrom, call.method, callAttribute(call, Attr.protocolVersion));
  const known = memory.get(HISTORIES, key);
  const editions = withSighting(known?.editions ?? [], {
    digest,
    firstMs: call.startMs,
    lastMs: call.startMs,
    name: card.name.slice(0, 256),
    endpoints: offered.slice(0, MAX_ENDPOINTS).map((endpoint) => ({ ...endpoint, url: shown(endpoint.url) })),
    schemes: schemesOf(json),
  });
  for (const old of makeRoom(memory, HISTORIES, key, (other) => other.editions.at(-1)?.lastMs ?? 0))
    memory.delete(CARDS, old);
  const isLatest = editions.at(-1)?.digest === digest;
  memory.set(HISTORIES, key, {
    agent: known && !isLatest ? known.agent : call.callee,
    fetchedFrom,
    servedAt: servedAt?.href ?? known?.servedAt,
    readers: unique([...(known?.readers ?? []), call.caller]).slice(-MAX_READERS),
    editions,
  });

  const cards = memory.get(CARDS, key) ?? {};
  if (digest in cards) return;
  const kept = editions.map((edition) => [edition.digest, edition.digest === digest ? json : cards[edition.digest]]);
  memory.set(CARDS, key, Object.fromEntries(kept));
}

/** Sightings come in any order, and more than once. One that falls within another card's time splits it in two. */
function withSighting(editions: Edition[], sighting: Edition): Edition[] {
  const { digest, firstMs: atMs } = sighting;
  const covers = ({ firstMs, lastMs }: Edition): boolean => firstMs <= atMs && atMs <= lastMs;
  if (editions.some((edition) => edition.digest === digest && covers(edition))) return editions;

  const pieces = editions.flatMap((edition) =>
    covers(edition)
      ? // Another card at this very moment is this fetch as its caller saw it, before the proxy's record came.
        [edition.firstMs, edition.lastMs]
          .filter((ms) => ms !== atMs)
          .map((ms) => ({ ...edition, firstMs: ms, lastMs: ms }))
      : [{ ...edition }],
  );
  const merged: Edition[] = [];
  for (const piece of [...pieces, sighting].sort((a, b) => a.firstMs - b.firstMs || compareText(a.digest, b.digest))) {
    const previous = merged.at(-1);
    if (previous?.digest === piece.digest) previous.lastMs = piece.lastMs;
    else merged.push(piece);
  }
  while (merged.length > MAX_EDITIONS) merged.splice(leastTelling(merged), 1);
  return merged;
}

/** Replicas that take turns during a rollout must not push out the cards that came before it. */
function leastTelling(editions: Edition[]): number {
  const isRepeated = ({ digest }: Edition, index: number): boolean =>
    editions.findLastIndex((other) => other.digest === digest) > index;
  return Math.max(0, editions.findIndex(isRepeated));
}
