import { type Instances, isLost } from '../model/instances.js';
import type { Observation, Trace } from '../model/observations.js';
import type { MonitorStore } from '../store/store.js';
import type { Roll } from './roster.js';

/** Has a trace derived again when its open spans are lost with their instance, or come back with it. */
export class OpenWork {
  readonly #store: MonitorStore;
  readonly #openByTrace = new Map<string, Observation[]>();

  constructor(store: MonitorStore) {
    this.#store = store;
  }

  /** Returns whether the trace is still open, and the aliases under which it asks to be derived again. */
  track(trace: Trace, instances: Instances): { unfinished: boolean; aliases: string[] } {
    const unended = trace.observations.filter((observation) => observation.endMs === null);
    const open = unended.filter((observation) => !isLost(observation, instances));
    if (open.length > 0) this.#openByTrace.set(trace.id, open);
    else this.#openByTrace.delete(trace.id);
    const lost = unended.filter((observation) => isLost(observation, instances));
    return { unfinished: open.length > 0, aliases: lost.map(({ instanceId }) => revivalAlias(instanceId)) };
  }

  forget(traceIds: string[]): void {
    for (const id of traceIds) this.#openByTrace.delete(id);
  }

  async follow({ instances, arrived }: Roll): Promise<void> {
    if (arrived.length > 0)
      await this.#store.requeue({ usingAliases: arrived.map(({ instanceId }) => revivalAlias(instanceId)) });
    const traceIds = [...this.#openByTrace]
      .filter(([, open]) => open.some((observation) => isLost(observation, instances)))
      .map(([traceId]) => traceId);
    if (traceIds.length > 0) await this.#store.requeue({ traceIds });
    // Once is enough, and a trace that is set aside would never be tracked again.
    for (const id of traceIds) this.#openByTrace.delete(id);
  }
}

/** A silent instance may only have been cut off, and its lost spans open again when it is heard. */
function revivalAlias(instanceId: string): string {
  return `revival:${instanceId}`;
}
