/** What each agent usually does, by which its silence is judged. */

import { isSend, isSettled } from '#sdk/wire/model';
import type { Call, Root } from '../model/calls.js';
import type { Clock } from '../model/clocks.js';
import { groupBy } from '../model/collections.js';
import type { Activity } from '../model/conversation.js';
import { findSources } from '../model/coverage.js';
import { lastActivityMs } from '../model/observations.js';
import { progressTimes } from '../model/progress.js';
import type { Turn } from '../model/tasks.js';
import { settledMs } from '../model/unfinished.js';
import { findWork } from '../model/waits.js';
import { makeRoom } from './cards/bounds.js';
import { type Memory, type Shelf, SOURCES } from './memory.js';

const PUBLISHES_WORKING: Shelf<true> = { name: 'publishes-working' };
const LONGEST_PAUSES: Shelf<[callId: string, pauseMs: number][]> = { name: 'longest-pauses' };

const ENOUGH_TASKS = 50;
const KEPT_TASKS = 200;
/** A pause is unusual when it is this many times as long as the 95th percentile. */
const MARGIN = 3;
/** A turn that is shorter than this is not worth searching for its longest pause. */
const BRIEF_MS = 1000;

export class Habits {
  readonly #memory: Memory;
  readonly #pauses = new Map<string, Map<string, number>>();

  constructor(memory: Memory) {
    this.#memory = memory;
    for (const [agent, pauses] of memory.all(LONGEST_PAUSES)) this.#pauses.set(agent, new Map(pauses));
  }

  learn(activity: Activity): void {
    this.#learnSources(activity);
    let finder: PauseFinder | undefined;
    for (const { agent, turns } of activity.tasks) {
      for (const turn of turns.filter(({ call }) => isSend(call.method))) {
        if (turn.news.some((news) => news.kind === 'state' && news.state === 'working')) {
          this.#memory.set(PUBLISHES_WORKING, agent, true);
        }
        if (!isSettled(turn.state)) continue;
        let pauseMs = settledMs(turn.call, turn) - turn.call.startMs;
        if (pauseMs >= BRIEF_MS) {
          finder ??= new PauseFinder(activity);
          pauseMs = finder.longestMs(turn);
        }
        const pauses = this.#pauses.get(agent) ?? new Map<string, number>();
        this.#pauses.set(agent, pauses.set(turn.call.id, Math.round(pauseMs)));
        if (pauses.size > KEPT_TASKS) pauses.delete(pauses.keys().next().value as string);
      }
    }
  }

  #learnSources({ calls, overview }: Activity): void {
    const sinceMs = overview?.startMs ?? 0;
    for (const [agent, source] of findSources(calls)) {
      const known = this.#memory.get(SOURCES, agent);
      if (known ? known.source === source || known.sinceMs > sinceMs : source === 'sdk') continue;
      makeRoom(this.#memory, SOURCES, agent, (other) => other.sinceMs);
      this.#memory.set(SOURCES, agent, { source, sinceMs });
    }
  }

  publishesWorking = (agent: string): boolean => this.#memory.get(PUBLISHES_WORKING, agent) === true;

  /** The silence that is still usual for an agent. Zero until it has settled enough tasks to tell. */
  usualPauseMs(agent: string): number {
    const pauses = [...(this.#pauses.get(agent)?.values() ?? [])].sort((a, b) => a - b);
    return pauses.length < ENOUGH_TASKS ? 0 : MARGIN * (pauses[Math.ceil(pauses.length * 0.95) - 1] as number);
  }

  /** Pauses change with every task, so they go to the stored memory only when this is called. */
  remember(): void {
    for (const [agent, pauses] of this.#pauses) this.#memory.set(LONGEST_PAUSES, agent, [...pauses]);
  }
}

class PauseFinder {
  readonly #clock: Clock;
  readonly #work: ReturnType<typeof findWork>;
  readonly #sends: Map<Call | Root, Call[]>;
  readonly #turns = new Map<Call, Turn>();

  constructor(activity: Activity) {
    this.#clock = activity.clock;
    this.#work = findWork(activity, []);
    this.#sends = groupBy(activity.calls, (call) => (isSend(call.method) && call.parent) || undefined);
    for (const task of activity.tasks) for (const turn of task.turns) this.#turns.set(turn.call, turn);
  }

  /** The longest time in a turn without progress, work or a wait on another agent. */
  longestMs(turn: Turn): number {
    const { call } = turn;
    const clock = this.#clock;
    const endMs = settledMs(call, turn);
    const busy = [{ fromMs: endMs, toMs: endMs }];
    for (const atMs of progressTimes([call, ...turn.followUps], clock)) busy.push({ fromMs: atMs, toMs: atMs });
    for (const span of this.#work.get(call) ?? [])
      busy.push({ fromMs: clock(span, span.startMs), toMs: clock(span, lastActivityMs(span)) });
    for (const send of this.#sends.get(call) ?? [])
      busy.push({ fromMs: send.startMs, toMs: settledMs(send, this.#turns.get(send)) });
    let busyUntilMs = call.startMs;
    let longestMs = 0;
    for (const { fromMs, toMs } of busy.sort((a, b) => a.fromMs - b.fromMs)) {
      longestMs = Math.max(longestMs, fromMs - busyUntilMs);
      busyUntilMs = Math.max(busyUntilMs, toMs);
    }
    return longestMs;
  }
}
