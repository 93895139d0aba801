/**
 * A conversation is derived whole, so it matters how often. A long one rests in between, for a time that grows with
 * its length. Under load, a trace of which more is on its way waits for that.
 */

import { findExchanges } from '../model/calls.js';
import { largest, smallest, unique } from '../model/collections.js';
import type { Activity } from '../model/conversation.js';
import { joinKeys, tiesOffered, tiesSought } from '../model/joining.js';
import { LIMITS } from '../model/limits.js';
import type { Names } from '../model/names.js';
import type { Trace } from '../model/observations.js';
import { wholenessOf } from '../model/wholeness.js';
import { readShelf } from '../store/knowledge.js';
import type { Store } from '../store/store.js';
import { PUT_OFF } from './put-off.js';

/** Weights are in spans. Below this, a rest would be over by the next tick. */
const LONG_WEIGHT = 100;
const CHUNK_WEIGHT = 0.25;

const REST_MS_PER_WEIGHT = 4;
const LONGEST_REST_MS = 30_000;
/** While a finding waits for all to be read, rests are this much shorter. */
const HURRY = 6;

/** A conversation has paused when it has had no news for this long, and for twice its usual gap. */
const LEAST_PAUSE_MS = 1000;

const LONGEST_GATHERING_MS = 5000;
/** For a trace that is not known to be at work. A deadlock's members are given about as long to report. */
const UNSURE_GATHERING_MS = 2000;

/** How soon a finding that is held back needs all that is put off to be derived. */
export type Need = 'now' | 'soon';

interface Rest {
  traceIds: string[];
  keys: string[];
  weight: number;
  /** How many more calls the conversation may take. */
  room: number;
  untilMs: number;
  newsMs: number;
  gapMs: number;
  /** The traces with news, since `waitingSinceMs`. */
  waiting: Set<string>;
  waitingSinceMs: number;
  /** Of the waiting traces that are new to it. */
  joinedWeight: number;
}

/** A trace that waits for the rest of its spans. */
interface Gathering {
  sinceMs: number;
  /** Since when it has not been known to be at work. */
  unsureSinceMs: number | undefined;
  /** An open trace waits only while it has news, since its silence may be a deadlock's. */
  untilMs: number;
}

/** Keeps what is put off, and says when it is due. After a failure of the store, open a new one. */
export class Pacing {
  readonly #store: Store;
  readonly #rests = new Set<Rest>();
  readonly #byTrace = new Map<string, Rest>();
  readonly #byKey = new Map<string, Rest>();
  readonly #gathering = new Map<string, Gathering>();
  #unsaved: string[] = [];
  #isNeeded = false;
  #hurriedMs = Number.NEGATIVE_INFINITY;

  /** What an earlier one had put off goes back on the feed. */
  static async open(store: Store): Promise<Pacing> {
    const pacing = new Pacing(store);
    const traceIds = [...(await readShelf(store, PUT_OFF)).keys()];
    if (traceIds.length > 0) await store.requeue({ traceIds });
    await pacing.#mark(traceIds, undefined);
    return pacing;
  }

  private constructor(store: Store) {
    this.#store = store;
  }

