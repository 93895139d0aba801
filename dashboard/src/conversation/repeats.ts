/** Longer rounds are not looked for. */
const MAX_PERIOD = 8;
/** In a long list a short repeat comes by chance, so it needs this many rounds, or this share of the list. */
const [SURE_ROUNDS, SURE_SHARE] = [8, 0.2];

export interface Repeat<Item> {
  period: number;
  /** The last may be incomplete. */
  rounds: Item[][];
}

/** The runs in which the same keys come round again: three times for one key, twice for several. */
export function repeatsOf<Item>(items: Item[], keyOf: (item: Item) => string): Repeat<Item>[] {
  const keys = items.map(keyOf);
  const repeats: Repeat<Item>[] = [];
  for (let start = 0; start < keys.length; ) {
    let best = { period: 0, length: 0 };
    for (let period = 1; period <= MAX_PERIOD; period++) {
      let length = period;
      while (start + length < keys.length && keys[start + length] === keys[start + length - period]) length++;
      const isSure = length >= Math.min(SURE_ROUNDS * period, SURE_SHARE * keys.length);
      if (isSure && length >= Math.max(3, 2 * period) && length > best.length) best = { period, length };
    }
    const { period, length } = best;
    if (length > 0) {
      const run = items.slice(start, start + length);
      const rounds = Array.from({ length: Math.ceil(length / period) }, (_, n) =>
        run.slice(n * period, (n + 1) * period),
      );
      repeats.push({ period, rounds });
    }
    start += length || 1;
  }
  return repeats;
}
