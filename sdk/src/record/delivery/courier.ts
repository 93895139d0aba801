import { writeSync } from 'node:fs';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { attempt } from '../../wire/json.js';
import { Attr, EventName } from '../../wire/telemetry.js';
import { warnOnce } from '../guard.js';
import { type Command, fetchCommands } from './commands.js';
import { createEncoder } from './encoder.js';
import { heartbeatRequest } from './heartbeat.js';
import { loadLibrary } from './library.js';
import { createOutbox } from './outbox.js';
import location from './own-file.cjs';
import type { ExitFlags, LastParcel, Parcel, Standing, ThreadData } from './parcels.js';
import { encodePlainly } from './plain-encoder.js';
import { post } from './post.js';
import { deliveryThread } from './thread.js';

/** A bundler that keeps function names wraps each inner function in a call to a helper, under a name of its choice. */
function namingHelper(): string {
  function probe() {
    const inner = () => {};
    return inner;
  }
  return /([\w$]+)\(\(\)\s*=>/.exec(String(probe))?.[1] ?? '__name';
}

const threadSource = () => `
  const ${namingHelper()} = (value) => value;
  (${deliveryThread})(require, {
    createEncoder: ${createEncoder},
    createOutbox: ${createOutbox},
    encodePlainly: ${encodePlainly},
    fetchCommands: ${fetchCommands},
    heartbeatRequest: ${heartbeatRequest},
    loadLibrary: ${loadLibrary},
    post: ${post},
  });`;

/** Enough for a request's garbage to die young. By default the young generation grows to 48 MB, for little gain. */
const RESOURCE_LIMITS = { maxYoungGenerationSizeMb: 24 };

const flag = () => new Int32Array(new SharedArrayBuffer(4));

/** The main thread's handle on the delivery thread, which talks to the collector whatever the event loop is doing. */
export class Courier {
  readonly #flags: ExitFlags = { ending: flag(), recordsTaken: flag(), goodbyeTaken: flag(), finished: flag() };
  readonly #worker: Worker;
  #alive = true;

  constructor(standing: Standing, onCommands: (commands: Command[]) => void) {
    const runDir = process.env.A2ASCOPE_RUN_DIR;
    const workerData: ThreadData = {
      names: { Attr, EventName },
      standing,
      startedAt: Math.round(performance.timeOrigin),
      stateFile: runDir ? join(runDir, `${standing.resource[Attr.instanceId]}.json`) : undefined,
      flags: this.#flags,
      libraryFrom: location.ownFile,
    };
    // Without the process's preloads, no instrumentation sees the thread's requests. Without the host's
    // OpenTelemetry settings, none redirects or thins them.
    const inherited = Object.entries(process.env).filter(([name]) => !/^OTEL_/i.test(name));
    const env = { ...Object.fromEntries(inherited), NODE_OPTIONS: '' };
    const options = { eval: true, execArgv: [], env, workerData, name: 'a2ascope', resourceLimits: RESOURCE_LIMITS };
    this.#worker = new Worker(threadSource(), options);
    this.#worker.on('error', (error) => warnOnce('delivery', `telemetry can no longer be sent: ${error.message}`));
    this.#worker.on('exit', () => {
      this.#alive = false;
    });
    this.#worker.on('message', (message) => Array.isArray(message) && onCommands(message));
    this.#worker.unref();
  }

  send(parcel: Parcel): void {
    if (this.#alive) this.#worker.postMessage(parcel);
    if (parcel.last) Atomics.store(this.#flags.ending, 0, 1);
  }

  /** Blocks until the last heartbeat is out or the deadline has passed, for a process that has no more turns. */
  closeSync(parcel: LastParcel): void {
    this.send(parcel);
    this.#block(parcel.last.deadline);
  }

  async close(parcel: LastParcel): Promise<void> {
    if (!this.#alive) return;
    const { last } = parcel;
    this.send(parcel);
    // The caller may exit without awaiting this.
    const onExit = () => this.#block(last.deadline);
    process.once('exit', onExit);
    await new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, last.deadline - Date.now());
      this.#worker.on('message', (message) => {
        if (message !== 'finished') return;
        clearTimeout(timer);
        resolve();
      });
    });
    process.off('exit', onExit);
    this.#tellLoss();
    await this.#worker.terminate();
  }

  #block(deadline: number): void {
    if (!this.#alive) return;
    Atomics.wait(this.#flags.finished, 0, 0, deadline - Date.now());
    this.#tellLoss();
  }

  /** From this thread, since the other may not even have started. console may not get to write at an exit. */
  #tellLoss(): void {
    const hasRecords = Atomics.load(this.#flags.recordsTaken, 0) === 1;
    if (hasRecords && Atomics.load(this.#flags.goodbyeTaken, 0) === 1) return;
    const loss = hasRecords
      ? 'its last heartbeat, so the end may look like a crash'
      : 'all of its telemetry, so its last calls may be missing';
    attempt(() => writeSync(2, `a2ascope: this process stopped recording before the collector had taken ${loss}.\n`));
  }
}
