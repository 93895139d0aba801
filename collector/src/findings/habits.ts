/** What each agent usually does, by which its silence is judged. */

import { isSend, isSettled } from '#sdk/wire/model';
import type { Call } from '../model/calls.js';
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
    let longestPauseMs: ((turn: Turn) => number) | undefined;
    for (const { agent, turns } of activity.tasks) {
      for (const turn of turns.filter(({ call }) => isSend(call.method))) {
        if (turn.news.some((news) => news.kind === 'state' && news.state === 'working')) {
          this.#memory.set(PUBLISHES_WORKING, agent, true);
        }
        if (!isSettled(turn.state)) continue;
        const tookMs = settledMs(turn.call, turn) - turn.call.startMs;
        if (tookMs >= BRIEF_MS) longestPauseMs ??= pauseFinder(activity);
        const pauses = this.#pauses.get(agent) ?? new Map<string, number>();
        this.#pauses.set(
          agent,
          pauses.set(turn.call.id, Math.round(tookMs < BRIEF_MS ? tookMs : (longestPauseMs?.(turn) ?? 0))),
        );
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

/** The longest time in a turn without progress, work or a wait on another agent. */
function pauseFinder(activity: Activity): (turn: Turn) => number {
  const { calls, tasks, clock } = activity;
  const work = findWork(activity, []);
  const sends = groupBy(calls, (call) => (isSend(call.method) && call.parent) || undefined);
  const turns = new Map<Call, Turn>(tasks.flatMap((task) => task.turns.map((turn) => [turn.call, turn])));
  return (turn) => {
    const { call } = turn;
    const moments = [...progressTimes([call, ...turn.followUps], clock), settledMs(call, turn)];
    const busy = [
      ...moments.map((atMs) => [atMs, atMs] as const),
      ...(work.get(call) ?? []).map((span) => [clock(span, span.startMs), clock(span, lastActivityMs(span))] as const),
      ...(sends.get(call) ?? []).map((send) => [send.startMs, settledMs(send, turns.get(send))] as const),
    ];
    let [busyUntilMs, longestMs] = [call.startMs, 0];
    for (const [fromMs, toMs] of busy.sort((a, b) => a[0] - b[0])) {
      longestMs = Math.max(longestMs, fromMs - busyUntilMs);
      busyUntilMs = Math.max(busyUntilMs, toMs);
    }
    return longestMs;
  };
}
