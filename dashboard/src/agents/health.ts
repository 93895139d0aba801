import type { Agent, Health } from '../api/types';

const URGENCY: Record<Health, number> = { down: 0, failing: 1, degraded: 2, healthy: 3, unknown: 4 };

export function needsAttention(agent: Agent): boolean {
  return URGENCY[agent.health] < URGENCY.healthy;
}

export function byUrgency(agents: Agent[]): Agent[] {
  return agents.toSorted((a, b) => URGENCY[a.health] - URGENCY[b.health] || a.name.localeCompare(b.name));
}
