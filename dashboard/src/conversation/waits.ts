import { isCardFetch } from '../api/protocol';
import type { Call } from '../api/types';

/** One call for each thing that a caller waits on, longest first: a send and the polls of its task are one wait. */
export function waitsOf(calls: Call[]): Call[] {
  const waits = new Map<string, Call>();
  for (const call of calls.toSorted((a, b) => a.startedAt.localeCompare(b.startedAt))) {
    const key = JSON.stringify([call.caller, call.callee, call.taskId ?? call.id]);
    if (call.waiting && !call.lost && !isCardFetch(call.method) && !waits.has(key)) waits.set(key, call);
  }
  return [...waits.values()];
}
