import { UNJUDGED_ENDINGS } from '../findings/memory.js';
import { type Instance, isAlive, LOST_AFTER_MS } from '../model/instances.js';
import { readShelf } from '../store/knowledge.js';
import type { FindingStore, MonitorStore } from '../store/store.js';

/** Ticks come twice a second, so a gap this long means that the collector was not listening. */
const STALL_MS = 3000;

/** A script that has ended matters only to verdicts that are still to come. */
const KEEP_SCRIPTS_MS = 10 * 60_000;
const KEPT_ENDINGS_PER_AGENT = 100;

export interface Roll {
  instances: Map<string, Instance>;
  /** Those that are alive, and were not at the last roll. */
  arrived: Instance[];
  ended: Instance[];
}

/** Follows the instances, and notices what no record announces: that one has fallen silent. */
export class Roster {
  listeningSinceMs = 0;
  readonly #store: MonitorStore & FindingStore;
  readonly #heldUpMs = new Map<string, number>();
  #instances: Map<string, Instance> | undefined;
  #lastRollMs = Number.NEGATIVE_INFINITY;
  #awakeMs = Number.NEGATIVE_INFINITY;

  constructor(store: MonitorStore & FindingStore) {
    this.#store = store;
  }

  /** Heartbeats may have been refused until now, so silence is counted afresh. */
  wasDeaf(nowMs: number): void {
    this.listeningSinceMs = nowMs;
  }

  /** The collector kept these waiting, so they are alive, and have more to tell than has arrived. */
  heldUp(instanceIds: string[], nowMs: number): void {
    for (const id of instanceIds) if (this.#instances?.has(id)) this.#heldUpMs.set(id, nowMs);
  }

  /** Where other threads store telemetry, a monitor that is slow between two rolls has still been listening. */
  isAwake(nowMs: number): void {
    this.#noticeStall(nowMs);
    this.#awakeMs = nowMs;
  }

  #noticeStall(nowMs: number): void {
    if (nowMs - Math.max(this.#lastRollMs, this.#awakeMs) > STALL_MS) this.wasDeaf(nowMs);
  }

  async call(nowMs: number): Promise<Roll> {
    this.#noticeStall(nowMs);
    const before = this.#instances;
    const heard = await this.#store.getInstances(
      before ? { heardSinceMs: Math.min(this.#lastRollMs, nowMs) - STALL_MS } : 'all',
    );
    const unjudged = before ? undefined : await readShelf(this.#store, UNJUDGED_ENDINGS);
    const roll: Roll = { instances: new Map(before), arrived: [], ended: [] };
    for (let instance of heard) {
      const { instanceId, heardMs } = instance;
      const heldUpMs = this.#heldUpMs.get(instanceId) ?? 0;
      if (isAlive(instance) && nowMs - Math.max(heardMs, heldUpMs, this.listeningSinceMs) > LOST_AFTER_MS) {
        await this.#store.markSilent(instanceId, heardMs);
        [instance = instance] = await this.#store.getInstances({ ids: [instanceId] });
      }
      const known = before?.get(instanceId);
      if (isAlive(instance) && !(known && isAlive(known))) roll.arrived.push(instance);
      const isNews = unjudged ? unjudged.has(instanceId) : !known || isAlive(known);
      if (!isAlive(instance) && isNews) roll.ended.push(instance);
      if (!isAlive(instance)) this.#heldUpMs.delete(instanceId);
      roll.instances.set(instanceId, { ...instance, advancedMs: Math.max(instance.advancedMs, heldUpMs) });
    }
    if (!before || roll.ended.length > 0) forgetOldEndings(roll.instances, nowMs);
    this.#instances = roll.instances;
    this.#lastRollMs = nowMs;
    return roll;
  }
}

function forgetOldEndings(instances: Map<string, Instance>, nowMs: number): void {
  const counts = new Map<string, number>();
  const ended = [...instances.values()].filter((instance) => !isAlive(instance)).sort((a, b) => b.heardMs - a.heardMs);
  for (const { instanceId, served, heardMs } of ended) {
    const count = (counts.get(served.join()) ?? 0) + 1;
    counts.set(served.join(), count);
    const isSurplus = served.length === 0 || count > KEPT_ENDINGS_PER_AGENT;
    if (isSurplus && nowMs - heardMs > KEEP_SCRIPTS_MS) instances.delete(instanceId);
  }
}
