import type { Knowledge } from '../model/calls.js';
import { unique } from '../model/collections.js';
import { type Activity, assemble } from '../model/conversation.js';
import { joinKeys } from '../model/joining.js';
import { Names } from '../model/names.js';
import type { Trace } from '../model/observations.js';
import { instancesBehind } from '../store/knowledge.js';
import type { Derived, Store } from '../store/store.js';
import { closeFullConversations } from './admission.js';
import { learnNames, toDerived } from './derive.js';
import { beginStretch, giveWay } from './give-way.js';
import { History, type ImportedTrace, importedJoinKeys } from './history.js';
import { Load } from './load.js';
import { OpenWork } from './open-work.js';
import { Pacing } from './pacing.js';
import { type InHand, Quarantine, UNRECORDED } from './quarantine.js';
import { Roster } from './roster.js';
import { type MarkedTrace, TraceCache } from './trace-cache.js';
import { type Moment, Watch, type WatchSettings } from './watch.js';

/** Small, so that what a step makes is garbage before V8 has to move it. */
const RECORDS_PER_STEP = 350;
const TRACES_PER_STEP = 25;

const isImported = (trace: MarkedTrace): trace is ImportedTrace => trace.mark !== null;
const isLive = (trace: MarkedTrace): boolean => trace.mark === null;

interface State {
  names: Names;
  watch: Watch;
  pacing: Pacing;
  history?: History;
}

/** Follows the store's feed, derives conversations, figures and the search index from raw records, and has them judged. */
export class Monitor {
  readonly roster: Roster;
  /** The latest moment of which every finding is stored. */
  judged: (Moment & { putOffSinceMs: number | undefined }) | undefined;
  /** How much of the feed it has read since it was made. */
  recordsRead = 0;
  /** Whether it is under load. */
  isBusy = false;
  readonly #store: Store;
  readonly #warn: (message: string) => void;
  readonly #openWork: OpenWork;
  readonly #quarantine: Quarantine;
  readonly #traces: TraceCache;
  readonly #load = new Load();
  #settings: WatchSettings;
  #imports = 0;
  /** Derived by this step, under load. */
  #unheard: Activity[] = [];
  #state: State | undefined;
  #turn: Promise<unknown> = Promise.resolve();
  /** The time of the latest tick. Before the first, nothing is put off. */
  #nowMs: number | undefined;
  /** The moment that is to be judged next, and how much of the backlog lies before it. */
  #pending: { moment: Moment; unread: number } | undefined;
  /** The endings that no moment has yet. */
  #ended: Moment['ended'] = [];

  constructor(store: Store, settings: WatchSettings, warn: (message: string) => void, inHand: InHand = UNRECORDED) {
    this.#store = store;
    this.#settings = settings;
    this.#warn = warn;
    this.#traces = new TraceCache(store);
    this.#openWork = new OpenWork(store);
    this.#quarantine = new Quarantine(store, inHand, warn);
    this.roster = new Roster(store);
  }

