/**
 * Slows down guessing without letting one misconfigured agent lock out all that share its address: such an agent
 * repeats one wrong token, where a guesser needs many.
 */

import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';

const WINDOW_MS = 60_000;
const MAX_FAILURES = 10;

interface Failures {
  untilMs: number;
  count: number;
  guesses: Set<string>;
}

const idOf = (address: string, secret: string): string =>
  createHash('sha256').update(`${address} ${secret}`).digest('base64');

export class Attempts {
  readonly #failures = new LRUCache<string, Failures>({ max: 10_000 });
  readonly #accepted = new LRUCache<string, true>({ max: 10_000 });

  /** Notes an attempt, and returns for how many seconds it is refused unanswered: 0 if it may have its answer. */
  note(address: string, secret: string, isRight: boolean, nowMs: number): number {
    const id = idOf(address, secret);
    const known = this.#failures.get(address);
    const failures =
      known && known.untilMs > nowMs ? known : { untilMs: nowMs + WINDOW_MS, count: 0, guesses: new Set<string>() };
    const seconds = Math.ceil((failures.untilMs - nowMs) / 1000);
    // A right guess must look like the wrong ones, but what has worked from here before goes on working.
    if (failures.guesses.size >= MAX_FAILURES && !(isRight && this.#accepted.has(id))) return seconds;
    if (isRight) {
      this.#accepted.set(id, true);
      return 0;
    }
    failures.guesses.add(id);
    this.#failures.set(address, failures);
    return ++failures.count > MAX_FAILURES ? seconds : 0;
  }
}
