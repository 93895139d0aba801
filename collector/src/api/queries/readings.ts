/** What `/metrics` needs of the store, before its labels are bounded. */

import { unique } from '../../model/collections.js';
import { HEALTH_WINDOW_MS } from '../../model/health.js';
import { readStatus } from '../../monitor/put-off.js';
import type { Store } from '../../store/store.js';
import { allAgents } from './agents.js';
import { toTime } from './parameters.js';
import { readTotals } from './totals.js';

/** Stands for the agent of a finding that blames none. */
export const NOBODY = '';

export type Readings = Awaited<ReturnType<typeof getReadings>>;

export async function getReadings(store: Store) {
  const nowMs = Date.now();
  const totals = await readTotals(store, nowMs);
  const findings = await store.countFindings();
  for (const { agent, kind, confidence, count } of findings) {
    if (confidence === 'confirmed') totals.add(agent ?? NOBODY, 'findings', count, kind);
  }
  const agents = await allAgents(store, { from: toTime(nowMs - HEALTH_WINDOW_MS) });
  const deadlocks = await store.getFindings({ openOf: ['deadlock'] });
  return {
    status: await readStatus(store),
    totals: totals.all(),
    dropped: (await store.getInstances('all')).reduce((sum, { dropped }) => sum + Math.max(0, dropped), 0),
    agents: agents.map(({ name, health, lastSeenAt, doing }) => ({
      name,
      health,
      lastSeenMs: Date.parse(lastSeenAt),
      waits: doing.waitingOn.reduce((sum, { count }) => sum + count, 0),
    })),
    openFindings: findings.filter(({ status, muted }) => status === 'open' && !muted),
    /** The members of each. */
    openDeadlocks: deadlocks
      .filter(({ confidence }) => confidence === 'confirmed')
      .map(({ agent, ring }) => unique([agent, ...(ring ?? []).map((member) => member.agent)])),
  };
}
