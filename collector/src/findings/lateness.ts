/** Whether telemetry that is still on its way could overturn a verdict. */

import type { Call } from '../model/calls.js';
import { smallest, unique } from '../model/collections.js';
import type { Activity } from '../model/conversation.js';
import { isRelay } from '../model/observations.js';
import { serverSpans } from '../model/pairing.js';
import { knownUntilMs, type Present } from './present.js';

/** An agent that has only just started has sent no heartbeat by which to tell that it is late. */
const NEW_AGENT_ALLOWANCE_MS = 5000;

/** The moment up to which every agent in the activity has reported, callees that have shown nothing included. */
export function activityKnownUntilMs({ traces, calls }: Activity, present: Present): number {
  const emitters = traces.flatMap((trace) => trace.observations.filter(({ role }) => role !== 'other'));
  const unheard = unique(calls.flatMap((call) => (call.server && !isRelay(call.server) ? [] : call.callee))).flatMap(
    present.instancesOf,
  );
  // A caller whose side is still to come could be any instance.
  const anyone = calls.some(awaitsCaller) ? present.instances.values() : [];
  const instanceIds = unique([...emitters, ...unheard, ...anyone].map(({ instanceId }) => instanceId));
  return smallest(instanceIds.map((id) => knownUntilMs(present, id)));
}

/** How long to wait besides, for the other sides of these calls. */
export function missingSideAllowanceMs(calls: Call[]): number {
  const awaitsCallee = ({ server, error }: Call): boolean => !server && error?.layer !== 'connection';
  return calls.some((call) => awaitsCaller(call) || awaitsCallee(call)) ? NEW_AGENT_ALLOWANCE_MS : 0;
}

function awaitsCaller(call: Call): boolean {
  return !call.client && serverSpans(call)[0]?.parentSpanId !== null;
}
