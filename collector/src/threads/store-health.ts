import { explainFault, isStoreFault } from '../store/faults.js';
import type { Store } from '../store/store.js';

const PROBE_EVERY_MS = 1000;

/** A nearly full disk takes some writes and not others, which must not show as a fault that comes and goes. */
const QUIET_MS = 2000;
const PROBE_CHARACTERS = 256 * 1024;

/** Knows whether the store takes writes, and finds out by itself when it does again. */
export class StoreHealth {
  readonly #store: Store;
  readonly #report: (fault: string | null) => void;
  #failure: { error: unknown; atMs: number } | undefined;
  #timer: NodeJS.Timeout | undefined;
  #probing: Promise<void> | undefined;

  /** `report` hears of every failure, and gets null when they are over. */
  constructor(store: Store, report: (fault: string | null) => void) {
    this.#store = store;
    this.#report = report;
  }

  /** Takes any error, and notes those of the store. */
  note(error: unknown): void {
    if (!isStoreFault(error)) return;
    this.#failure = { error, atMs: Date.now() };
    this.#report(explainFault(error));
    this.#timer ??= setInterval(() => {
      this.#probing ??= this.#probe()
        .catch((failure) => this.note(failure))
        .finally(() => {
          this.#probing = undefined;
        });
    }, PROBE_EVERY_MS);
  }

  /** Work that was waiting during a failure shares it, or each piece would wait out a lock in its turn. */
  async write<Result>(sentMs: number, work: () => Promise<Result>): Promise<Result> {
    if (this.#failure && sentMs < this.#failure.atMs) throw this.#failure.error;
    try {
      return await work();
    } catch (error) {
      this.note(error);
      throw error;
    }
  }

  stop(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  async #probe(): Promise<void> {
    if (Math.abs(Date.now() - (this.#failure?.atMs ?? 0)) < QUIET_MS) return;
    for (const value of [' '.repeat(PROBE_CHARACTERS), undefined])
      await this.#store.saveJudgements({ findings: [], facts: [{ shelf: 'probe', key: 'room', value }], judged: [] });
    this.stop();
    this.#failure = undefined;
    this.#report(null);
  }
}
