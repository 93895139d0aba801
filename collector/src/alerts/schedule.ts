import type { Store } from '../store/store.js';
import { Alerter, type AlertingSettings } from './alerter.js';
import { createChannel } from './channels/index.js';

const TICK_MS = 200;
const STOP_GRACE_MS = 1500;

export interface AlertingHost {
  /** The latest moment that the monitor has judged. */
  judged(): { nowMs: number; listeningSinceMs: number; putOffSinceMs?: number } | undefined;
  changed(): void;
  warn(message: string): void;
}

/** Keeps an alerter running once it is configured. After a failure of the store, it starts again from what is stored. */
export class Alerting {
  readonly #store: Store;
  readonly #host: AlertingHost;
  readonly #timer = setInterval(() => this.#tick(), TICK_MS);
  #settings: AlertingSettings | undefined;
  #alerter: Alerter | undefined;
  #turn: Promise<unknown> = Promise.resolve();
  #evaluatedMs: number | undefined;
  #lastFailure = '';

  constructor(store: Store, host: AlertingHost) {
    this.#store = store;
    this.#host = host;
  }

  configure(settings: AlertingSettings): Promise<void> {
    this.#settings = settings;
    return this.use((alerter) => alerter.configure(settings));
  }

  /** One at a time, since each reads and then writes. */
  use<Result>(work: (alerter: Alerter) => Promise<Result> | Result): Promise<Result> {
    const result = this.#turn.then(async () => {
      if (!this.#settings) throw new Error('The collector is still starting');
      this.#alerter ??= await Alerter.open(this.#store, this.#settings, {
        now: Date.now,
        createChannel,
        changed: this.#host.changed,
      });
      return work(this.#alerter);
    });
    this.#turn = result.catch(() => this.#discard());
    return result;
  }

  /** For a change to what is stored, from which the next turn starts again. */
  whileStopped<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#turn.then(() => this.#discard()).then(work);
    this.#turn = result.catch(() => {});
    return result;
  }

  async stop(): Promise<void> {
    clearInterval(this.#timer);
    await this.#turn;
    await this.#discard();
  }

  #tick(): void {
    if (!this.#settings) return;
    const report = (error: unknown): void => {
      if (String(error) !== this.#lastFailure) this.#host.warn(`Alerting will try again: ${error}`);
      this.#lastFailure = String(error);
    };
    this.use(async (alerter) => {
      const judged = this.#host.judged();
      if (judged && judged.nowMs !== this.#evaluatedMs)
        await alerter.tick(judged.nowMs, judged.listeningSinceMs, judged.putOffSinceMs);
      this.#evaluatedMs = judged?.nowMs;
      // A slow channel must not hold up the next evaluation.
      alerter.outbox.send().catch(report);
    }).catch(report);
  }

  async #discard(): Promise<void> {
    const alerter = this.#alerter;
    this.#alerter = undefined;
    await alerter?.outbox.stop(STOP_GRACE_MS);
  }
}
