import { unique } from '../model/collections.js';
import type { Instances } from '../model/instances.js';
import type { Trace } from '../model/observations.js';
import type { MonitorStore } from './store.js';

/** The instances on which it depends whether the traces' unfinished spans are open or lost. */
export async function instancesBehind(store: MonitorStore, traces: Trace[]): Promise<Instances> {
  const unended = traces.flatMap((trace) => trace.observations.filter((observation) => observation.endMs === null));
  const instances = await store.getInstances({ ids: unique(unended.map((observation) => observation.instanceId)) });
  return new Map(instances.map((instance) => [instance.instanceId, instance]));
}
