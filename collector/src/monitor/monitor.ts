import { LRUCache } from 'lru-cache';
import type { Knowledge } from '../model/calls.js';
import { unique } from '../model/collections.js';
import { assemble } from '../model/conversation.js';
import { joinKeys } from '../model/joining.js';
import { type Claim, claimsOf, Names } from '../model/names.js';
import { observeTrace, type Trace } from '../model/observations.js';
import { searchTexts } from '../model/search-texts.js';
import { callFigures } from '../model/tally.js';
import { summariseTrace } from '../model/trace-summary.js';
import { instancesBehind } from '../store/knowledge.js';
import type { Derived, Store } from '../store/store.js';
import { OpenWork } from './open-work.js';

/** Ingest shares the thread, and waits for no more than one step. */
const RECORDS_PER_STEP = 1000;

const CACHED_CHARACTERS = 32 * 1024 * 1024;

class DerivationError extends Error {}

/** Follows the store's feed, and derives conversations, figures and the search index from raw records. */
export class Monitor {
  readonly openWork: OpenWork;
  readonly #store: Store;
  readonly #warn: (message: string) => void;
  readonly #traces = new LRUCache<string, Trace>({ maxSize: CACHED_CHARACTERS, sizeCalculation: sizeOf });
  #names: Names | undefined;

  constructor(store: Store, warn: (message: string) => void) {
    this.#store = store;
    this.#warn = warn;
    this.openWork = new OpenWork(store);
  }

  /** Open work is indexed in memory, so a new monitor has to read it again. */
  resume(): Promise<void> {
    return this.#store.requeue('unfinished');
  }

  /** Returns the traces whose derived rows it replaced, or null when the feed is empty. A failed step can be repeated. */
  async step(): Promise<string[] | null> {
    const feed = await this.#store.readFeed(RECORDS_PER_STEP);
    if (!feed) return null;
    try {
      const replaced = await this.#updateWhatCanBe(feed.traceIds);
      await this.#store.saveCursor(feed.cursor);
      return replaced;
    } catch (error) {
      // They may hold claims that the store never got.
      this.#names = undefined;
      throw error;
    }
  }

  /** A trace that the model cannot handle stays readable as raw spans, and must not hold up the feed. */
  async #updateWhatCanBe(traceIds: string[]): Promise<string[]> {
    try {
      return await this.#update(traceIds);
    } catch (error) {
      if (!(error instanceof DerivationError)) throw error;
      if (traceIds.length === 1) {
        this.#warn(`Trace ${traceIds[0]} is stored, but could not be analysed: ${error.message}`);
        return [];
      }
      const half = traceIds.length >> 1;
      return [
        ...(await this.#updateWhatCanBe(traceIds.slice(0, half))),
        ...(await this.#updateWhatCanBe(traceIds.slice(half))),
      ];
    }
  }

  async #update(traceIds: string[]): Promise<string[]> {
    for (const id of traceIds) this.#traces.delete(id);
    const changed = await this.#load(traceIds);
    const names = await this.#learnNames(pure(() => changed.flatMap(claimsOf)));
    const traces = await this.#withRelated(changed);
    const instances = await instancesBehind(this.#store, traces);
    await this.#store.saveDerived(pure(() => this.#derive(traces, { names, instances })));
    return traces.map((trace) => trace.id);
  }

  async #load(traceIds: string[]): Promise<Trace[]> {
    const cached = traceIds.flatMap((id) => this.#traces.get(id) ?? []);
    const records = await this.#store.getTraces(traceIds.filter((id) => !this.#traces.has(id)));
    const loaded = pure(() => records.map(observeTrace));
    for (const trace of loaded) this.#traces.set(trace.id, trace);
    return [...cached, ...loaded];
  }

  async #withRelated(changed: Trace[]): Promise<Trace[]> {
    const found = new Map<string, Trace>();
    for (let fresh = changed; fresh.length > 0; ) {
      for (const trace of fresh) found.set(trace.id, trace);
      const ids = fresh.map((trace) => trace.id);
      const related = await this.#store.findRelatedTraces(ids, unique(fresh.flatMap(joinKeys)));
      fresh = await this.#load(related.filter((id) => !found.has(id)));
    }
    return [...found.values()];
  }

  /** Earlier calls that knew an agent by another name go back on the feed. */
  async #learnNames(claims: Claim[]): Promise<Names> {
    this.#names ??= new Names(await this.#store.getClaims());
    const names = this.#names;
    const before = unique(claims.map((claim) => claim.alias)).map((alias) => ({
      alias,
      was: names.fingerprint(alias),
    }));
    const news = claims.filter((claim) => names.learn(claim));
    if (news.length === 0) return names;
    // In this order, a crash between the two only repeats the work.
    await this.#store.requeue({
      usingAliases: before.filter(({ alias, was }) => names.fingerprint(alias) !== was).map(({ alias }) => alias),
    });
    await this.#store.saveClaims(news);
    return names;
  }

  #derive(traces: Trace[], knowledge: Knowledge): Derived[] {
    const { activities, aliasesUsed } = assemble(traces, knowledge);
    return activities.map((activity) => {
      const figures = callFigures(activity);
      const texts = activity.overview && searchTexts(activity);
      return {
        conversation: activity.overview,
        traces: activity.traces.map((trace) => {
          const { unfinished, aliases } = this.openWork.track(trace, knowledge.instances);
          return {
            id: trace.id,
            summary: summariseTrace(trace),
            unfinished,
            joinKeys: joinKeys(trace),
            aliasesUsed: [...(aliasesUsed.get(trace.id) ?? []), ...aliases],
            calls: figures.get(trace.id) ?? [],
            searchTexts: texts?.get(trace.id) ?? [],
          };
        }),
      };
    });
  }
}

/** Tells a fault of the model, which would happen again, from a fault of the store, which may pass. */
function pure<Result>(work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw new DerivationError(String(error), { cause: error });
  }
}

function sizeOf({ observations }: Trace): number {
  let characters = 1;
  for (const { attributes, chunks } of observations) {
    for (const value of Object.values(attributes)) characters += typeof value === 'string' ? value.length + 64 : 64;
    for (const chunk of chunks) characters += chunk.body.length + 64;
  }
  return characters;
}
