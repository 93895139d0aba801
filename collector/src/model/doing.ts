import { groupBy, unique } from './collections.js';
import type { WaitGraph } from './wait-graph.js';

/** What an agent has in hand. An agent with nothing in hand has no entry. */
export interface Doing {
  state: 'working' | 'waiting';
  running: number;
  queued: number;
  /** By callee, with the oldest wait on each. */
  waitingOn: { agent: string; count: number; sinceMs: number; traceId: string }[];
}

export function findDoings({ byId, waits, queued }: WaitGraph): Map<string, Doing> {
  const inHand = groupBy(byId.values(), ({ execution }) => execution.agent);
  const waitsOf = groupBy(waits, ({ wait }) => wait.call.caller ?? undefined);
  return new Map(
    unique([...inHand.keys(), ...waitsOf.keys()]).map((agent) => {
      const all = inHand.get(agent) ?? [];
      const running = all.filter(({ execution }) => !queued.has(execution));
      const own = (waitsOf.get(agent) ?? []).sort((a, b) => a.wait.sinceMs - b.wait.sinceMs);
      const waitingOn = [...groupBy(own, ({ on }) => on.agent)].map(([callee, group]) => {
        const { sinceMs, call } = (group[0] as (typeof own)[number]).wait;
        // Whole seconds, so that a clock's drift is not news.
        return {
          agent: callee,
          count: group.length,
          sinceMs: Math.round(sinceMs / 1000) * 1000,
          traceId: call.traceId,
        };
      });
      const isBusy = running.some(({ execution, out }) => execution.work.length > 0 || !out.some((edge) => edge.wait));
      const state = isBusy || waitingOn.length === 0 ? 'working' : 'waiting';
      return [agent, { state, running: running.length, queued: all.length - running.length, waitingOn }];
    }),
  );
}
