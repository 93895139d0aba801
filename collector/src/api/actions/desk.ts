import type { Alerting } from '../../alerts/schedule.js';
import type { Monitor } from '../../monitor/monitor.js';
import type { Retention } from '../../retention/retention.js';
import type { Store } from '../../store/store.js';

/** What an action works on. */
export interface Desk {
  store: Store;
  monitor: Monitor;
  alerting: Pick<Alerting, 'use' | 'whileStopped'>;
  retention: Pick<Retention, 'erase'>;
}

/** The answer and the traces whose pages have changed, or why nothing was done. */
export type Outcome<Result = unknown> =
  { result: Result; traceIds?: string[] } | { refused: string; statusCode: 400 | 404 | 409 };
