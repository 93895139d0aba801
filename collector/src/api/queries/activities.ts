import { type Activity, assembleOne } from '../../model/conversation.js';
import type { Instances } from '../../model/instances.js';
import { Names } from '../../model/names.js';
import { observeTrace } from '../../model/observations.js';
import { instancesBehind } from '../../store/knowledge.js';
import type { Store } from '../../store/store.js';

export interface Loaded {
  activity: Activity;
  instances: Instances;
  names: Names;
}

/** From the raw records, by the same code as the monitor, so that no second copy of any message is stored. */
export async function loadConversation(store: Store, traceId: string): Promise<Loaded | null> {
  const members = await store.getConversationTraces(traceId.toLowerCase());
  return members && loadTraces(store, members.traceIds);
}

export async function loadTraces(store: Store, traceIds: string[]): Promise<Loaded> {
  const traces = (await store.getTraces(traceIds)).map(observeTrace);
  const names = new Names(await store.getClaims());
  const instances = await instancesBehind(store, traces);
  return { activity: assembleOne(traces, { names, instances }), instances, names };
}
