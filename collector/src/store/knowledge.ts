import type { PriceSpec } from '../api/schemas/prices.js';
import { Memory, type Shelf } from '../findings/memory.js';
import { unique } from '../model/collections.js';
import type { Instances } from '../model/instances.js';
import type { Trace } from '../model/observations.js';
import type { FindingStore, MonitorStore } from './store.js';

/** The instances that emitted the traces. They tell an open span from a lost one, and how to read its clock. */
export async function instancesBehind(store: MonitorStore, traces: Trace[]): Promise<Instances> {
  const ids = unique(traces.flatMap((trace) => trace.observations.map((observation) => observation.instanceId)));
  return new Map((await store.getInstances({ ids })).map((instance) => [instance.instanceId, instance]));
}

export async function readShelf<Value>(
  store: FindingStore,
  shelf: Shelf<Value>,
): Promise<ReadonlyMap<string, Readonly<Value>>> {
  return new Memory(await store.getFacts(shelf.name)).all(shelf);
}

/** The configuration's overrides are stored, so that every thread prices alike. */
export const PRICES: Shelf<PriceSpec[]> = { name: 'prices' };

export async function readPrices(store: Pick<FindingStore, 'getFacts'>): Promise<readonly PriceSpec[]> {
  return new Memory(await store.getFacts(PRICES.name)).get(PRICES, 'overrides') ?? [];
}

export function savePrices(store: FindingStore, prices: PriceSpec[]): Promise<void> {
  const fact = { shelf: PRICES.name, key: 'overrides', value: prices };
  return store.saveJudgements({ findings: [], facts: [fact], judged: [] });
}
