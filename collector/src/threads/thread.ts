import { parentPort, Worker } from 'node:worker_threads';
import { type BirpcReturn, createBirpc } from 'birpc';
import type { AlertingSettings } from '../alerts/alerter.js';
import type { PriceSpec } from '../api/schemas/prices.js';
import type { Mute } from '../findings/finding.js';
import type { WatchSettings } from '../monitor/watch.js';
import type { RetentionSettings } from '../retention/policy.js';

export interface BackendSettings extends WatchSettings {
  dataFolder: string;
  mutes: Mute[];
  prices: PriceSpec[];
  /** Without them, nothing expires. */
  retention?: RetentionSettings;
  /** Until there are any, nothing is alerted. */
  alerting: AlertingSettings | undefined;
}

/** Every thread is opened before it is used, and closed before it ends. */
export interface Lifecycle {
  open(settings: BackendSettings): Promise<void>;
  close(): Promise<void>;
}

/** Called in a worker: offers `functions` to the main thread, and returns the main thread's. */
export function serveThread<Main extends object, Own extends Lifecycle>(functions: Own): BirpcReturn<Main, Own> {
  const port = parentPort as NonNullable<typeof parentPort>;
  return createBirpc<Main, Own>(functions, {
    // SQLite's errors are of a class that would arrive without its message.
    post: (message) => port.postMessage(message.e ? { ...message, e: new Error(message.e.message) } : message),
    on: (listener) => port.on('message', listener),
    timeout: -1,
  });
}

/** A worker and its functions. If it dies, the calls in hand fail, and the next call starts another. */
export class Thread<Functions extends Lifecycle> {
  readonly #start: () => Promise<{ worker: Worker; remote: Functions }>;
  #running: Promise<{ worker: Worker; remote: Functions }> | undefined;
  #closed = false;

  constructor(script: URL, settings: () => BackendSettings, offered: object = {}) {
    this.#start = async () => {
      const worker = new Worker(script);
      const rpc = createBirpc<Functions, object>(offered, {
        post: (message) => worker.postMessage(message),
        on: (listener) => worker.on('message', listener),
        timeout: -1,
      });
      let cause = new Error('The storage thread ended');
      worker.on('error', (error) => {
        cause = error;
      });
      worker.on('exit', () => {
        this.#running = undefined;
        rpc.$close(cause);
      });
      const remote = rpc as unknown as Functions;
      try {
        await remote.open(settings());
      } catch (error) {
        await worker.terminate();
        throw error;
      }
      return { worker, remote };
    };
  }

  async use<Result>(call: (remote: Functions) => Promise<Result>): Promise<Result> {
    if (this.#closed) throw new Error('The collector is stopping');
    this.#running ??= this.#start();
    return call((await this.#running).remote);
  }

  async close(): Promise<void> {
    this.#closed = true;
    const running = await this.#running?.catch(() => undefined);
    await running?.remote.close();
    await running?.worker.terminate();
  }
}
