import type { Memory, Shelf } from '../memory.js';

/** Agents on ephemeral ports would otherwise fill a shelf for ever. */
const MAX_KEYS = 5000;

/** Makes room for `key` on a full shelf by forgetting the oldest tenth, and returns their keys. */
export function makeRoom<Value>(
  memory: Memory,
  shelf: Shelf<Value>,
  key: string,
  timeOf: (value: Readonly<Value>) => number,
): string[] {
  const facts = memory.all(shelf);
  if (facts.size < MAX_KEYS || facts.has(key)) return [];
  const oldest = [...facts].sort(([, a], [, b]) => timeOf(a) - timeOf(b)).slice(0, MAX_KEYS / 10);
  for (const [old] of oldest) memory.delete(shelf, old);
  return oldest.map(([old]) => old);
}
