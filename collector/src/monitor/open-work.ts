import { type Instances, isAlive, isLost, LOST_AFTER_MS } from '../model/instances.js';
import type { Observation, Trace } from '../model/observations.js';
import type { MonitorStore } from '../store/store.js';

/** Ticks come every second, so a gap this long means that the collector was not listening. */
const STALL_MS = 3000;

/** Notices what no record announces: an instance that fell silent, and the open spans that are lost with it. */
export class OpenWork {
  readonly #store: MonitorStore;
  readonly #openByTrace = new Map<string, Observation[]>();
  #aliveIds = new Set<string>();
  #listeningSinceMs = 0;
  #lastTickMs = Number.NEGATIVE_INFINITY;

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

  /** Heartbeats may have been refused until now, so silence is counted afresh. */
  wasDeaf(nowMs: number): void {
    this.#listeningSinceMs = nowMs;
  }

  /** Returns whether an instance came or went. */
  async tick(nowMs: number): Promise<boolean> {
    if (nowMs - this.#lastTickMs > STALL_MS) this.wasDeaf(nowMs);
    this.#lastTickMs = nowMs;

    const instances = new Map(
      (await this.#store.getInstances('alive')).map((instance) => [instance.instanceId, instance]),
    );
    for (const { instanceId, heardMs } of instances.values()) {
      if (nowMs - Math.max(heardMs, this.#listeningSinceMs) <= LOST_AFTER_MS) continue;
      await this.#store.markSilent(instanceId, heardMs);
      instances.delete(instanceId);
    }
    const arrived = [...instances.keys()].filter((id) => !this.#aliveIds.has(id));
    const changed = arrived.length > 0 || instances.size !== this.#aliveIds.size;
    if (arrived.length > 0) await this.#store.requeue({ usingAliases: arrived.map(revivalAlias) });
    this.#aliveIds = new Set(instances.keys());

    const owners = new Set([...this.#openByTrace.values()].flat().map((observation) => observation.instanceId));
    const ids = [...owners].filter((id) => !instances.has(id));
    for (const instance of await this.#store.getInstances({ ids })) {
      if (!isAlive(instance)) instances.set(instance.instanceId, instance);
    }
    const traceIds = [...this.#openByTrace]
      .filter(([, open]) => open.some((observation) => isLost(observation, instances)))
      .map(([traceId]) => traceId);
    if (traceIds.length > 0) await this.#store.requeue({ traceIds });
    return changed;
  }
}

/** A silent instance may only have been cut off, and its lost spans open again when it is heard. */
function revivalAlias(instanceId: string): string {
  return `revival:${instanceId}`;
}
