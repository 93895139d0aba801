import { POLICY } from '../../retention/policy.js';
import { readShelf } from '../../store/knowledge.js';
import type { Store } from '../../store/store.js';
import type * as Api from '../schemas/retention.js';
import { toTime } from './parameters.js';

export async function getRetention(store: Store): Promise<Api.Retention> {
  const policy = (await readShelf(store, POLICY)).get('current');
  const { contentMs = null, historyMs = null, abandonedMs = null, maxBytes = null, isOverCap = false } = policy ?? {};
  return {
    retentionMs: contentMs,
    historyRetentionMs: contentMs && historyMs && Math.max(contentMs, historyMs),
    abandonAfterMs: abandonedMs,
    maxBytes,
    bytes: (await store.measureSpace()).diskBytes,
    overCap: isOverCap,
    erasing: await store.isErasing(),
  };
}

export async function getKeeping(store: Store, traceId: string): Promise<Api.Keeping | null> {
  const conversation = await store.getConversationTraces(traceId.toLowerCase());
  if (conversation) return { id: conversation.id, pinned: await store.isPinned(conversation.traceIds), removed: null };
  const removal = await store.getRemoval(traceId.toLowerCase());
  return (
    removal && { id: removal.id, pinned: false, removed: { reason: removal.reason, at: toTime(removal.removedMs) } }
  );
}
