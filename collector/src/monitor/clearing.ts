import { LRUCache } from 'lru-cache';
import { isSend } from '#sdk/wire/model';
import { arrivalOf } from '../findings/citing.js';
import { hasSucceeded } from '../findings/failures.js';
import type { Finding } from '../findings/finding.js';
import { keyOf } from '../model/collections.js';
import type { Activity } from '../model/conversation.js';
import type { FindingStore } from '../store/store.js';

export type Send = Parameters<FindingStore['clearFindings']>[0];

const KEPT_PAIRS = 10_000;

/** A fault between two agents is over once a later send between them has gone well. */
export class Clearing {
  readonly #store: FindingStore;
  /** The pairs that have no finding left to clear, for which the store need not be asked. */
  readonly #clear = new LRUCache<string, true>({ max: KEPT_PAIRS });
  /** A send that began after this clears every stored finding of its pair. */
  #latestFaultMs: number | undefined;

  constructor(store: FindingStore) {
    this.#store = store;
  }

  /** `saved` are the findings that were stored since the last time. Returns the traces of those that it resolves. */
  async clear(healthy: Send[], saved: Finding[], nowMs: number): Promise<string[]> {
    let latestFaultMs = this.#latestFaultMs ?? nowMs;
    for (const { clearedBy, status } of saved) {
      if (!clearedBy || status !== 'open') continue;
      this.#clear.delete(keyOf(clearedBy.caller, clearedBy.callee));
      latestFaultMs = Math.max(latestFaultMs, clearedBy.afterMs);
    }
    this.#latestFaultMs = latestFaultMs;

    const traceIds: string[] = [];
    for (const [pair, send] of latestByPair(healthy)) {
      if (this.#clear.has(pair)) continue;
      traceIds.push(...(await this.#store.clearFindings(send, nowMs)));
      if (send.sentMs > latestFaultMs) this.#clear.set(pair, true);
    }
    return traceIds;
  }
}

/** The sends that went well, if the conversation is over. */
export function healthySends(activity: Activity): Send[] {
  if (activity.overview?.status === 'active') return [];
  return activity.calls
    .filter((call) => isSend(call.method) && hasSucceeded(activity, call))
    .map((call) => {
      const { caller, callee, startMs, endMs } = call;
      return { caller, callee, sentMs: arrivalOf(call) - ((endMs ?? startMs) - startMs) };
    });
}

function latestByPair(sends: Send[]): Map<string, Send> {
  const latest = new Map<string, Send>();
  for (const send of sends) {
    const pair = keyOf(send.caller, send.callee);
    if (send.sentMs > (latest.get(pair)?.sentMs ?? Number.NEGATIVE_INFINITY)) latest.set(pair, send);
  }
  return latest;
}
