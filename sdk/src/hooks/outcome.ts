/** Watches what a wrapped function comes to, and hands that on unchanged. */
import { guard } from '../record/guard.js';
import { isThenable, patch } from './patch.js';

export interface Watcher {
  returned(value: unknown): void;
  threw(thrown: unknown): void;
}

/** A promise is replaced by one that settles the same way, so that a rejection nobody handles is still unhandled. */
export function observeOutcome<T>(run: () => T, watcher: Watcher): T {
  const returned = (value: unknown) => {
    guard(() => watcher.returned(value));
    return value;
  };
  const threw = (thrown: unknown): never => {
    guard(() => watcher.threw(thrown));
    throw thrown;
  };
  let result: T;
  try {
    result = run();
  } catch (thrown) {
    return threw(thrown);
  }
  return (isThenable(result) ? result.then(returned, threw) : returned(result)) as T;
}

export interface StreamWatcher {
  /** Runs each step of the stream. */
  within<T>(step: () => T): T;
  item(value: unknown): void;
  /** `early` when the reader stopped before the end. */
  ended(early: boolean): void;
  threw(thrown: unknown): void;
}

/** Watches the steps that the stream's own reader takes, and takes none itself. */
export function observeStream(source: object, watcher: StreamWatcher): void {
  for (const name of ['next', 'return', 'throw']) {
    patch(
      source,
      name,
      (original) =>
        function (...args) {
          return observeOutcome(() => watcher.within(() => original.apply(this, args)), {
            returned(result) {
              const { done, value } = result as IteratorResult<unknown>;
              if (done) watcher.ended(name !== 'next');
              else watcher.item(value);
            },
            threw: watcher.threw,
          });
        },
    );
  }
}
