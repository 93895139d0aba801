import { setTimeout as pause } from 'node:timers/promises';
import { formatSize } from '../model/sizes.js';
import type { Monitor } from '../monitor/monitor.js';
import type { MonitorEvents } from '../monitor/schedule.js';
import type { Store } from '../store/store.js';
import { POLICY, type RetentionSettings } from './policy.js';
import { Sweep } from './sweep.js';

const LOOK_MS = 500;
/** Sweeps come this many times in a retention period, but at least once a minute. */
const SWEEPS_PER_PERIOD = 20;
const LONGEST_REST_MS = 60_000;
/** After a failure, and while all that is left has to stay. */
const RETRY_MS = 3000;
/** How long a deletion waits for its erasure, which goes on without it. */
const ERASE_PATIENCE_MS = 20_000;
const ERASE_POLL_MS = 25;

/** Sweeps and erases in the background, in steps between which ingest and the monitor have their turn. */
export class Retention {
  readonly #store: Store;
  readonly #monitor: Monitor;
  readonly #events: MonitorEvents;
  readonly #running: Promise<void>;
  #settings: RetentionSettings | undefined;
  #sweep: ReturnType<Sweep['run']> | undefined;
  #sweptMs = Number.NEGATIVE_INFINITY;
  #isOverCap = false;
  #isStopped = false;
  #wake = (): void => {};

  constructor(store: Store, monitor: Monitor, events: MonitorEvents) {
    this.#store = store;
    this.#monitor = monitor;
    this.#events = events;
    this.#running = this.#run();
  }

  /** Without settings, nothing expires. */
  async configure(settings: RetentionSettings | undefined): Promise<void> {
    this.#settings = settings;
    this.#sweep = undefined;
    this.#sweptMs = Number.NEGATIVE_INFINITY;
    await this.#publish();
  }

  /** Has the files rid of all that was removed or replaced. Returns whether that is done yet. */
  async erase(): Promise<boolean> {
    await this.#store.beginErasing();
    this.#wake();
    const untilMs = performance.now() + ERASE_PATIENCE_MS;
    while (!this.#isStopped && performance.now() < untilMs) {
      if (!(await this.#store.isErasing())) return true;
      await pause(ERASE_POLL_MS);
    }
    return false;
  }

  stop(): Promise<void> {
    this.#isStopped = true;
    this.#wake();
    return this.#running;
  }

  async #run(): Promise<void> {
    let lastFailure = '';
    while (!this.#isStopped) {
      const startMs = performance.now();
      let restMs = RETRY_MS;
      try {
        // Resting for as long as it worked leaves ingest at least half of the thread.
        restMs = (await this.#step()) ? performance.now() - startMs : LOOK_MS;
        lastFailure = '';
      } catch (error) {
        this.#sweep = undefined;
        if (String(error) !== lastFailure) this.#events.warn(`Retention will try again: ${error}`);
        lastFailure = String(error);
      }
      if (this.#isStopped) return;
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, restMs);
        this.#wake = () => {
          clearTimeout(timer);
          resolve();
        };
      });
    }
  }

  /** Returns whether there is more to do at once. */
  async #step(): Promise<boolean> {
    if ((await this.#store.isErasing()) && (await this.#store.erase())) return true;
    const settings = this.#settings;
    if (!settings || (!this.#sweep && !(await this.#isDue(settings)))) return false;
    this.#sweep ??= new Sweep(this.#store, this.#monitor, settings, Date.now()).run();
    const { done, value } = await this.#sweep.next();
    if (!done) {
      if (value.length > 0) this.#events.changed(value);
      return true;
    }
    this.#sweep = undefined;
    this.#sweptMs = performance.now();
    if (value !== this.#isOverCap) await this.#report(value, settings);
    return false;
  }

  async #isDue({ contentMs, maxBytes }: RetentionSettings): Promise<boolean> {
    const restedMs = performance.now() - this.#sweptMs;
    if (restedMs >= Math.min(contentMs / SWEEPS_PER_PERIOD, LONGEST_REST_MS)) return true;
    if (this.#isOverCap) return restedMs >= RETRY_MS;
    return (await this.#store.measureSpace()).diskBytes > maxBytes;
  }

  async #report(isOverCap: boolean, { maxBytes }: RetentionSettings): Promise<void> {
    this.#isOverCap = isOverCap;
    if (isOverCap) {
      const { usedBytes } = await this.#store.measureSpace();
      this.#events.warn(
        `Pinned and open conversations keep the store at ${formatSize(usedBytes)}, over its cap of ${formatSize(maxBytes)}, ` +
          'so others are removed as soon as they end. Unpin or delete some, or raise --max-size.',
      );
    }
    await this.#publish();
    this.#events.changed([]);
  }

  #publish(): Promise<void> {
    const value = this.#settings && { ...this.#settings, isOverCap: this.#isOverCap };
    return this.#store.saveJudgements({
      findings: [],
      facts: [{ shelf: POLICY.name, key: 'current', value }],
      judged: [],
    });
  }
}
