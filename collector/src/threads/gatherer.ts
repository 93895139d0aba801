/** Stores the requests that are waiting with one commit, which costs much the same however little it holds. */

import { sizeOf } from '../model/batches.js';
import type { Admitted } from '../monitor/admission.js';
import { isStoreFault } from '../store/faults.js';

const WORTHWHILE_RECORDS = 2000;
/** One request may be larger. */
const MOST_RECORDS = 20_000;

interface Waiting {
  decoded: Admitted;
  settle(result: Promise<Admitted> | Admitted): void;
}

export class Gatherer {
  readonly #keep: (decoded: Admitted) => Promise<Admitted>;
  readonly #gapMs: number;
  readonly #waiting: Waiting[] = [];
  #waitingRecords = 0;
  #isStoring = false;
  #gap: NodeJS.Timeout | undefined;

  /**
   * `keep` admits and appends, and returns the very records that it kept. It is called for one batch at a time, and
   * no sooner than `gapMs` after the last, unless a worthwhile batch is ready.
   */
  constructor(keep: (decoded: Admitted) => Promise<Admitted>, gapMs = 0) {
    this.#gapMs = gapMs;
    this.#keep = keep;
  }

  /** Resolves once the commit that holds it is durable. */
  keep(decoded: Admitted): Promise<Admitted> {
    return new Promise((settle) => {
      this.#waiting.push({ decoded, settle });
      this.#waitingRecords += sizeOf(decoded.batch);
      this.#dispatch();
    });
  }

  #dispatch(): void {
    if (this.#isStoring || this.#waiting.length === 0) return;
    if (this.#gap && this.#waitingRecords < WORTHWHILE_RECORDS) return;
    clearTimeout(this.#gap);
    if (this.#gapMs > 0) {
      this.#gap = setTimeout(() => {
        this.#gap = undefined;
        this.#dispatch();
      }, this.#gapMs);
    }
    this.#isStoring = true;
    // The requests that have already come join in, and a steady stream of them leaves the monitor its turn.
    setImmediate(async () => {
      await this.#store(this.#takeGroup());
      this.#isStoring = false;
      this.#dispatch();
    });
  }

  #takeGroup(): Waiting[] {
    const floor = this.#waitingRecords - MOST_RECORDS;
    const group: Waiting[] = [];
    while (this.#waiting.length > 0 && this.#waitingRecords > floor) {
      const oldest = this.#waiting.shift() as Waiting;
      this.#waitingRecords -= sizeOf(oldest.decoded.batch);
      group.push(oldest);
    }
    return group;
  }

  async #store(group: Waiting[]): Promise<void> {
    const batches = group.map(({ decoded }) => decoded.batch);
    const batch = {
      spans: batches.flatMap(({ spans }) => spans),
      logs: batches.flatMap(({ logs }) => logs),
      metrics: batches.flatMap(({ metrics }) => metrics),
    };
    try {
      const shareOf = dividing(await this.#keep({ batch, refusals: { count: 0, reason: '' } }));
      for (const { decoded, settle } of group) settle(shareOf(decoded));
    } catch (error) {
      // What has waited behind a fault shares it, or each group would wait out a timeout in its turn.
      if (isStoreFault(error)) while (this.#waiting.length > 0) group.push(...this.#takeGroup());
      if (isStoreFault(error) || group.length === 1) for (const { settle } of group) settle(Promise.reject(error));
      // One sender's records must not cost the others theirs.
      else for (const one of group) await this.#store([one]);
    }
  }
}

/** Tells each request how much of it was admitted. */
function dividing({ batch, refusals }: Admitted): (own: Admitted) => Admitted {
  if (refusals.count === 0) return (own) => own;
  const kept = new Set<object>([...batch.spans, ...batch.logs, ...batch.metrics]);
  const keptOf = <Item extends object>(items: Item[]): Item[] => items.filter((item) => kept.has(item));
  return (own) => {
    const left = { spans: keptOf(own.batch.spans), logs: keptOf(own.batch.logs), metrics: keptOf(own.batch.metrics) };
    const count = own.refusals.count + sizeOf(own.batch) - sizeOf(left);
    return { batch: left, refusals: { count, reason: own.refusals.reason || (count > 0 ? refusals.reason : '') } };
  };
}
