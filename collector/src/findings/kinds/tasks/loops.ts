/** Where a chain of delegation comes back to an agent that is already on it. */

import { isSend } from '#sdk/wire/model';
import { type Call, isCall } from '../../../model/calls.js';
import type { Activity } from '../../../model/conversation.js';
import { perActivity } from '../../failures.js';

/** The `error.type` of a call that the SDK's depth guard refused. */
export const DEPTH_LIMIT = 'DEPTH_LIMIT';

/** A send to an agent that is further up its own chain. */
export interface Return {
  call: Call;
  /** The nearest send above to the same agent. */
  previous: Call;
  /** How often the chain has reached this agent, this time included. */
  visits: number;
}

/** The send that was being served. A push starts afresh: it reports that a delegation is over. */
export function sendAbove({ parent }: Call): Call | undefined {
  return parent && isCall(parent) && isSend(parent.method) ? parent : undefined;
}

/** Oldest first. Each search stops at the first match, so it passes an agent no more often than the ring does. */
export const returnsOf: (activity: Activity) => Map<Call, Return> = perActivity(({ calls }) => {
  const returns = new Map<Call, Return>();
  for (const call of calls) {
    // A message to a task that exists is an answer, and delegates nothing.
    if (!isSend(call.method) || call.requestTaskId !== null) continue;
    let previous = sendAbove(call);
    while (previous && previous.callee !== call.callee) previous = sendAbove(previous);
    if (!previous) continue;
    const earlier = returns.get(previous);
    if (!isGateway(previous, call)) returns.set(call, { call, previous, visits: (earlier?.visits ?? 1) + 1 });
  }
  return returns;
});

/** A gateway that serves its backend's card has the backend's name. */
function isGateway(outer: Call, inner: Call): boolean {
  const isElsewhere = !inner.server || inner.server.instanceId !== outer.server?.instanceId;
  return (
    inner.parent === outer &&
    inner.messageId === outer.messageId &&
    isElsewhere &&
    sendAbove(outer)?.callee !== outer.callee
  );
}
