import { LRUCache } from 'lru-cache';
import type { Knowledge } from '../model/calls.js';
import { unique } from '../model/collections.js';
import { assemble } from '../model/conversation.js';
import { joinKeys } from '../model/joining.js';
import { Names } from '../model/names.js';
import { observeTrace, type Trace } from '../model/observations.js';
import { instancesBehind } from '../store/knowledge.js';
import type { Derived, ImportMark, Store } from '../store/store.js';
import { closeFullConversations } from './admission.js';
import { learnNames, toDerived } from './derive.js';
import { History, type ImportedTrace, importedJoinKeys } from './history.js';
import { OpenWork } from './open-work.js';
import { type InHand, Quarantine, UNRECORDED } from './quarantine.js';
import { Roster } from './roster.js';
import { type Moment, Watch, type WatchSettings } from './watch.js';

/** Ingest shares the thread, and waits for no more than one step. */
const RECORDS_PER_STEP = 1000;

const CACHED_CHARACTERS = 32 * 1024 * 1024;

type MarkedTrace = Trace & { mark: ImportMark | null };

const isImported = (trace: MarkedTrace): trace is ImportedTrace => trace.mark !== null;
const isLive = (trace: MarkedTrace): boolean => trace.mark === null;

interface State {
  names: Names;
  watch: Watch;
  history?: History;
}

/** Follows the store's feed, derives conversations, figures and the search index from raw records, and has them judged. */
export class Monitor {
  readonly roster: Roster;
  /** The latest moment of which every finding is stored. */
  judged: Moment | undefined;
  /** How much of the feed it has read since it was made. */
  recordsRead = 0;
  readonly #store: Store;
  readonly #warn: (message: string) => void;
  readonly #openWork: OpenWork;
  readonly #quarantine: Quarantine;
  readonly #traces = new LRUCache<string, MarkedTrace>({ maxSize: CACHED_CHARACTERS, sizeCalculation: sizeOf });
  #settings: WatchSettings;
  #imports = 0;
  #state: State | undefined;
  /** The moment that is to be judged next, and how much of the backlog lies before it. */
  #pending: { moment: Moment; unread: number } | undefined;

  constructor(store: Store, settings: WatchSettings, warn: (message: string) => void, inHand: InHand = UNRECORDED) {
    this.#store = store;
    this.#settings = settings;
    this.#warn = warn;
    this.#openWork = new OpenWork(store);
    this.#quarantine = new Quarantine(store, inHand, warn);
    this.roster = new Roster(store);
  }

