import { parentPort, Worker } from 'node:worker_threads';
import { type BirpcReturn, createBirpc } from 'birpc';
import type { AlertingSettings } from '../alerts/alerter.js';
import { Unavailable } from '../api/backend.js';
import type { PriceSpec } from '../api/schemas/prices.js';
import type { Mute } from '../findings/finding.js';
import type { WatchSettings } from '../monitor/watch.js';
import type { RetentionSettings } from '../retention/policy.js';
import { explainFault, isStoreFault } from '../store/faults.js';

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

/** An error would lose its class on the way between threads, and SQLite's their message too. */
interface Failure {
  message: string;
  mayPass: boolean;
}

const toFailure = (error: unknown): Failure => ({ message: explainFault(error), mayPass: isStoreFault(error) });

function toError(failure: Failure | Error): Error {
  if (failure instanceof Error) return failure;
  return failure.mayPass ? new Unavailable(failure.message) : new Error(failure.message);
}

/** Called in a worker: offers `functions` to the main thread, and returns the main thread's. */
export function serveThread<Main extends object, Own extends Lifecycle>(functions: Own): BirpcReturn<Main, Own> {
  const port = parentPort as NonNullable<typeof parentPort>;
  return createBirpc<Main, Own>(functions, {
    post: (message) => port.postMessage(message.e ? { ...message, e: toFailure(message.e) } : message),
    on: (listener) => port.on('message', listener),
    timeout: -1,
  });
}

/** A worker and its functions. If it dies, the calls in hand fail, and the next call starts another. */
export class Thread<Functions extends Lifecycle> {
  readonly #start: () => Promise<{ worker: Worker; remote: Functions }>;
  #running: Promise<{ worker: Worker; remote: Functions }> | undefined;
  #closed = false;

  constructor(
    script: URL,
    settings: () => BackendSettings,
    offered: object = {},
    onDeath: (reason: string) => void = () => {},
  ) {
    this.#start = async () => {
      const worker = new Worker(script);
      const rpc = createBirpc<Functions, object>(offered, {
        post: (message) => worker.postMessage(message),
        on: (listener) => worker.on('message', listener),
        timeout: -1,
      });
      let cause: string | undefined;
      let isOpen = false;
      worker.on('error', (error) => {
        cause = error?.message;
      });
      worker.on('exit', (code) => {
        const reason = `a worker of the collector ended (${cause ?? `exit code ${code}`}), and is being started again`;
        this.#running = undefined;
        rpc.$close(new Unavailable(reason));
        if (isOpen && !this.#closed) onDeath(reason);
      });
      const remote = rpc as unknown as Functions;
      try {
        await remote.open(settings());
      } catch (error) {
        await worker.terminate();
        throw new Unavailable((error as Failure).message);
      }
      isOpen = true;
      return { worker, remote };
    };
  }

  async use<Result>(call: (remote: Functions) => Promise<Result>): Promise<Result> {
    if (this.#closed) throw new Unavailable('the collector is stopping');
    this.#running ??= this.#start();
    return call((await this.#running).remote).catch((failure) => Promise.reject(toError(failure)));
  }

  async close(): Promise<void> {
    this.#closed = true;
    const running = await this.#running?.catch(() => undefined);
    // All that was acknowledged is committed, so a failure to tidy up loses nothing.
    await running?.remote.close().catch(() => {});
    await running?.worker.terminate();
  }
}
