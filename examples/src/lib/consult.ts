import { type Part, TaskState } from '@a2a-js/sdk';
import type { Client } from '@a2a-js/sdk/client';
import { asTask, request, textOf } from './messages.js';

/** A blocking send. Gives the words that the task ended with, and throws them if it did not complete. */
export async function consult(peer: () => Promise<Client>, parts: Part[], timeoutMs = 60_000): Promise<string> {
  const client = await peer();
  const { status } = asTask(await client.sendMessage(request(parts), { signal: AbortSignal.timeout(timeoutMs) }));
  const said = textOf(status?.message?.parts);
  if (status?.state !== TaskState.TASK_STATE_COMPLETED) throw new Error(said || 'The task did not complete.');
  return said;
}
