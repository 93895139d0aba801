import { Unavailable } from '../../api/backend.js';

/** While the store is known to be out, requests fail at once, and so do those that were waiting for it. */
export class Breaker {
  readonly #inHand = new Set<(error: Error) => void>();
  #reason: string | null = null;

  /** Null when it is back. */
  note(reason: string | null): void {
    this.#reason = reason;
    if (reason !== null) for (const reject of this.#inHand) reject(new Unavailable(reason));
  }

  run<Result>(work: () => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      if (this.#reason !== null) return reject(new Unavailable(this.#reason));
      const result = work();
      this.#inHand.add(reject);
      result.then(resolve, reject).finally(() => this.#inHand.delete(reject));
    });
  }
}
