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
  return [...new Set(items)].filter((item) => item != null);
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
    if (!results.has(key)) results.set(key, compute(key));
    return results.get(key) as Result;
  };
}

export class DisjointSets<Item> {
  readonly #parents = new Map<Item, Item>();

  /** The item that stands for its set. */
  find(item: Item): Item {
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
    const [root, ...others] = unique(members.map((member) => this.find(member)));
    for (const other of others) this.#parents.set(other, root as Item);
  }
}