  /** Since when the oldest news has waited. Undefined when nothing is put off. */
  get sinceMs(): number | undefined {
    const [oldest] = this.#gathering.values();
    const times = unique([oldest?.sinceMs, ...this.#waiting().map((rest) => rest.waitingSinceMs)]);
    return times.length > 0 ? smallest(times) : undefined;
  }

  /** Whether there is news of the trace's conversation that has not been derived. */
  isBehind = (traceId: string): boolean =>
    this.#gathering.has(traceId) || (this.#byTrace.get(traceId)?.waiting.size ?? 0) > 0;

  isPutOff = (traceId: string): boolean =>
    this.#gathering.has(traceId) || this.#byTrace.get(traceId)?.waiting.has(traceId) === true;

  /** Puts off a trace's news, unread, if its conversation is resting. It then returns that conversation's id. */
  putOffUnread(traceId: string, nowMs: number, isBusy: boolean): string | undefined {
    const rest = this.#byTrace.get(traceId);
    // Gathering may save more than a short rest, and for that the trace has to be read.
    if (!rest || (isBusy && restMsOf(rest.weight) < LONGEST_GATHERING_MS)) return undefined;
    this.#wait(rest, traceId, nowMs);
    return rest.traceIds[0];
  }

  /** Returns whether the trace is put off. */
  putOff(trace: Trace, names: Names, nowMs: number, isBusy: boolean): boolean {
    const rest = this.#byTrace.get(trace.id) ?? this.#join(trace, names);
    const mayGather = isBusy && restMsOf(rest?.weight ?? 0) < LONGEST_GATHERING_MS;
    if (mayGather && this.#gather(trace, nowMs)) return true;
    if (rest) this.#wait(rest, trace.id, nowMs);
    return rest !== undefined;
  }

  #wait(rest: Rest, traceId: string, nowMs: number): void {
    if (rest.waiting.size === 0) rest.waitingSinceMs = nowMs;
    if (!rest.waiting.has(traceId)) this.#unsaved.push(traceId);
    rest.waiting.add(traceId);
    this.#gathering.delete(traceId);
    rest.gapMs = Math.max(rest.gapMs, nowMs - rest.newsMs);
    rest.newsMs = nowMs;
  }

  /** The resting conversation that a trace joins. One that only shares an id with it must not wait for it. */
  #join(trace: Trace, names: Names): Rest | undefined {
    if (this.#rests.size === 0 || !joinKeys(trace).some((key) => this.#byKey.has(key))) return undefined;
    const { calls } = findExchanges([trace], { names, instances: new Map() });
    const rest = this.#byKey.get(tiesSought(trace, calls).find((key) => this.#byKey.has(key)) ?? '');
    if (!rest) return undefined;
    rest.traceIds.push(trace.id);
    rest.joinedWeight += weightOf(trace);
    this.#byTrace.set(trace.id, rest);
    return rest;
  }

  /** False for a trace that is whole, or has waited for long enough. */
  #gather(trace: Trace, nowMs: number): boolean {
    const wholeness = wholenessOf(trace);
    const known = this.#gathering.get(trace.id);
    const sinceMs = known?.sinceMs ?? nowMs;
    const unsureSinceMs = wholeness === 'working' ? undefined : (known?.unsureSinceMs ?? nowMs);
    const latestMs = Math.min(sinceMs + LONGEST_GATHERING_MS, (unsureSinceMs ?? Infinity) + UNSURE_GATHERING_MS);
    if (wholeness === 'whole' || nowMs >= latestMs) return false;
    if (!known) this.#unsaved.push(trace.id);
    const untilMs = wholeness === 'open' ? Math.min(latestMs, nowMs + LEAST_PAUSE_MS) : latestMs;
    this.#gathering.set(trace.id, { sinceMs, unsureSinceMs, untilMs });
    return true;
  }

  /** Call before the feed's cursor moves past what was put off. */
  async save(): Promise<void> {
    const traceIds = this.#unsaved.filter(this.isPutOff);
    this.#unsaved = [];
    await this.#mark(traceIds, true);
  }

  /** The traces that are put off in the long conversations of these. */
  waitingWith(traceIds: string[]): string[] {
    return this.#restsOf(traceIds).flatMap((rest) => [...rest.waiting]);
  }

  all(): string[] {
    return [...this.#gathering.keys(), ...this.#waiting().flatMap((rest) => [...rest.waiting])];
  }

  /** The traces that have waited, and those whose conversations have rested, paused or grown by half. */
  due(nowMs: number, isBusy: boolean): string[] {
    const traceIds: string[] = [];
    for (const [id, { sinceMs, untilMs }] of this.#gathering)
      if (!isBusy || nowMs >= untilMs || nowMs < sinceMs) traceIds.push(id);
    for (const rest of this.#rests) {
      const isOver = nowMs >= rest.untilMs || rest.untilMs - nowMs > LONGEST_REST_MS;
      const hasPaused = nowMs - rest.newsMs >= Math.max(LEAST_PAUSE_MS, 2 * rest.gapMs);
      const hasGrown = rest.joinedWeight >= rest.weight / 2 || (rest.room > 0 && rest.waiting.size >= rest.room);
      if (isOver || hasPaused || hasGrown) for (const id of rest.waiting) traceIds.push(id);
      if (isOver && rest.waiting.size === 0) this.#remove(rest);
    }
    return traceIds;
  }

  /** Whether to derive all that is put off. A need is kept in mind until it has been met. */
  mustHurry(need: Need | undefined, nowMs: number): boolean {
    this.#isNeeded = this.sinceMs !== undefined && (this.#isNeeded || need !== undefined);
    const restMs = Math.max(
      restMsOf(largest(this.#waiting().map(({ weight }) => weight))) / HURRY,
      this.#gathering.size > 0 ? UNSURE_GATHERING_MS : 0,
    );
    if (!this.#isNeeded || (need !== 'now' && Math.abs(nowMs - this.#hurriedMs) < restMs)) return false;
    this.#isNeeded = false;
    this.#hurriedMs = nowMs;
    return true;
  }

  /** These traces have been derived, with all that waited with them. The long ones among `activities` begin a rest. */
  async derived(traceIds: string[], activities: Activity[], nowMs: number | undefined): Promise<void> {
    const ended = this.#restsOf(traceIds);
    const rests = nowMs === undefined ? [] : activities.flatMap((activity) => this.#restAfter(activity, nowMs) ?? []);
    for (const rest of ended) this.#remove(rest);
    for (const rest of rests) {
      this.#rests.add(rest);
      for (const id of rest.traceIds) this.#byTrace.set(id, rest);
      for (const key of rest.keys) this.#byKey.set(key, rest);
    }
    const gathered = traceIds.filter((id) => this.#gathering.delete(id));
    await this.#mark([...gathered, ...ended.flatMap((rest) => [...rest.waiting])], undefined);
  }

  #restAfter({ traces, calls }: Activity, nowMs: number): Rest | undefined {
    const weight = traces.reduce((sum, trace) => sum + weightOf(trace), 0);
    if (weight < LONG_WEIGHT) return undefined;
    const traceIds = traces.map((trace) => trace.id);
    const [before] = this.#restsOf(traceIds);
    return {
      traceIds,
      keys: [...traces.flatMap(joinKeys), ...tiesOffered(traces, calls)],
      weight,
      room: LIMITS.conversationCalls - calls.length,
      untilMs: nowMs + restMsOf(weight),
      newsMs: before?.newsMs ?? nowMs,
      // So that one long gap is forgotten in time.
      gapMs: (before?.gapMs ?? 0) * 0.75,
      waiting: new Set(),
      waitingSinceMs: nowMs,
      joinedWeight: 0,
    };
  }

  #restsOf(traceIds: string[]): Rest[] {
    return this.#rests.size === 0 ? [] : [...new Set(traceIds.flatMap((id) => this.#byTrace.get(id) ?? []))];
  }

  #waiting(): Rest[] {
    return [...this.#rests].filter((rest) => rest.waiting.size > 0);
  }

  #remove(rest: Rest): void {
    this.#rests.delete(rest);
    for (const id of rest.traceIds) if (this.#byTrace.get(id) === rest) this.#byTrace.delete(id);
    for (const key of rest.keys) if (this.#byKey.get(key) === rest) this.#byKey.delete(key);
  }

  async #mark(traceIds: string[], value: true | undefined): Promise<void> {
    const facts = traceIds.map((key) => ({ shelf: PUT_OFF.name, key, value }));
    if (facts.length > 0) await this.#store.saveJudgements({ findings: [], facts, judged: [] });
  }
}

function weightOf({ observations }: Trace): number {
  return observations.reduce((sum, { chunks }) => sum + 1 + chunks.length * CHUNK_WEIGHT, 0);
}

function restMsOf(weight: number): number {
  return Math.min(weight * REST_MS_PER_WEIGHT, LONGEST_REST_MS);
}
