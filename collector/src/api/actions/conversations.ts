import { unquote } from '../../retention/unquote.js';
import type * as Api from '../schemas/retention.js';
import type { Desk, Outcome } from './desk.js';

const UNKNOWN = { refused: 'No conversation has this trace id', statusCode: 404 } as const;

export async function setPinned({ store }: Desk, traceId: string, pinned: boolean): Promise<Outcome<Api.Keeping>> {
  const conversation = await store.getConversationTraces(traceId.toLowerCase());
  if (!conversation) return UNKNOWN;
  await store.setPinned(conversation.traceIds, pinned);
  return { result: { id: conversation.id, pinned, removed: null } };
}

/** It also takes one that is gone: findings still quote one that expired, and a crash may have cut a deletion short. */
export async function deleteConversation(desk: Desk, traceId: string): Promise<Outcome<Api.Deletion>> {
  const { store, monitor, alerting, retention } = desk;
  const remove = async () => {
    const id = traceId.toLowerCase();
    const conversation = (await store.getConversationTraces(id)) ?? (await store.getRemoval(id));
    if (!conversation) return null;
    await store.removeTraces(conversation.traceIds, 'deleted', Date.now());
    monitor.forget(conversation.traceIds);
    await unquote(store, conversation.traceIds);
    monitor.startAfresh();
    return conversation;
  };
  // Alerting and the monitor would write back the words that they hold in memory.
  const deleted = await alerting.whileStopped(() => monitor.whileStopped(remove));
  if (!deleted) return UNKNOWN;
  const { id, traceIds } = deleted;
  return { result: { id, traceIds, erased: await retention.erase() }, traceIds };
}
