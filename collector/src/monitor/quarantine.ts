import { isStoreFault } from '../store/faults.js';
import { readShelf } from '../store/knowledge.js';
import { SET_ASIDE, type SetAside } from '../store/set-aside.js';
import type { FindingStore, MonitorStore } from '../store/store.js';

/** The end of the whole process counts for less, since a kill from outside finds some innocent trace in hand. */
export const STRIKES_FOR_DEATH = { worker: 2, process: 1 };
/** The first death is among other traces, and the rest are alone. */
const FATAL_STRIKES = 6;

/** An older one that has news is found out again. */
const KEPT_TRACES = 100;

/** What the monitor is working on, noted where it survives the worker. A job gets strikes for its deaths in a row. */
export interface InHand {
  /** The jobs that were in hand when the last worker died. */
  atLastDeath: ReadonlyMap<string, number>;
  note(jobs: [job: string, strikes: number][]): void;
}

export const UNRECORDED: InHand = { atLastDeath: new Map(), note() {} };

type Stage = 'derive' | 'judge';

/** Finds the traces on which the monitor throws or dies, and keeps them from holding up the rest. */
export class Quarantine {
  readonly #store: FindingStore & MonitorStore;
  readonly #inHand: InHand;
  readonly #warn: (message: string) => void;
  #traces: Map<string, SetAside> | undefined;

  constructor(store: FindingStore & MonitorStore, inHand: InHand, warn: (message: string) => void) {
    this.#store = store;
    this.#inHand = inHand;
    this.#warn = warn;
  }

  /** Those that only threw get another try at each start, which may be that of a version that can handle them. */
  async open(): Promise<void> {
    if (this.#traces) return;
    const known = [...(await readShelf(this.#store, SET_ASIDE))].sort(([, a], [, b]) => a.atMs - b.atMs);
    const traceIds = known.flatMap(([id, { fatal }]) => (fatal ? [] : id));
    if (traceIds.length > 0) {
      await this.#store.requeue({ traceIds });
      await this.#store.saveJudgements({ findings: [], facts: traceIds.map((id) => factOf(id)), judged: [] });
    }
    this.#traces = new Map(known.filter(([, { fatal }]) => fatal));
  }

  has(traceId: string): boolean {
    return this.#traces?.has(traceId) === true;
  }

  /** Does `work` on all the traces that it can be done on, halving a group that fails. */
  async sift(traceIds: string[], work: (traceIds: string[]) => Promise<string[]>): Promise<string[]> {
    const ids = traceIds.filter((id) => !this.has(id));
    if (ids.length === 0) return [];
    if (ids.length === 1) return (await this.attempt('derive', ids, () => work(ids))) ?? ids;
    if (!ids.some((id) => this.#strikes('derive', id) > 0)) {
      try {
        return await this.#holding('derive', ids, () => work(ids));
      } catch (error) {
        if (isStoreFault(error)) throw error;
      }
    }
    const half = ids.length >> 1;
    return [...(await this.sift(ids.slice(0, half), work)), ...(await this.sift(ids.slice(half), work))];
  }

  /**
   * Attempts each job in turn. They are noted as in hand together, which saves a write for each, unless one of them
   * was in hand at a death.
   */
  async attemptEach<Job extends { traceIds: string[] }>(
    stage: Stage,
    jobs: Job[],
    work: (job: Job) => void,
    onSetAside: (job: Job) => void,
  ): Promise<void> {
    const traceIds = jobs.flatMap((job) => job.traceIds);
    if (!traceIds.some((id) => this.#strikes(stage, id) > 0)) {
      return this.#holding(stage, traceIds, async () => {
        for (const job of jobs) {
          try {
            work(job);
          } catch (error) {
            await this.#setAsideFor(error, job.traceIds);
            onSetAside(job);
          }
        }
      });
    }
    for (const job of jobs) {
      const done = await this.attempt(stage, job.traceIds, async () => [work(job)]);
      if (!done) onSetAside(job);
    }
  }

  /** Undefined if the traces, which belong together, had to be set aside. */
  async attempt<Result>(stage: Stage, traceIds: string[], work: () => Promise<Result>): Promise<Result | undefined> {
    if (traceIds.some((id) => this.#strikes(stage, id) >= FATAL_STRIKES)) {
      const reason = 'The collector ended again and again while reading it';
      await this.#setAside(traceIds, { reason, fatal: true }, reason);
      return undefined;
    }
    try {
      return await this.#holding(stage, traceIds, work);
    } catch (error) {
      await this.#setAsideFor(error, traceIds);
      return undefined;
    }
  }

  async #setAsideFor(error: unknown, traceIds: string[]): Promise<void> {
    if (isStoreFault(error)) throw error;
    const reason = `Reading it threw ${error instanceof Error ? error.name : 'an error'}`;
    await this.#setAside(traceIds, { reason, fatal: false }, String(error));
  }

  #strikes(stage: Stage, traceId: string): number {
    return this.#inHand.atLastDeath.get(`${stage} ${traceId}`) ?? 0;
  }

  async #holding<Result>(stage: Stage, traceIds: string[], work: () => Promise<Result>): Promise<Result> {
    this.#inHand.note(traceIds.map((id) => [`${stage} ${id}`, this.#strikes(stage, id)]));
    try {
      return await work();
    } finally {
      this.#inHand.note([]);
    }
  }

  async #setAside(traceIds: string[], why: Omit<SetAside, 'atMs'>, detail: string): Promise<void> {
    const entry = { ...why, atMs: Date.now() };
    const all = [...new Map([...(this.#traces ?? []), ...traceIds.map((id) => [id, entry] as const)])];
    const dropped = all.splice(0, all.length - KEPT_TRACES);
    const facts = [...traceIds.map((id) => factOf(id, entry)), ...dropped.map(([id]) => factOf(id))];
    await this.#store.saveJudgements({ findings: [], facts, judged: traceIds });
    this.#traces = new Map(all);
    this.#warn(`Trace ${traceIds[0]} is stored, but could not be analysed: ${detail}`);
  }
}

const factOf = (key: string, value?: SetAside) => ({ shelf: SET_ASIDE.name, key, value });
