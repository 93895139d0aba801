import { randomBytes, randomUUID } from 'node:crypto';

/** Of every twenty conversations: how each begins, and the state that it must reach. */
const MIX = [
  ...Array.from({ length: 16 }, () => ['quick', 'COMPLETED']),
  ...[
    ['slow', 'COMPLETED'],
    ['slow', 'COMPLETED'],
    ['fail', 'FAILED'],
    // Nobody answers, so these are abandoned.
    ['ask', 'INPUT_REQUIRED'],
  ],
] as [kind: string, state: string][];

const WORDS = 60;

/** Rejects unless the conversation goes as planned. Its words are new, so that the search index has to forget as well. */
export async function converse(frontUrl: string, index: number): Promise<void> {
  const [kind, state] = MIX[index % MIX.length] as (typeof MIX)[number];
  const text = [kind, ...Array.from({ length: WORDS }, () => randomBytes(4).toString('hex'))].join(' ');
  const response = await fetch(`${frontUrl}/rpc`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', 'a2a-version': '1.0' },
    body: JSON.stringify({
      ...{ jsonrpc: '2.0', id: index, method: index % 3 === 0 ? 'SendStreamingMessage' : 'SendMessage' },
      params: { message: { messageId: randomUUID(), role: 'ROLE_USER', parts: [{ text }] } },
    }),
  });
  const reply = await response.text();
  if (!reply.includes(`TASK_STATE_${state}`)) throw new Error(`A ${kind} conversation ended in ${reply.slice(-300)}`);
}
