import { createHash } from 'node:crypto';
import { type Card, decodeCard } from '#sdk/wire/card';
import { isObject, type JsonObject } from '#sdk/wire/json';
import { compareCards } from '../../findings/cards/changes.js';
import { checkEndpoint } from '../../findings/cards/endpoints.js';
import { checkFields, protocolVersionOf } from '../../findings/cards/fields.js';
import { CARDS, HISTORIES, type History } from '../../findings/cards/history.js';
import { Memory } from '../../findings/memory.js';
import { compareText, keyOf } from '../../model/collections.js';
import type { Page, Store } from '../../store/store.js';
import type { CardVersion } from '../schemas/cards.js';
import { toTime } from './parameters.js';

/** Newest first, on one page: each address keeps only so many. */
export async function findCards(store: Store, agentName: string): Promise<Page<CardVersion>> {
  const memory = new Memory([...(await store.getFacts(HISTORIES.name)), ...(await store.getFacts(CARDS.name))]);
  const items = [...memory.all(HISTORIES)]
    .filter(([, history]) => history.agent === agentName)
    .flatMap(([key, history]) => versionsOf(key, history, memory.get(CARDS, key) ?? {}))
    .sort((a, b) => compareText(b.firstSeenAt, a.firstSeenAt) || compareText(a.id, b.id));
  return { items, next: null };
}

function versionsOf(key: string, { fetchedFrom, editions }: History, cards: Record<string, unknown>): CardVersion[] {
  return editions.flatMap(({ digest, firstMs, lastMs }, index) => {
    const json = cards[digest];
    const card = decodeCard(json);
    if (!card || !isObject(json)) return [];
    const before = cards[editions[index - 1]?.digest ?? ''];
    return {
      id: createHash('sha256')
        .update(keyOf(key, digest, firstMs))
        .digest('hex')
        .slice(0, 16),
      fetchedFrom,
      firstSeenAt: toTime(firstMs),
      lastSeenAt: toTime(lastMs),
      current: index === editions.length - 1,
      protocolVersion: protocolVersionOf(json, card),
      version: card.version ?? null,
      endpoints: card.endpoints.map(({ url, binding, dialect }) => ({ url, binding, protocolVersion: dialect })),
      problems: problemsOf(json, card, URL.parse(fetchedFrom)),
      changes: before === undefined ? [] : compareCards(before, json),
      card: json,
    };
  });
}

export function problemsOf(json: JsonObject, card: Card, from: URL | null): CardVersion['problems'] {
  const { missing, omitted } = checkFields(json, card);
  const required = `which A2A ${card.dialect} requires`;
  const endpoints = new Map(card.endpoints.map((endpoint) => [endpoint.url, endpoint]));
  return [
    ...missing.map((path) => ({ level: 'error' as const, message: `It has no valid ${path}, ${required}.` })),
    ...omitted.map((path) => ({ level: 'warning' as const, message: `It leaves out ${path}, ${required}.` })),
    ...[...endpoints.values()].flatMap((endpoint) => {
      const fault = from && checkEndpoint(endpoint, from);
      return fault ? { level: fault.level, message: `${endpoint.url} ${fault.which}. Try ${fault.proposal}.` } : [];
    }),
  ];
}
