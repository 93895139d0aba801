import { Monitor } from '../monitor/monitor.js';
import type { Store } from '../store/store.js';

/** Its verdicts are dropped, so these make no difference. */
const SETTINGS = { stallAfterMs: 30_000, thresholds: {}, breakDeadlocks: false };

/** A monitor holds all that it has yet to judge, so each does only this much. */
const STEPS_A_MONITOR = 20;

/**
 * Derives what is on the feed and judges nothing, since what was found at the time cannot be found again. Returns the
 * traces, which are left marked as being judged.
 */
export async function deriveFeed(store: Store, warn: (message: string) => void): Promise<string[]> {
  const unjudging: Store = {
    ...store,
    saveJudgements: async () => {},
    requeue: async (traces) => (traces === 'unfinished' ? undefined : store.requeue(traces)),
  };
  const derived = new Set<string>();
  while ((await store.getBacklog()) > 0) {
    const monitor = new Monitor(unjudging, SETTINGS, warn);
    for (let steps = 0; steps < STEPS_A_MONITOR; steps++) {
      const traceIds = await monitor.step();
      if (!traceIds) break;
      for (const id of traceIds) derived.add(id);
    }
  }
  return [...derived];
}
