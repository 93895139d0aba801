import { hash } from 'node:crypto';

/** Identifies content. 128 bits keep a collision out of reach. */
export function digestOf(text: string): Buffer {
  return hash('sha256', text, 'buffer').subarray(0, 16);
}
