import { parentPort, type ResourceLimits, Worker } from 'node:worker_threads';
import { type BirpcReturn, createBirpc } from 'birpc';
import { Unavailable } from '../api/backend.js';
import { explainFault, isStoreFault } from '../store/faults.js';

/** Every thread is opened before it is used, and closed before it ends. */
export interface Lifecycle<Settings = never> {
  open(settings: Settings): Promise<void>;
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

interface ThreadOptions<Settings> {
  /** Asked at each start. The worker loads its code while a promise is pending. */
  settings(): Settings | Promise<Settings>;
  /** The main thread's functions. */
  offered?: object;
  resourceLimits?: ResourceLimits;
  onDeath(reason: string): void;
}

/** A worker and its functions. If it dies, the calls in hand fail, and the next call starts another. */
export class Thread<Functions extends Lifecycle> {
  protected isClosed = false;
  readonly #script: URL;
  readonly #options: ThreadOptions<Parameters<Functions['open']>[0]>;
  #worker: Worker | undefined;
  #remote: Promise<Functions> | undefined;

  constructor(script: URL, options: ThreadOptions<Parameters<Functions['open']>[0]>) {
    this.#script = script;
    this.#options = options;
  }

  async use<Result>(call: (remote: Functions) => Promise<Result>): Promise<Result> {
    if (this.isClosed) throw new Unavailable('the collector is stopping');
    this.#remote ??= this.#start();
    return call(await this.#remote).catch((failure) => Promise.reject(toError(failure)));
  }

  /** Resolves once it is open. */
  start(): Promise<void> {
    return this.use(async () => {});
  }

  async close(): Promise<void> {
    this.isClosed = true;
    // All that was acknowledged is committed, so a failure to tidy up loses nothing.
    await this.#remote?.then((remote) => remote.close()).catch(() => {});
    await this.abandon();
  }

  /** Ends it in the middle of whatever it is doing. */
  async abandon(): Promise<void> {
    this.isClosed = true;
    await this.#worker?.terminate();
  }

  async #start(): Promise<Functions> {
    const { settings, offered = {}, resourceLimits, onDeath } = this.#options;
    const worker = new Worker(this.#script, { resourceLimits });
    this.#worker = worker;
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
      const reason = this.isClosed
        ? 'the work was broken off'
        : `a worker of the collector ended (${cause ?? `exit code ${code}`}), and is being started again`;
      this.#remote = undefined;
      rpc.$close(new Unavailable(reason));
      if (isOpen && !this.isClosed) onDeath(reason);
    });
    const remote = rpc as unknown as Functions;
    try {
      await remote.open((await settings()) as never);
    } catch (error) {
      await worker.terminate();
      throw new Unavailable((error as Failure).message);
    }
    isOpen = true;
    return remote;
  }
}
