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

/** Rejects as soon as the signal is aborted, whether or not the code behind the promise heeds it. */
export function unlessAborted<T>(result: T, signal: AbortSignal | undefined): T {
  if (!signal || !isThenable(result)) return result;
  return new Promise((resolve, reject) => {
    const onAbort = () => reject(signal.reason);
    if (signal.aborted) onAbort();
    else signal.addEventListener('abort', onAbort);
    Promise.resolve(result)
      .then(resolve, reject)
      .finally(() => signal.removeEventListener('abort', onAbort));
  }) as T;
}

/** A signal that is not the platform's own is left alone, since it cannot be combined. */
export function eitherSignal<Given>(given: Given, ours: AbortSignal): Given | AbortSignal {
  return given instanceof AbortSignal ? AbortSignal.any([given, ours]) : (given ?? ours);
}

export interface StreamWatcher {
  /** Runs each step of the stream. */
  within<T>(step: () => T, isRead: boolean): T;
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
          return observeOutcome(() => watcher.within(() => original.apply(this, args), name === 'next'), {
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