  /** Notes who is alive now. Returns whether an instance came or went. */
  async tick(nowMs: number): Promise<boolean> {
    if (!this.#state) await this.#inTurn(async () => {});
    this.#nowMs = nowMs;
    const roll = await this.roster.call(nowMs);
    const changed = roll.arrived.length + roll.ended.length > 0;
    // Before anything that can fail, since the roster tells of an ending only once.
    this.#ended = this.#ended.concat(roll.ended);
    // A moment that kept moving on would never be reached: under a steady backlog, or when each step outlasts a tick.
    const isNewMoment = !this.#pending || (changed && !this.#isLookDue);
    if (isNewMoment) {
      const { listeningSinceMs } = this.roster;
      const ended = [...(this.#pending?.moment.ended ?? []), ...this.#ended.splice(0)];
      const moment = { nowMs, listeningSinceMs, instances: roll.instances, ended };
      this.#pending = { moment, unread: Number.POSITIVE_INFINITY };
    }
    await this.#openWork.follow(roll);
    if (this.#pending && (isNewMoment || this.#pending.unread === Number.POSITIVE_INFINITY))
      this.#pending.unread = await this.#store.getBacklog();
    this.isBusy = this.#load.isHigh(nowMs, this.#pending?.unread ?? 0);
    return changed;
  }

  /** Whether its next step is to judge. */
  get #isLookDue(): boolean {
    return this.#pending !== undefined && this.#pending.unread <= 0;
  }

  /** Returns the traces that it has changed, or null when it had nothing to do. A failed step can be repeated. */
  step(): Promise<string[] | null> {
    return this.#inTurn(async (state) => {
      const pending = this.#pending;
      const feed = this.#isLookDue ? null : await this.#store.readFeed(RECORDS_PER_STEP);
      if (feed) {
        const replaced = await this.#read(state, feed.traceIds);
        await this.#store.saveCursor(feed.cursor);
        this.recordsRead += feed.records;
        this.#load.add(feed.records);
        if (pending) pending.unread -= feed.records;
        return replaced;
      }
      if (!pending) return null;
      const judged = await this.#judge(state, pending.moment);
      this.judged = { ...pending.moment, putOffSinceMs: state.pacing.sinceMs };
      this.#pending = undefined;
      return judged;
    });
  }

  use<Result>(work: (watch: Watch) => Promise<Result>): Promise<Result> {
    return this.#inTurn(({ watch }) => work(watch));
  }

  /** For a change to stored conversations: none has traces that are put off, and no step writes back what it had read. */
  whileStopped<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.#inTurn(async (state) => {
      await this.#catchUp(state, state.pacing.all());
      return work();
    });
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
    this.#traces.forget(traceIds);
    this.#openWork.forget(traceIds);
  }

  /** One at a time. After a failure, memory may hold claims and findings that the store never got. */
  #inTurn<Result>(work: (state: State) => Promise<Result>): Promise<Result> {
    const result = this.#turn.then(async () => {
      beginStretch();
      return work(await this.#resume());
    });
    this.#turn = result.catch(() => this.startAfresh());
    return result;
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
    const pacing = await Pacing.open(this.#store);
    const watch = await Watch.open(this.#store, this.#settings, this.#quarantine, this.#warn);
    this.#state = { names, watch, pacing };
    return this.#state;
  }

  async #read(state: State, traceIds: string[]): Promise<string[]> {
    this.#traces.outdate(traceIds);
    const nowMs = this.#nowMs;
    const putOff: string[] = [];
    const due = traceIds.filter((id) => {
      const conversationId = nowMs !== undefined && state.pacing.putOffUnread(id, nowMs, this.isBusy);
      if (conversationId) putOff.push(id, conversationId);
      return !conversationId;
    });
    const replaced = await this.#quarantine.sift(due, (ids) => this.#update(state, ids, nowMs));
    await state.pacing.save();
    await this.#acquit(state);
    // A conversation's page is read from its records, so it has news even now.
    return putOff.length > 0 ? unique([...replaced, ...putOff]) : replaced;
  }

  /** What is put off is derived just before a look, so that it is judged before it has news again. */
  async #judge(state: State, moment: Moment): Promise<string[] | null> {
    const { watch, names, pacing } = state;
    const derived = await this.#catchUp(state, pacing.due(moment.nowMs, this.isBusy));
    const { traceIds, need } = await watch.look(moment, names, pacing);
    if (!pacing.mustHurry(need, moment.nowMs)) return derived.length > 0 ? [...derived, ...(traceIds ?? [])] : traceIds;
    const hurried = await this.#catchUp(state, pacing.all());
    const again = await watch.look({ ...moment, ended: [] }, names, pacing);
    return [derived, traceIds ?? [], hurried, again.traceIds ?? []].flat();
  }

  async #catchUp(state: State, putOff: string[]): Promise<string[]> {
    const replaced: string[] = [];
    for (let from = 0, size = TRACES_PER_STEP; from < putOff.length; ) {
      // Some were derived along with earlier ones.
      const left = putOff.slice(from, from + size).filter(state.pacing.isPutOff);
      const derived = await this.#quarantine.sift(left, (ids) => this.#update(state, ids));
      for (const id of derived) replaced.push(id);
      from += size;
      // If they are all of one conversation, steps of one size would derive it again and again.
      size = Math.max(TRACES_PER_STEP, derived.length - left.length);
      await this.#acquit(state);
    }
    // Any that are left were set aside or removed.
    await state.pacing.derived(putOff.filter(state.pacing.isPutOff), [], undefined);
    return replaced;
  }

  /** Apart from deriving, so that the quarantine knows which of the two was in hand. */
  async #acquit({ watch, names }: State): Promise<void> {
    const activities = this.#unheard;
    this.#unheard = [];
    if (activities.length > 0 && this.#pending) await watch.acquit(activities, this.#pending.moment, names);
  }

  /** Given the time, it puts off the traces that join a resting conversation or, under load, are not whole. */
  async #update(state: State, traceIds: string[], nowMs?: number): Promise<string[]> {
    const { names, watch, pacing } = state;
    const changed = await this.#traces.load(traceIds);
    const isPutOff = (trace: MarkedTrace): boolean =>
      nowMs !== undefined && isLive(trace) && pacing.putOff(trace, names, nowMs, this.isBusy);
    const due = changed.filter((trace) => !isPutOff(trace));
    const traces = await this.#withRelated(due, pacing);
    const isNews = new Set(due);
    await this.#learnNames(
      names,
      traces.filter((trace) => isLive(trace) && (isNews.has(trace) || pacing.isPutOff(trace.id))),
    );
    const [live, imported] = [traces.filter(isLive), traces.filter(isImported)];
    const ids = traces.map((trace) => trace.id);
    if (live.length > 0) {
      const instances = await instancesBehind(this.#store, live);
      const { activities, derived } = await this.#derive(live, { names, instances }, watch);
      await this.#store.saveDerived(derived);
      await closeFullConversations(this.#store, derived, this.#warn);
      for (const { observations } of live) this.#load.add(observations.length);
      if (this.isBusy) this.#unheard = this.#unheard.concat(activities);
      await pacing.derived(ids, activities, this.#nowMs);
    }
    if (imported.length > 0) {
      state.history ??= await History.open(this.#store, watch.bench, this.#settings.stallAfterMs);
      await state.history.update(imported, this.#imports > 0);
    }
    return ids;
  }

  async #withRelated(changed: MarkedTrace[], pacing: Pacing): Promise<MarkedTrace[]> {
    const found = new Map<string, MarkedTrace>();
    for (let fresh = changed; fresh.length > 0; ) {
      for (const trace of fresh) found.set(trace.id, trace);
      const ids = fresh.map((trace) => trace.id);
      const keys = new Set<string>();
      for (const trace of fresh)
        for (const key of isImported(trace) ? importedJoinKeys(trace) : joinKeys(trace)) keys.add(key);
      const related = unique([...(await this.#store.findRelatedTraces(ids, [...keys])), ...pacing.waitingWith(ids)]);
      fresh = await this.#traces.load(related.filter((id) => !found.has(id) && !this.#quarantine.has(id)));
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

  async #derive(
    traces: Trace[],
    knowledge: Knowledge,
    watch: Watch,
  ): Promise<{ activities: Activity[]; derived: Derived[] }> {
    const { activities, aliasesUsed } = assemble(traces, knowledge);
    await giveWay();
    const awaited = watch.take(activities, knowledge.instances);
    await giveWay();
    const derived = activities.map((activity) =>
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
    await giveWay();
    return { activities, derived };
  }
}
