/** Rules of type `finding`: one reading for each agent and kind. */

import type { Kind } from '../findings/finding.js';
import { groupBy, keyOf, smallest, unique } from '../model/collections.js';
import { fits } from '../model/patterns.js';
import type { Fault } from '../store/store.js';
import { callersIn, callsTo, labelsOf, type Occasion, type Reading } from './reading.js';
import type { Rule } from './rules.js';

/** The first page of a death goes out before most callers have noticed, so it lists those who called this lately. */
const RECENT_CALLER_MS = 15 * 60_000;

const TITLES: Partial<Record<Kind, string>> = {
  'agent-down': 'is down',
  deadlock: 'is in a deadlock',
  'task-stuck': 'has a stuck task',
  'delegation-loop': 'is in a delegation loop',
};

export async function readFindings(rule: Rule, occasion: Occasion): Promise<Reading[]> {
  const { store, nowMs, beforeMs } = occasion;
  const found = await store.findFaults({
    kinds: rule.kinds,
    activeSinceMs: nowMs - rule.windowMs,
    openSinceMs: beforeMs,
    toMs: nowMs,
  });
  const faults = found.filter((fault) => concerns(rule, fault, occasion));
  const pairs = faults.some(({ latest }) => latest.kind === 'agent-down') ? await store.getPairs() : [];

  return [...groupBy(faults, ({ latest }) => keyOf(latest.agent, latest.kind)).values()].map((group): Reading => {
    const { latest } = group.reduce((a, b) => (b.lastMs > a.lastMs ? b : a));
    const { id, agent, kind, summary, fix, evidence, death } = latest;
    const calls = group.reduce((sum, fault) => sum + callsTo(fault.latest.evidence[0]?.callee, [fault]), 0);
    const recent = death
      ? pairs.filter(({ callee, lastMs }) => callee === agent && lastMs > death.heardMs - RECENT_CALLER_MS)
      : [];
    const labels = labelsOf(rule, { agent, kind });
    return {
      labels,
      // Once it fires, one failed call a window keeps it firing.
      holds: calls >= rule.minCalls || occasion.isFiring(labels),
      annotations: {
        title: `${agent ?? 'An unobserved caller'}${TITLES[kind] ? ` ${TITLES[kind]}` : `: ${kind}`}`,
        ...{ summary, fix, findingId: id, conversationId: evidence[0]?.conversationId ?? null },
        affected: unique([
          ...callersIn(group, agent),
          ...recent.map(({ caller }) => (caller === agent ? null : caller)),
        ]).sort(),
      },
      sinceMs: death?.heardMs ?? smallest(group.map(({ firstMs }) => firstMs)),
      holdsAfter: (sinceMs) => group.some(({ lastMs }) => lastMs > sinceMs),
      faults: group,
    };
  });
}

function concerns(rule: Rule, { latest, hops, lastMs }: Fault, { isForgotten }: Occasion): boolean {
  const { agent, confidence, ring, evidence } = latest;
  if ((confidence === 'suspected' && !rule.includesSuspected) || (agent !== null && isForgotten(agent, lastMs)))
    return false;
  const { caller: callerPattern } = rule;
  if (callerPattern !== undefined) {
    return hops.some(({ caller, callee }) => fits(caller ?? '', callerPattern) && fits(callee ?? '', rule.agent));
  }
  const involved = [agent ?? evidence[0]?.callee, ...(ring ?? []).map((member) => member.agent)];
  return involved.some((name) => fits(name ?? '', rule.agent));
}