  /** Notes who is alive now. Returns whether an instance came or went. */
  async tick(nowMs: number): Promise<boolean> {
    await this.#resume();
    const roll = await this.roster.call(nowMs);
    const changed = roll.arrived.length + roll.ended.length > 0;
    // Under a steady backlog, a moment that kept moving on would never be reached.
    const isNewMoment = !this.#pending || changed;
    if (isNewMoment) {
      const { listeningSinceMs } = this.roster;
      const ended = [...(this.#pending?.moment.ended ?? []), ...roll.ended];
      // Before anything that can fail, since the roster tells of an ending only once.
      const moment = { nowMs, listeningSinceMs, instances: roll.instances, ended };
      this.#pending = { moment, unread: Number.POSITIVE_INFINITY };
    }
    await this.#openWork.follow(roll);
    if (this.#pending && (isNewMoment || this.#pending.unread === Number.POSITIVE_INFINITY))
      this.#pending.unread = (await this.#store.getStatus()).backlog;
    return changed;
  }

  /** Returns the traces that it has changed, or null when it had nothing to do. A failed step can be repeated. */
  step(): Promise<string[] | null> {
    return this.#orStartAfresh(async ({ watch, names }) => {
      const pending = this.#pending;
      const feed = pending && pending.unread <= 0 ? null : await this.#store.readFeed(RECORDS_PER_STEP);
      if (feed) {
        const replaced = await this.#quarantine.sift(feed.traceIds, (traceIds) => this.#update(traceIds));
        await this.#store.saveCursor(feed.cursor);
        this.recordsRead += feed.records;
        if (pending) pending.unread -= feed.records;
        return replaced;
      }
      const judged = pending ? await watch.look(pending.moment, names) : null;
      this.judged = pending?.moment ?? this.judged;
      this.#pending = undefined;
      return judged;
    });
  }

  use<Result>(work: (watch: Watch) => Promise<Result>): Promise<Result> {
    return this.#orStartAfresh(({ watch }) => work(watch));
  }

  /** Holds back the verdicts on imported calls until `read` has stored them all. */
  async whileImporting<Result>(read: () => Promise<Result>): Promise<Result> {
    this.#imports++;
    try {
      return await read();
    } finally {
      this.#imports--;
      await this.#store.requeue('unfinished');
    }
  }

  /** What is open is judged again by the new settings. */
  configure(settings: WatchSettings): void {
    this.#settings = settings;
    this.startAfresh();
  }

  /** Lets go of traces that have been removed. If one was unfinished or being judged, start afresh as well. */
  forget(traceIds: string[]): void {
    for (const id of traceIds) this.#traces.delete(id);
    this.#openWork.forget(traceIds);
  }

  /** After a failure, memory may hold claims and findings that the store never got. */
  async #orStartAfresh<Result>(work: (state: State) => Promise<Result>): Promise<Result> {
    try {
      return await work(await this.#resume());
    } catch (error) {
      this.startAfresh();
      throw error;
    }
  }

  startAfresh(): void {
    this.#state = undefined;
    if (this.#pending) this.#pending.unread = Number.POSITIVE_INFINITY;
  }

  /** Open work and verdicts to come are held in memory, so a new start has to read them again. */
  async #resume(): Promise<State> {
    if (this.#state) return this.#state;
    await this.#quarantine.open();
    await this.#store.requeue('unfinished');
    const names = new Names(await this.#store.getClaims());
    this.#state = { names, watch: await Watch.open(this.#store, this.#settings, this.#quarantine, this.#warn) };
    return this.#state;
  }

  async #update(traceIds: string[]): Promise<string[]> {
    for (const id of traceIds) this.#traces.delete(id);
    const changed = await this.#load(traceIds);
    const state = await this.#resume();
    const { names, watch } = state;
    await this.#learnNames(names, changed.filter(isLive));
    const traces = await this.#withRelated(changed);
    const [live, imported] = [traces.filter(isLive), traces.filter(isImported)];
    const instances = await instancesBehind(this.#store, live);
    if (live.length > 0) {
      const derived = this.#derive(live, { names, instances }, watch);
      await this.#store.saveDerived(derived);
      await closeFullConversations(this.#store, derived, this.#warn);
    }
    if (imported.length > 0) {
      state.history ??= await History.open(this.#store, watch.bench, this.#settings.stallAfterMs);
      await state.history.update(imported, this.#imports > 0);
    }
    return traces.map((trace) => trace.id);
  }

  async #load(traceIds: string[]): Promise<MarkedTrace[]> {
    const cached = traceIds.flatMap((id) => this.#traces.get(id) ?? []);
    const missing = traceIds.filter((id) => !this.#traces.has(id));
    const records = await this.#store.getTraces(missing);
    // After the records, since a mark is stored before them.
    const marks = await this.#store.getImportMarks(missing);
    const loaded = records.map((one) => ({ ...observeTrace(one), mark: marks.get(one.traceId) ?? null }));
    for (const trace of loaded) this.#traces.set(trace.id, trace);
    return [...cached, ...loaded];
  }

  async #withRelated(changed: MarkedTrace[]): Promise<MarkedTrace[]> {
    const found = new Map<string, MarkedTrace>();
    for (let fresh = changed; fresh.length > 0; ) {
      for (const trace of fresh) found.set(trace.id, trace);
      const ids = fresh.map((trace) => trace.id);
      const keys = fresh.flatMap((trace) => (isImported(trace) ? importedJoinKeys(trace) : joinKeys(trace)));
      const related = await this.#store.findRelatedTraces(ids, unique(keys));
      fresh = await this.#load(related.filter((id) => !found.has(id) && !this.#quarantine.has(id)));
    }
    return [...found.values()];
  }

  /** Earlier calls that knew an agent by another name go back on the feed. */
  async #learnNames(names: Names, traces: Trace[]): Promise<void> {
    const { news, changedAliases } = learnNames(names, traces);
    if (news.length === 0) return;
    // In this order, a crash between the two only repeats the work.
    await this.#store.requeue({ usingAliases: changedAliases });
    await this.#store.saveClaims(news);
  }

  #derive(traces: Trace[], knowledge: Knowledge, watch: Watch): Derived[] {
    const { activities, aliasesUsed } = assemble(traces, knowledge);
    const awaited = watch.take(activities, knowledge.instances);
    return activities.map((activity) =>
      toDerived(activity, (trace) => {
        const { unfinished, aliases } = this.#openWork.track(trace, knowledge.instances);
        return {
          imported: false,
          unfinished: unfinished || awaited.has(activity),
          joinKeys: joinKeys(trace),
          aliasesUsed: [...(aliasesUsed.get(trace.id) ?? []), ...aliases],
        };
      }),
    );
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
