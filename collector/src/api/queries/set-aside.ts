import { readShelf } from '../../store/knowledge.js';
import { SET_ASIDE } from '../../store/set-aside.js';
import type { Store } from '../../store/store.js';
import type { Status } from '../schemas/status.js';

/** Newest first, without those that have been removed since. */
export async function findSetAside(store: Store): Promise<Status['setAside']> {
  const found: Status['setAside'] = [];
  for (const [traceId, { reason, atMs }] of await readShelf(store, SET_ASIDE)) {
    const { spans } = await store.measureTraces([traceId]);
    if (spans > 0) found.push({ traceId, reason, at: new Date(atMs).toISOString() });
  }
  return found.sort((a, b) => b.at.localeCompare(a.at));
}
