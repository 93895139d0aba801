import type { FindingKind } from '../api/types';

export const KIND_TITLES: Record<FindingKind, string> = {
  deadlock: 'Deadlock',
  'agent-down': 'Agent down',
  'task-stuck': 'Task stuck',
  'version-mismatch': 'Version mismatch',
  'card-invalid': 'Card invalid',
  'card-unreachable-url': 'Card URL unreachable',
  'unadvertised-target': 'Unadvertised target',
  'auth-failure': 'Auth failure',
  'rate-limited': 'Rate limited',
  'context-overflow': 'Context overflow',
  'task-not-found': 'Task not found',
  'message-to-finished-task': 'Message to finished task',
  'delegation-loop': 'Delegation loop',
  'dependency-cycle': 'Dependency cycle',
  'stream-buffered': 'Stream buffered',
  'stream-broken': 'Stream broken',
  'abandoned-work': 'Abandoned work',
  'cancel-ignored': 'Cancel ignored',
  'push-undelivered': 'Push undelivered',
  'artifact-corrupt': 'Artifact corrupt',
  'context-lost': 'Context lost',
  'trace-broken': 'Trace broken',
  'retry-storm': 'Retry storm',
  'hidden-failure': 'Hidden failure',
  'agent-unreachable': 'Agent unreachable',
  'task-failed': 'Task failed',
};

export const KIND_OPTIONS = Object.entries(KIND_TITLES)
  .map(([value, label]) => ({ value, label }))
  .sort((a, b) => a.label.localeCompare(b.label));

/** The kind that a URL names, if it is one. */
export const readKind = (text: string | null) => KIND_OPTIONS.find(({ value }) => value === text)?.value ?? '';
