/** Finds the conversations that hold phrases, from the newest on, so that a page never reads all matches. */

import { groupBy } from '../../model/collections.js';
import type { Phrase } from '../../model/tokeniser.js';
import type { TextSource } from '../store.js';
import type { Database } from './database.js';
import { lastEntryOf, PERIOD_MS, ZONE_ENTRIES, zoneOf } from './search-index.js';
import { Term } from './search-terms.js';
import { expressionsOf } from './search-words.js';

/** Each round asks about so many times more zones than the one before. */
const GROWTH = 3;
const ENTRIES_PER_BATCH = 128;

export interface Candidates {
  conversations: number[];
  /** All those that began after this have now been given. */
  completeAfterMs: number;
}

interface Link {
  conversation: number;
  entry: number;
  trace: number;
  /** The same for all pieces of one text. */
  text: number;
}

interface Zone {
  zone: number;
  lastMs: number;
}

/** A page's snippets are asked for next, and a rare phrase of common words is dear to match twice. */
const latestSearches = new WeakMap<Database, { phrases: string; terms: Term[][] }>();

/** Use it within one transaction. */
export class Search {
  readonly #database: Database;
  readonly #phrases: Term[][];
  readonly #rarest: Term;

  constructor(database: Database, phrases: Phrase[]) {
    this.#database = database;
    this.#phrases = termsOf(database, phrases);
    latestSearches.set(database, { phrases: JSON.stringify(phrases), terms: this.#phrases });
    const samples = [];
    for (const term of this.#phrases.flat()) {
      samples.push({ term, share: term.sample() });
      if (fewMatchesOf(term)) break;
    }
    this.#rarest = samples.reduce((rarest, sample) => (sample.share < rarest.share ? sample : rarest)).term;
  }

  get hasFewMatches(): boolean {
    return fewMatchesOf(this.#rarest) !== undefined;
  }

  /** Batches of the conversations that hold the rarest term, among them all that began in the range. They may repeat. */
  *candidates(fromMs: number, toMs: number): Generator<Candidates> {
    let entries = [...(fewMatchesOf(this.#rarest) ?? [])];
    for (const [lastMs, matches] of this.hasFewMatches ? [] : this.#matchesByZone(fromMs, toMs)) {
      if (entries.length >= ENTRIES_PER_BATCH || (!matches && entries.length > 0)) {
        yield { conversations: this.#conversationsOf(entries), completeAfterMs: lastMs };
        entries = [];
      }
      entries.push(...(matches ?? []));
    }
    yield { conversations: this.#conversationsOf(entries), completeAfterMs: Number.NEGATIVE_INFINITY };
  }

  /** Those of the conversations that hold every phrase. */
  holders(conversations: number[], areCandidates: boolean): Set<number> {
    const isProven = ([term, other]: Term[]): boolean => areCandidates && term === this.#rarest && !other;
    const unproven = this.#phrases.filter((terms) => !isProven(terms));
    if (unproven.length === 0) return new Set(conversations);
    let links = linksOf(this.#database, conversations);
    for (const terms of unproven) {
      const holding = new Set(textsWith(terms, links).map(({ conversation }) => conversation));
      links = links.filter(({ conversation }) => holding.has(conversation));
    }
    return new Set(links.map(({ conversation }) => conversation));
  }

  /** Each zone's latest start and its matches. Before each round, the next zone comes once without them. */
  *#matchesByZone(fromMs: number, toMs: number): Generator<[number, number[] | undefined]> {
    const rows = this.#database.each<Zone>(
      `SELECT zone, last_ms AS lastMs FROM search_zones WHERE last_ms >= ? AND last_ms <= ? AND first_ms <= ?
       ORDER BY last_ms DESC`,
      ...[fromMs, toMs + PERIOD_MS, toMs],
    );
    const seen = new Set<number>();
    let round: Zone[] = [];
    let size = 1;
    for (const row of rows) {
      if (seen.has(row.zone)) continue;
      seen.add(row.zone);
      if (round.length === size) {
        yield* this.#matchesIn(round);
        yield [row.lastMs, undefined];
        [round, size] = [[], size * GROWTH];
      }
      round.push(row);
    }
    yield* this.#matchesIn(round);
  }

  #matchesIn(zones: Zone[]): [number, number[]][] {
    const sorted = zones.map(({ zone }) => zone).sort((a, b) => a - b);
    // Neighbours are equally far from their places in the list, and are read in one query.
    const runs = groupBy(sorted.entries(), ([index, zone]) => zone - index);
    const matches = [...runs.values()].flatMap((run) => {
      const first = (run[0]?.[1] as number) * ZONE_ENTRIES;
      return this.#rarest.between(first, first + run.length * ZONE_ENTRIES - 1);
    });
    const byZone = groupBy(matches, zoneOf);
    return zones.map(({ zone, lastMs }) => [lastMs, byZone.get(zone) ?? []]);
  }

  #conversationsOf(entries: number[]): number[] {
    return this.#database.ids(
      `SELECT DISTINCT conversation AS id FROM json_each(?) CROSS JOIN search_links ON entry = value
       CROSS JOIN trace_summaries USING (trace) WHERE conversation IS NOT NULL`,
      JSON.stringify(entries),
    );
  }
}

function fewMatchesOf({ all }: Term): number[] | undefined {
  return all && all.length <= ENTRIES_PER_BATCH ? all : undefined;
}

function termsOf(database: Database, phrases: Phrase[]): Term[][] {
  const lastEntry = lastEntryOf(database);
  return phrases.map((phrase) => expressionsOf(phrase).map((expression) => new Term(database, expression, lastEntry)));
}

/** By entry. */
function linksOf(database: Database, conversations: number[]): Link[] {
  return database.all(
    `SELECT conversation, entry, trace, coalesce(head, digest) AS text FROM json_each(?)
     CROSS JOIN trace_summaries ON conversation = value CROSS JOIN search_links USING (trace) ORDER BY entry`,
    JSON.stringify(conversations),
  );
}

const textOf = ({ trace, text }: Link): string => `${trace} ${text}`;

/** The links that match the last of a phrase's terms, in texts that match the others too. */
function textsWith(terms: Term[], links: Link[]): Link[] {
  let [left, matching] = [links, links];
  for (const term of terms) {
    if (matching !== links) {
      const texts = new Set(matching.map(textOf));
      left = left.filter((link) => texts.has(textOf(link)));
    }
    const entries = term.among(left.map(({ entry }) => entry));
    matching = left.filter(({ entry }) => entries.has(entry));
  }
  return matching;
}

export function findTextSources(
  database: Database,
  conversationIds: string[],
  phrases: Phrase[],
): Map<string, TextSource> {
  const conversations = database.all<{ key: number; id: string }>(
    'SELECT traces.id AS key, value AS id FROM json_each(?) CROSS JOIN traces ON trace_id = unhex(value)',
    JSON.stringify(conversationIds),
  );
  const links = linksOf(
    database,
    conversations.map(({ key }) => key),
  );
  const latest = latestSearches.get(database);
  latestSearches.delete(database);
  const termsByPhrase = latest?.phrases === JSON.stringify(phrases) ? latest.terms : termsOf(database, phrases);
  const matches = termsByPhrase.flatMap((terms, index) => textsWith(terms, links).map((link) => ({ link, index })));
  const byConversation = groupBy(matches, ({ link }) => link.conversation);
  return new Map(
    conversations.flatMap(({ key, id }) => {
      const texts = [...groupBy(byConversation.get(key) ?? [], ({ link }) => textOf(link)).values()]
        .map((own) => ({ link: own[0]?.link as Link, phraseIndexes: [...new Set(own.map(({ index }) => index))] }))
        .sort((a, b) => b.phraseIndexes.length - a.phraseIndexes.length);
      let best: TextSource | undefined;
      for (const { link, phraseIndexes } of texts) {
        // Words are worth more than an id, which has no spans.
        if (best && (best.spans.length > 0 || best.phraseIndexes.length > phraseIndexes.length)) break;
        best = { spans: spansOf(database, link), phraseIndexes };
      }
      return best ? [[id, best] as const] : [];
    }),
  );
}

function spansOf(database: Database, { trace, entry }: Link): TextSource['spans'] {
  const { traceId, spans } = database.get(
    `SELECT lower(hex(trace_id)) AS traceId, spans FROM search_links CROSS JOIN traces ON traces.id = trace
     WHERE trace = ? AND entry = ?`,
    trace,
    entry,
  ) as { traceId: string; spans: string };
  return spans
    .split(',')
    .filter(Boolean)
    .map((ids) => ({ traceId: ids.slice(0, -16) || traceId, spanId: ids.slice(-16) }));
}
