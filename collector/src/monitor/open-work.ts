import { type Instances, isAlive, isLost } from '../model/instances.js';
import type { Observation, Trace } from '../model/observations.js';
import type { MonitorStore } from '../store/store.js';
import type { Roll } from './roster.js';

/** All that `isLost` needs, so that no bodies are held. */
type OpenSpan = Pick<Observation, 'traceId' | 'spanId' | 'instanceId' | 'endMs' | 'arrivedMs'>;

interface Holder {
  spans: Set<OpenSpan>;
  /** Its spans can be lost only by a new heartbeat or by its end, so they are checked once for each. */
  checkedMs: number | undefined;
}

/** Has a trace derived again when its open spans are lost with their instance, or come back with it. */
export class OpenWork {
  readonly #store: MonitorStore;
  readonly #byTrace = new Map<string, OpenSpan[]>();
  readonly #byInstance = new Map<string, Holder>();

  constructor(store: MonitorStore) {
    this.#store = store;
  }

  /** Returns whether the trace is still open, and the aliases under which it asks to be derived again. */
  track(trace: Trace, instances: Instances): { unfinished: boolean; aliases: string[] } {
    this.forget([trace.id]);
    const open: OpenSpan[] = [];
    const aliases: string[] = [];
    for (const observation of trace.observations) {
      const { traceId, spanId, instanceId, endMs, arrivedMs } = observation;
      if (endMs !== null) continue;
      if (isLost(observation, instances)) aliases.push(revivalAlias(instanceId));
      else open.push({ traceId, spanId, instanceId, endMs, arrivedMs });
    }
    for (const span of open) {
      const holder = this.#byInstance.get(span.instanceId) ?? { spans: new Set(), checkedMs: undefined };
      this.#byInstance.set(span.instanceId, holder);
      holder.spans.add(span);
    }
    if (open.length > 0) this.#byTrace.set(trace.id, open);
    return { unfinished: open.length > 0, aliases };
  }

  forget(traceIds: string[]): void {
    for (const id of traceIds) {
      for (const span of this.#byTrace.get(id) ?? []) {
        const spans = this.#byInstance.get(span.instanceId)?.spans;
        if (spans?.delete(span) && spans.size === 0) this.#byInstance.delete(span.instanceId);
      }
      this.#byTrace.delete(id);
    }
  }

  async follow({ instances, arrived }: Roll): Promise<void> {
    if (arrived.length > 0)
      await this.#store.requeue({ usingAliases: arrived.map(({ instanceId }) => revivalAlias(instanceId)) });
    const lost = new Set<string>();
    const checked = new Map<Holder, number>();
    for (const [id, holder] of this.#byInstance) {
      const instance = instances.get(id);
      if (!instance || (isAlive(instance) && instance.heardMs === holder.checkedMs)) continue;
      for (const span of holder.spans) if (isLost(span, instances)) lost.add(span.traceId);
      checked.set(holder, instance.heardMs);
    }
    if (lost.size > 0) await this.#store.requeue({ traceIds: [...lost] });
    for (const [holder, heardMs] of checked) holder.checkedMs = heardMs;
    // Once is enough, and a trace that is set aside would never be tracked again.
    this.forget([...lost]);
  }
}

/** A silent instance may only have been cut off, and its lost spans open again when it is heard. */
function revivalAlias(instanceId: string): string {
  return `revival:${instanceId}`;
}
