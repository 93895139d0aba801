export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key | undefined): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (key !== undefined) addTo(groups, key, item);
  }
  return groups;
}

export function addTo<Key, Item>(groups: Map<Key, Item[]>, key: Key, item: Item): void {
  const group = groups.get(key);
  if (group) group.push(item);
  else groups.set(key, [item]);
}

export function unique<Item>(items: Iterable<Item | null | undefined>): Item[] {
  const found = new Set<Item>();
  for (const item of items) if (item != null) found.add(item);
  return [...found];
}

/** What `Array.prototype.flatMap` gives, which in V8 takes several times as long. For code that every span passes. */
export function flatMap<Item, Result>(
  items: readonly Item[],
  map: (item: Item, index: number) => Result | readonly Result[],
): Result[] {
  const results: Result[] = [];
  for (let index = 0; index < items.length; index++) {
    const mapped = map(items[index] as Item, index);
    if (!Array.isArray(mapped)) results.push(mapped as Result);
    else for (let at = 0; at < mapped.length; at++) results.push(mapped[at]);
  }
  return results;
}

/** Whether two values would be the same as JSON, without the cost of writing them. */
export function isSameJson(a: unknown, b: unknown, depth = 0): boolean {
  if (a === b) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null) return false;
  // Well within the stack. What lies deeper came from an agent, and is compared as text.
  if (depth > 8) return JSON.stringify(a) === JSON.stringify(b);
  if (Array.isArray(a) || Array.isArray(b)) {
    if (!Array.isArray(a) || !Array.isArray(b) || a.length !== b.length) return false;
    for (let at = a.length - 1; at >= 0; at--) if (!isSameJson(a[at], b[at], depth + 1)) return false;
    return true;
  }
  const [ours, theirs] = [a as Record<string, unknown>, b as Record<string, unknown>];
  const [keys, otherKeys] = [Object.keys(ours), Object.keys(theirs)];
  if (keys.length !== otherKeys.length) return false;
  return keys.every((key, at) => key === otherKeys[at] && isSameJson(ours[key], theirs[key], depth + 1));
}

/** Spreading into Math.max overflows the stack on long lists. */
export function largest(numbers: Iterable<number>): number {
  let result = Number.NEGATIVE_INFINITY;
  for (const number of numbers) result = Math.max(result, number);
  return result;
}

export function smallest(numbers: Iterable<number>): number {
  let result = Number.POSITIVE_INFINITY;
  for (const number of numbers) result = Math.min(result, number);
  return result;
}

/** A copy of a list that is in the order of its items' first numbers, with one more. */
export function withInOrder<Item extends [number, ...number[]]>(items: readonly Item[], item: Item): Item[] {
  let at = items.length;
  while (at > 0 && (items[at - 1] as Item)[0] > item[0]) at--;
  return items.toSpliced(at, 0, item);
}

/** By bisection, so `isPast` must hold for all the items after one for which it does. */
export function firstWhere<Item>(items: Item[], isPast: (item: Item) => boolean): Item | undefined {
  let low = 0;
  for (let high = items.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (isPast(items[middle] as Item)) high = middle;
    else low = middle + 1;
  }
  return items[low];
}

/** By code unit, so that the order is the same in every locale. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** A map key for several values, which no text within them can forge. */
export function keyOf(...parts: (string | number | null | undefined)[]): string {
  return JSON.stringify(parts);
}

/** The id breaks ties, so that the order never depends on arrival. */
export function byStart(a: { startMs: number; id: string }, b: { startMs: number; id: string }): number {
  return a.startMs - b.startMs || compareText(a.id, b.id);
}

export function memoise<Key, Result>(compute: (key: Key) => Result): (key: Key) => Result {
  const results = new Map<Key, Result>();
  return (key) => {
    const known = results.get(key);
    if (known !== undefined || results.has(key)) return known as Result;
    const result = compute(key);
    results.set(key, result);
    return result;
  };
}

const MEMOISED_CHARACTERS = 500_000;

/** For the texts that traffic repeats, such as addresses and cards. Its results are shared, so never change one. */
export function memoiseTexts<Result>(compute: (text: string) => Result): (text: string) => Result {
  let characters = 0;
  const begin = () =>
    memoise((text: string) => {
      characters += text.length + 200;
      return compute(text);
    });
  let recall = begin();
  return (text) => {
    const result = recall(text);
    if (characters > MEMOISED_CHARACTERS) [recall, characters] = [begin(), 0];
    return result;
  };
}

export class DisjointSets<Item> {
  readonly #parents = new Map<Item, Item>();

  /** The item that stands for its set. */
  find(item: Item): Item {
    if (!this.#parents.has(item)) return item;
    const path: Item[] = [];
    let root = item;
    for (let parent = this.#parents.get(root); parent !== undefined; parent = this.#parents.get(root)) {
      path.push(root);
      root = parent;
    }
    for (const passed of path) this.#parents.set(passed, root);
    return root;
  }

  join(members: Item[]): void {
    const root = members.length > 1 ? this.find(members[0] as Item) : undefined;
    if (root === undefined) return;
    for (const member of members) {
      const other = this.find(member);
      if (other !== root) this.#parents.set(other, root);
    }
  }
}
