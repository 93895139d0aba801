/** Who the agents are: those that this process serves, and those that it calls. */
import type { Card } from '../wire/card.js';
import { splitUrl } from '../wire/http.js';
import type { NameSource } from '../wire/telemetry.js';
import { BoundedMap } from './bounded-map.js';
import { settings } from './settings.js';

/** What is known of the agent that a span belongs to. All spans of one request share it, and it may grow. */
export interface AgentRef {
  /** A wrapper's option. */
  name?: string;
  card?: Card;
  /** In place of this process's own name, where it only stands in front of the agent. */
  fallback?: string;
  /** The local port and path that the request came in at. */
  at?: Address;
  /** The request is an A2A operation, so it is not for an agent that lives on another port. */
  isCallee?: boolean;
}

/** `origin` is a local port for this process's own agents, and `scheme://host:port` for the others. */
export interface Address {
  origin: string;
  path: string;
}

export const MAX_NAME_CHARS = 256;
const MAX_ORIGINS = 1000;
const MAX_PATHS = 200;

/** The paths at each origin that are known to speak A2A, with their cards where those have been seen. */
const mounts = new BoundedMap<string, BoundedMap<string, Card | undefined>>(MAX_ORIGINS);
const ownCards = new BoundedMap<string, Card>(MAX_PATHS);

export function knownPaths(origin: string): string[] {
  return [...(mounts.get(origin)?.keys() ?? [])];
}

export function learnMount({ origin, path }: Address, card?: Card): void {
  const paths = mounts.get(origin) ?? new BoundedMap(MAX_PATHS);
  mounts.set(origin, paths.set(path, card ?? paths.get(path)));
}

export function learnOwnCard(card: Card, at?: Address): void {
  ownCards.set(card.name, card);
  if (!at) return;
  learnMount(at, card);
  // A card may advertise a proxy's address, but its paths are usually the same here.
  for (const { url, binding } of card.endpoints) {
    if (binding !== 'GRPC') learnMount({ origin: at.origin, path: splitUrl(url).path }, card);
  }
}

export function learnPeerCard(card: Card): void {
  for (const { url } of card.endpoints) {
    if (URL.canParse(url)) learnMount({ origin: new URL(url).origin, path: splitUrl(url).path }, card);
  }
}

/** The card of the nearest mount at or above the path. */
export function cardAt({ origin, path }: Address): Card | undefined {
  const paths = mounts.get(origin);
  for (let end = path.length; paths && end >= 0; end = end === 0 ? -1 : path.lastIndexOf('/', end - 1)) {
    const card = paths.get(path.slice(0, end));
    if (card) return card;
  }
  return undefined;
}

export function ownCard(agent: AgentRef): Card | undefined {
  const mounted = agent.card ?? (agent.at && cardAt(agent.at));
  if (mounted || agent.isCallee || ownCards.size !== 1) return mounted;
  return ownCards.values().next().value;
}

/** Asked when a span is reported, not when it starts, so that a card seen in between counts. */
export function nameOf(agent: AgentRef, fallback: string): { name: string; source: NameSource } {
  const explicit = agent.name ?? settings().name;
  if (explicit) return { name: explicit, source: 'explicit' };
  const card = ownCard(agent);
  return card
    ? { name: card.name.slice(0, MAX_NAME_CHARS), source: 'card' }
    : { name: agent.fallback ?? fallback, source: 'fallback' };
}
