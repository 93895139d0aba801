/** Asks FTS5 for the entries that match one expression, and reads no more of them than each question needs. */

import type { Database } from './database.js';
import type { Expression } from './search-words.js';

/** About what a page of conversations needs. */
const SAMPLED = 96;
/** Reading this many matches costs about as much as asking again. */
const WORTH_A_QUERY = 100;

/** An entry's words never change and its number is never used again, so what a term has learnt stays true. */
export class Term {
  readonly #database: Database;
  readonly #match: string;
  /** Every match from `#knownFrom` to `#knownTo`. */
  #known: number[] = [];
  #knownFrom: number;
  readonly #knownTo: number;
  /** Of the entries outside that range which have been asked about, whether each matches. */
  readonly #answers = new Map<number, boolean>();

  constructor(database: Database, { match, isPrefix }: Expression, lastEntry: number) {
    this.#database = database;
    this.#match = match;
    [this.#knownFrom, this.#knownTo] = [lastEntry + 1, lastEntry];
    if (isPrefix) [this.#known, this.#knownFrom] = [this.#select(1, lastEntry), 1];
  }

  /** Every match, where they have all been read. */
  get all(): number[] | undefined {
    return this.#knownFrom === 1 ? this.#known : undefined;
  }

  /** The share of the latest entries that match. */
  sample(): number {
    if (!this.all) {
      this.#known = this.#select(1, this.#knownTo, SAMPLED, 'DESC').reverse();
      this.#knownFrom = this.#known.length === SAMPLED ? (this.#known[0] as number) : 1;
    }
    return this.#known.length / (this.#knownTo - this.#knownFrom + 2);
  }

  between(first: number, last: number): number[] {
    const unknown = first < this.#knownFrom ? this.#select(first, Math.min(last, this.#knownFrom - 1)) : [];
    return unknown.concat(this.#known.filter((entry) => entry >= first && entry <= last));
  }

  /** Holds at least those of the sorted `entries` that match, and nothing that does not. */
  among(entries: number[]): Set<number> {
    const found = new Set(this.#known);
    const open = entries.filter((entry) => !this.#answers.has(entry));
    const older = open.filter((entry) => entry < this.#knownFrom);
    const newer = open.filter((entry) => entry > this.#knownTo);
    for (const asked of [older, newer]) {
      const at = (index: number): number => asked[index] ?? Number.POSITIVE_INFINITY;
      for (let from = 0; from < asked.length; ) {
        let to = from;
        while (at(to + 1) - at(to) < WORTH_A_QUERY) to++;
        // It reads on past these neighbours, which for a rare term settles all the others too.
        const [last, limit] = [at(asked.length - 1), at(to) - at(from) + WORTH_A_QUERY];
        const matches = this.#select(at(from), last, limit);
        for (const entry of matches) found.add(entry);
        for (const reached = matches[limit - 1] ?? last; at(from) <= reached; ) from++;
      }
      for (const entry of asked) this.#answers.set(entry, found.has(entry));
    }
    for (const entry of entries) if (this.#answers.get(entry)) found.add(entry);
    return found;
  }

  #select(first: number, last: number, limit = -1, order: 'ASC' | 'DESC' = 'ASC'): number[] {
    // A number is bound as a float, by which FTS5 cannot seek. Without its plus, a limit is compiled in at each run.
    const [entries] = this.#database.ids<string>(
      `SELECT json_group_array(rowid) AS id FROM (
         SELECT rowid FROM search_words(?) WHERE rowid >= CAST(? AS INTEGER) AND rowid <= CAST(? AS INTEGER)
         ORDER BY rowid ${order} LIMIT +?)`,
      ...[this.#match, first, last, limit],
    );
    return JSON.parse(entries as string);
  }
}
