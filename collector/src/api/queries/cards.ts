import { createHash } from 'node:crypto';
import { type Card, decodeCard } from '#sdk/wire/card';
import { isObject, type JsonObject, stringField } from '#sdk/wire/json';
import { compareCards } from '../../findings/cards/changes.js';
import { checkEndpoint } from '../../findings/cards/endpoints.js';
import { checkFields, protocolVersionOf } from '../../findings/cards/fields.js';
import { CARDS, HISTORIES, type History, succeeds } from '../../findings/cards/history.js';
import { Memory } from '../../findings/memory.js';
import { compareText, groupBy, keyOf } from '../../model/collections.js';
import { IMPORTED, IMPORTED_CARDS, memoryOfHistory } from '../../store/history.js';
import { readShelf } from '../../store/knowledge.js';
import type { Page, Store } from '../../store/store.js';
import type { CardVersion } from '../schemas/cards.js';
import type { AgentCard } from '../schemas/sharing.js';
import { allAgents } from './agents.js';
import { toTime } from './parameters.js';

/** Newest first, on one page: each address keeps only so many. Imported cards are for agents never seen live. */
export async function findCards(store: Store, agentName: string): Promise<Page<CardVersion>> {
  const isIts = (agent: string): boolean => agent === agentName;
  const live = await readCards(store, 'live', isIts);
  const cards = live.length > 0 ? live : await importedCardsOf(store, isIts);
  return { items: cards.sort(newestFirst).map(({ agent: _, ...version }) => version), next: null };
}

async function importedCardsOf(store: Store, isIts: (agent: string) => boolean): Promise<AgentCard[]> {
  const exported = [...(await readShelf(store, IMPORTED_CARDS)).values()].flat().filter(({ agent }) => isIts(agent));
  const cards = [...exported, ...(await readCards(store, 'imported', isIts))];
  const live = cards.length > 0 ? await allAgents(store, { from: toTime(Date.now()) }) : [];
  return live.some(({ name }) => isIts(name)) ? [] : [...new Map(cards.map((card) => [card.id, card])).values()];
}

/** Those that were fetched in live traffic, or in imported telemetry. */
export async function readCards(
  store: Store,
  source: 'live' | 'imported',
  isWanted: (agent: string) => boolean,
): Promise<AgentCard[]> {
  const prefix = source === 'live' ? '' : IMPORTED;
  const facts = [...(await store.getFacts(prefix + HISTORIES.name)), ...(await store.getFacts(prefix + CARDS.name))];
  const memory = source === 'live' ? new Memory(facts) : memoryOfHistory(facts);
  const kept = [...memory.all(HISTORIES)]
    .filter(([, { agent }]) => isWanted(agent))
    .map(([key, history]) => ({ key, history, cards: memory.get(CARDS, key) ?? {} }));
  return [...groupBy(kept, ({ history }) => history.fetchedFrom).values()].flatMap((atAddress) =>
    atAddress.flatMap((own) => versionsOf(own, atAddress).map((version) => ({ agent: own.history.agent, ...version }))),
  );
}

interface Kept {
  key: string;
  history: History;
  cards: Record<string, unknown>;
}

/** Whether one history takes up, with a changed card, where another stops: its caller began to ask in another version. */
function carriesOn(later: Kept, earlier: Kept): boolean {
  const [first, last] = [later.history.editions[0], earlier.history.editions.at(-1)];
  if (!first || !last || first.digest === last.digest || !succeeds(first, last)) return false;
  // An agent that serves both versions adds `url` for those that ask in 0.3, and that is no change.
  return !stringField(later.cards[first.digest], 'url') === !stringField(earlier.cards[last.digest], 'url');
}

function newestFirst(a: CardVersion, b: CardVersion): number {
  return compareText(b.firstSeenAt, a.firstSeenAt) || compareText(a.id, b.id);
}

function versionsOf(own: Kept, atAddress: Kept[]): CardVersion[] {
  const { key, cards } = own;
  const { fetchedFrom, servedAt, editions } = own.history;
  const earlier = atAddress.find((other) => carriesOn(own, other));
  const inherited = earlier?.cards[earlier.history.editions.at(-1)?.digest ?? ''];
  return editions.flatMap(({ digest, firstMs, lastMs }, index) => {
    const json = cards[digest];
    const card = decodeCard(json);
    if (!card || !isObject(json)) return [];
    const before = index === 0 ? inherited : cards[editions[index - 1]?.digest ?? ''];
    return {
      id: createHash('sha256')
        .update(keyOf(key, digest, firstMs))
        .digest('hex')
        .slice(0, 16),
      fetchedFrom,
      firstSeenAt: toTime(firstMs),
      lastSeenAt: toTime(lastMs),
      current: index === editions.length - 1 && !atAddress.some((other) => carriesOn(other, own)),
      protocolVersion: protocolVersionOf(json, card),
      version: card.version ?? null,
      endpoints: card.endpoints.map(({ url, binding, dialect }) => ({ url, binding, protocolVersion: dialect })),
      problems: problemsOf(json, card, URL.parse(fetchedFrom), URL.parse(servedAt ?? '')),
      changes: before === undefined ? [] : compareCards(before, json),
      card: json,
    };
  });
}

export function problemsOf(
  json: JsonObject,
  card: Card,
  from: URL | null,
  servedAt?: URL | null,
): CardVersion['problems'] {
  const { missing, omitted } = checkFields(json, card);
  const required = `which A2A ${card.dialect} requires`;
  const endpoints = new Map(card.endpoints.map((endpoint) => [endpoint.url, endpoint]));
  return [
    ...missing.map((path) => ({ level: 'error' as const, message: `It has no valid ${path}, ${required}.` })),
    ...omitted.map((path) => ({ level: 'warning' as const, message: `It leaves out ${path}, ${required}.` })),
    ...[...endpoints.values()].flatMap((endpoint) => {
      const fault = from && checkEndpoint(endpoint, from, servedAt);
      return fault ? { level: fault.level, message: `${endpoint.url} ${fault.which}. Try ${fault.proposal}.` } : [];
    }),
  ];
}
