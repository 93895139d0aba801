import { hash } from 'node:crypto';

/** The first 48 bits of a text's SHA-256, which fit a number. Stores hold these: never change how they are made. */
export function shortDigestOf(text: string): number {
  return Number.parseInt(hash('sha256', text, 'hex').slice(0, 12), 16);
}
