/** Asks FTS5 for the entries that match one expression, and reads no more of them than each question needs. */

import type { Database } from './database.js';
import type { Expression } from './search-words.js';

const SAMPLED = 32;
/** Reading this many matches, or passing as many entries of a phrase's words, costs about as much as asking again. */
const WORTH_A_QUERY = 1000;

export class Term {
  readonly #database: Database;
  readonly #expression: Expression;
  #all: number[] | undefined;

  constructor(database: Database, expression: Expression) {
    this.#database = database;
    this.#expression = expression;
    if (expression.sort === 'prefix') this.#all = this.#select(1, Number.MAX_SAFE_INTEGER, 'ASC', -1);
  }

  /** How far back its latest few matches reach, which is less for a rarer term. Zero when those are all. */
  sample(): { reach: number; entries: number[] } {
    const entries = this.#all?.slice(-SAMPLED) ?? this.#select(1, Number.MAX_SAFE_INTEGER, 'DESC', SAMPLED).reverse();
    if (entries.length === SAMPLED) return { reach: entries[0] as number, entries };
    this.#all = entries;
    return { reach: 0, entries };
  }

  between(first: number, last: number): number[] {
    return this.#all?.filter((entry) => entry >= first && entry <= last) ?? this.#select(first, last, 'ASC', -1);
  }

  /** Holds at least those of the sorted `entries` that match, and nothing that does not. */
  among(entries: number[]): Set<number> {
    if (this.#all) return new Set(this.#all);
    const at = (index: number): number => entries[index] ?? Number.POSITIVE_INFINITY;
    const found = new Set<number>();
    for (let from = 0, to = 0; from < entries.length; ) {
      to = this.#expression.sort === 'word' ? entries.length - 1 : Math.max(from, to);
      while (at(to + 1) - at(to) < WORTH_A_QUERY) to++;
      const matches = this.#select(at(from), at(to), 'ASC', WORTH_A_QUERY);
      for (const entry of matches) found.add(entry);
      const reached = matches[WORTH_A_QUERY - 1] ?? at(to);
      while (at(from) <= reached) from++;
    }
    return found;
  }

  #select(first: number, last: number, order: 'ASC' | 'DESC', limit: number): number[] {
    // A number is bound as a float, by which FTS5 cannot seek.
    const [entries] = this.#database.ids<string>(
      `SELECT json_group_array(rowid) AS id FROM (
         SELECT rowid FROM search_words(?) WHERE rowid >= CAST(? AS INTEGER) AND rowid <= CAST(? AS INTEGER)
         ORDER BY rowid ${order} LIMIT ?)`,
      ...[this.#expression.match, first, last, limit],
    );
    return JSON.parse(entries as string);
  }
}
