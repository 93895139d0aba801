import type { Agent, Pair, Stats } from './types';
import { NO_USAGE } from './usage.test-support';

const stats: Stats = {
  calls: 1,
  messages: 2,
  errors: 0,
  errorsByType: {},
  taskOutcomes: {},
  p50Ms: null,
  p95Ms: null,
  p99Ms: null,
};

export const agent = (name: string, changes: Partial<Agent> = {}): Agent => ({
  name,
  health: 'healthy',
  healthReason: '',
  lastSeenAt: '',
  doing: { state: 'idle', running: 0, queued: 0, waitingOn: [] },
  instances: [],
  openFindings: 0,
  deadlocks: 0,
  served: stats,
  made: stats,
  usage: NO_USAGE,
  usageByModel: [],
  ...changes,
});

export const pair = (caller: string | null, callee: string): Pair => ({
  caller,
  callee,
  lastSeenAt: '',
  stats,
  usage: NO_USAGE,
});
