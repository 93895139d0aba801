import { hash } from 'node:crypto';

/** A number from `low` up to, but not including, `high`. */
export type Random = (low: number, high: number) => number;

/** Each purpose has its own sequence, so that the order of requests at the relay cannot change the conversations. */
export function seeded(seed: number, purpose: string): Random {
  let drawn = 0;
  return (low, high) => {
    const fraction = hash('sha256', `${seed} ${purpose} ${drawn++}`, 'buffer').readUInt32BE() / 2 ** 32;
    return low + fraction * (high - low);
  };
}
