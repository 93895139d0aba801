import { diffConversations } from '../../diff/align.js';
import type { Store } from '../../store/store.js';
import type { Diff } from '../schemas/diff.js';
import { getConversation } from './conversations.js';

export async function getDiff(store: Store, traceIdA: string, traceIdB: string): Promise<Diff | null> {
  const a = await getConversation(store, traceIdA);
  const b = a && (await getConversation(store, traceIdB));
  return a && b && diffConversations(a, b);
}
