import { isSameJson } from '../model/collections.js';
import type { Source } from '../model/coverage.js';
import type { Doing } from '../model/doing.js';

/**
 * What findings remember beyond one conversation, as JSON by key: cards, and what each agent usually does. It is
 * stored, and outlives the records that it came from. A conversation is learnt from again whenever it changes, and in
 * no fixed order, so a fact must survive repeats: keep least and greatest times, or bounded sets, and never a count.
 */
export class Memory {
  readonly #shelves = new Map<string, Map<string, unknown>>();
  /** The keys, by shelf. */
  readonly #changed = new Map<string, Set<string>>();

  constructor(facts: Fact[] = []) {
    for (const { shelf, key, value } of facts) this.#shelf(shelf).set(key, value);
  }

  get<Value>(shelf: Shelf<Value>, key: string): Readonly<Value> | undefined {
    return this.#shelves.get(shelf.name)?.get(key) as Value | undefined;
  }

  all<Value>(shelf: Shelf<Value>): ReadonlyMap<string, Readonly<Value>> {
    return this.#shelf(shelf.name) as Map<string, Value>;
  }

  set<Value>(shelf: Shelf<Value>, key: string, value: Value): void {
    if (isSameJson(this.get(shelf, key), value)) return;
    this.#shelf(shelf.name).set(key, value);
    this.#note(shelf.name, key);
  }

  delete(shelf: Shelf<unknown>, key: string): void {
    if (!this.#shelf(shelf.name).delete(key)) return;
    this.#note(shelf.name, key);
  }

  /** The facts that have changed since this was last called. */
  takeChanges(): Fact[] {
    const changes = [...this.#changed].flatMap(([shelf, keys]) =>
      [...keys].map((key) => ({ shelf, key, value: this.#shelf(shelf).get(key) })),
    );
    this.#changed.clear();
    return changes;
  }

  #note(shelf: string, key: string): void {
    if (!this.#changed.get(shelf)?.add(key)) this.#changed.set(shelf, new Set([key]));
  }

  #shelf(name: string): Map<string, unknown> {
    const known = this.#shelves.get(name);
    if (known) return known;
    const shelf = new Map<string, unknown>();
    this.#shelves.set(name, shelf);
    return shelf;
  }
}

export type Recall = Pick<Memory, 'get' | 'all'>;

/** Facts of one type. The name and the type are part of the stored format. */
export interface Shelf<Value> {
  name: string;
  /** Never set: it only ties the type to the shelf. */
  type?: Value;
}

/** By agent. */
export const DOING: Shelf<Doing> = { name: 'doing' };

/** By agent, for those without an SDK: how it is seen, and since when. */
export const SOURCES: Shelf<{ source: Source; sinceMs: number }> = { name: 'sources' };

/** By instance. The store notes each end as it saves it, so that a collector that dies before judging it still will. */
export const UNJUDGED_ENDINGS: Shelf<true> = { name: 'unjudged-endings' };

/** A value of `undefined` removes it. */
export interface Fact {
  shelf: string;
  key: string;
  value: unknown;
}
