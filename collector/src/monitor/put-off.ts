import type { Shelf } from '../findings/memory.js';
import type { FindingStore, RecordStore } from '../store/store.js';

/** By trace id: those with news that the monitor has taken off the feed, and has yet to derive. */
export const PUT_OFF: Shelf<true> = { name: 'put-off' };

/** The store's status, with each trace that is put off counted as one record of the backlog. */
export async function readStatus(store: RecordStore & FindingStore): ReturnType<RecordStore['getStatus']> {
  // Before and after, so that a trace on its way from the feed, or to its verdict, is seen in one place at least.
  const before = await store.getFacts(PUT_OFF.name);
  const status = await store.getStatus();
  const putOff = before.length || (await store.getFacts(PUT_OFF.name)).length;
  return { ...status, backlog: status.backlog + putOff };
}
