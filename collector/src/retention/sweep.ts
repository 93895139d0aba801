/** What is removed, and in which order. */

import { ALERTING_SHELVES } from '../alerts/shelves.js';
import { CARDS, HISTORIES } from '../findings/cards/history.js';
import type { Monitor } from '../monitor/monitor.js';
import { PRICES } from '../store/knowledge.js';
import type { Holding, Store } from '../store/store.js';
import { POLICY, type RetentionSettings } from './policy.js';

/** Ingest shares the thread, and waits for no more than one step. A larger conversation is a step of its own. */
const TRACES_PER_STEP = 50;
const BYTES_PER_STEP = 256 * 1024;

/** A sweep goes this far below the cap, so that the next record does not start another. */
const TARGET_SHARE = 0.9;
/** Under the cap, history gives way only to leave content the rest. */
const HISTORY_SHARE = 0.5;
const HISTORY_SLICES = 20;

/** Less free space than this is left for new records, which would take it straight back from the disk. */
const SLACK_SHARE = 0.05;
const SLACK_BYTES = 512 * 1024;

/** Settings, and shelves that bound themselves. */
const SPARED_SHELVES = [...ALERTING_SHELVES, PRICES, POLICY, HISTORIES, CARDS].map(({ name }) => name);

/** It pauses after each step, with the traces that the step removed. */
type Steps<Result = void> = AsyncGenerator<string[], Result>;

type Forgetful = Pick<Monitor, 'forget' | 'startAfresh'>;

/** One pass over the store. */
export class Sweep {
  readonly #store: Store;
  readonly #monitor: Forgetful;
  readonly #settings: RetentionSettings;
  readonly #nowMs: number;

  constructor(store: Store, monitor: Forgetful, settings: RetentionSettings, nowMs: number) {
    this.#store = store;
    this.#monitor = monitor;
    this.#settings = settings;
    this.#nowMs = nowMs;
  }

  /** Returns whether what has to stay is over the cap. */
  async *run(): Steps<boolean> {
    const { contentMs, historyMs, maxBytes } = this.#settings;
    const before = await this.#store.measureSpace();
    yield* this.#removeContent(this.#ago(contentMs), Number.NEGATIVE_INFINITY);
    yield* this.#removeHistory(this.#ago(Math.max(historyMs, contentMs)));
    let isStuck = false;
    if ((await this.#usedBytes()) > maxBytes) {
      yield* this.#reclaim();
      yield* this.#limitHistory(maxBytes * HISTORY_SHARE);
      const leftBytes = yield* this.#removeContent(Number.MAX_SAFE_INTEGER, maxBytes * TARGET_SHARE);
      isStuck = leftBytes > maxBytes;
    }
    const { usedBytes, freeBytes, diskBytes } = await this.#store.measureSpace();
    const hasSlack = freeBytes > Math.max(SLACK_BYTES, usedBytes * SLACK_SHARE);
    if (hasSlack || before.usedBytes > maxBytes || diskBytes > maxBytes) yield* this.#reclaim();
    // What removal frees is an estimate until it is given back, and on ClickHouse it may be too high.
    if (!isStuck && before.usedBytes > maxBytes && (await this.#usedBytes()) > maxBytes) {
      yield* this.#removeContent(Number.MAX_SAFE_INTEGER, maxBytes * TARGET_SHARE);
      yield* this.#reclaim();
    }
    return isStuck && (await this.#usedBytes()) > maxBytes;
  }

  #ago(ms: number): number {
    return Math.max(0, this.#nowMs - ms);
  }

  async #usedBytes(): Promise<number> {
    return (await this.#store.measureSpace()).usedBytes;
  }

  #mayGo({ isPinned, isOpen, isUnread, arrivedMs }: Holding): boolean {
    return !isPinned && !isUnread && (!isOpen || arrivedMs < this.#ago(this.#settings.abandonedMs));
  }

  /**
   * Oldest first, until nothing that came before `beforeMs` may go or the store is down to `targetBytes`. Returns the
   * size then, or zero if it is only the monitor's backlog that keeps the rest.
   */
  async *#removeContent(beforeMs: number, targetBytes: number): Steps<number> {
    const store = this.#store;
    let cursor: string | undefined;
    let hasUnread = false;
    for (let space = await store.measureSpace(); space.usedBytes > targetBytes; space = await store.measureSpace()) {
      const { usedBytes } = space;
      const stepBytes = Math.max(BYTES_PER_STEP, space.stepBytes ?? 0);
      const limit = Math.floor((TRACES_PER_STEP * stepBytes) / BYTES_PER_STEP);
      const { items, next } = await store.findHoldings(beforeMs, { limit, cursor });
      hasUnread ||= items.some(({ isUnread, isPinned, isOpen }) => isUnread && !isPinned && !isOpen);
      const going = items.filter((holding) => this.#mayGo(holding));
      const [oldest] = going;
      if (!oldest && next !== null) cursor = next;
      else if ((await store.removeLooseRecords(oldest?.arrivedMs ?? beforeMs)) === 0) {
        if (!oldest) return hasUnread ? 0 : usedBytes;
        // Indexes and figures take about as much again as the records.
        yield await this.#remove(firstOf(going, Math.min(stepBytes, (usedBytes - targetBytes) / 2)));
        continue;
      }
      yield [];
    }
    return targetBytes;
  }

  async #remove(holdings: Holding[]): Promise<string[]> {
    const traceIds = holdings.flatMap((holding) => holding.traceIds);
    await this.#store.removeTraces(traceIds, 'expired', this.#nowMs);
    this.#monitor.forget(traceIds);
    if (holdings.some(({ isWatched }) => isWatched)) this.#monitor.startAfresh();
    return traceIds;
  }

  async *#removeHistory(beforeMs: number): Steps {
    if (beforeMs === 0) return;
    while ((await this.#store.removeHistory(beforeMs)) > 0) yield [];
    if ((await this.#store.removeKnowledge(beforeMs, SPARED_SHELVES)) > 0) this.#monitor.startAfresh();
  }

  async *#limitHistory(mostBytes: number): Steps {
    let { bytes, oldestMs } = await this.#store.measureHistory();
    for (let slice = 1; slice < HISTORY_SLICES && oldestMs !== null && bytes > mostBytes; slice++) {
      yield* this.#removeHistory(oldestMs + ((this.#nowMs - oldestMs) * slice) / HISTORY_SLICES);
      yield [];
      ({ bytes } = await this.#store.measureHistory());
    }
  }

  async *#reclaim(): Steps {
    while (!(await this.#store.reclaimSpace())) yield [];
  }
}

/** At least one. */
function firstOf(holdings: Holding[], bytes: number): Holding[] {
  let taken = 0;
  return holdings.filter((holding, index) => {
    taken += holding.bytes;
    return index === 0 || taken <= bytes;
  });
}
