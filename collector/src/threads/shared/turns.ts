/**
 * The monitor, alerting, retention and actions each read, decide and write, and none expects another in between.
 * SQLite gives them that by blocking the thread. This gives the same on a store whose calls take time: whoever calls
 * the store has the turn, and keeps it until it waits for something other than the store.
 */
export class Turns {
  readonly #waiting: (() => void)[] = [];
  #callsInHand = 0;
  /** True only while the code that follows a finished call is running. */
  #isResuming = false;

  run<Result>(call: () => Promise<Result>): Promise<Result> {
    return new Promise((resolve) => {
      const begin = (): void => {
        this.#callsInHand++;
        const result = (async () => call())();
        const resume = (): void => this.#resume(() => resolve(result));
        result.then(resume, resume);
      };
      if (this.#isResuming || this.#callsInHand === 0) begin();
      else this.#waiting.push(begin);
    });
  }

  /** An object with the same functions, each of which waits for its turn and then calls `check`. */
  guard<Functions extends object>(functions: Functions, check: () => void): Functions {
    return new Proxy(functions, {
      get: (target, name) => {
        const own = Reflect.get(target, name);
        if (typeof own !== 'function') return own;
        return (...args: unknown[]) =>
          this.run(() => {
            check();
            return own.apply(target, args);
          });
      },
    });
  }

  /** Between two immediates Node runs the promise callbacks that the first set off, and nothing else. */
  #resume(settle: () => void): void {
    setImmediate(() => {
      this.#isResuming = true;
      settle();
    });
    setImmediate(() => {
      this.#isResuming = false;
      if (--this.#callsInHand === 0) this.#waiting.shift()?.();
    });
  }
}
