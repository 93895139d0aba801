import { isSend } from '#sdk/wire/model';
import type { Call, Root } from './calls.js';
import { addTo, byStart, flatMap, groupBy, keyOf, largest, smallest } from './collections.js';
import type { Observation } from './observations.js';
import { firstSide, serverSpans } from './pairing.js';

/** Turns a time that an observation's emitter wrote into the conversation's time. */
export type Clock = (observation: Observation, ms: number) => number;

/** The range within which one instance's offset lies, relative to another's. */
interface Bound {
  instanceId: string;
  lowMs: number;
  highMs: number;
}

/**
 * Shifts each instance's clock as little as makes every server side lie within its client side, then moves the calls
 * and roots to the shared time and sorts them. Clocks that already agree are left alone.
 */
export function correctClocks(calls: Call[], roots: Root[]): Clock {
  const bounds = boundsBetweenInstances(calls);
  const offsets = new Map<string, number>();
  const outermost = [...roots.map((root) => root.observation), ...calls.filter((call) => !call.parent).map(firstSide)];
  for (const { instanceId } of [...outermost.sort(byStart), ...calls.map(firstSide)]) {
    if (offsets.has(instanceId)) continue;
    offsets.set(instanceId, 0);
    const reached = [instanceId];
    for (const from of reached) {
      const baseMs = offsets.get(from) ?? 0;
      for (const { instanceId: to, lowMs, highMs } of bounds.get(from) ?? []) {
        if (offsets.has(to)) continue;
        offsets.set(to, chooseOffset(baseMs + lowMs, baseMs + highMs));
        reached.push(to);
      }
    }
  }
  const isShifted = [...offsets.values()].some((offsetMs) => offsetMs !== 0);
  const clock: Clock = isShifted ? (observation, ms) => ms + (offsets.get(observation.instanceId) ?? 0) : unshifted;

  for (const root of roots) moveTo(root, clock(root.observation, root.startMs));
  for (const call of calls) moveTo(call, clock(firstSide(call), call.startMs));
  enforceCausality(calls);
  roots.sort(byStart);
  calls.sort(byStart);
  return clock;
}

const unshifted: Clock = (_, ms) => ms;

interface Pair {
  client: Observation;
  server: Observation;
  error: Call['error'];
}

function pairsOf(call: Call): Pair[] {
  const pairs: Pair[] = [];
  let { client } = call;
  for (const server of serverSpans(call)) {
    if (client) pairs.push({ client, server, error: call.error });
    client = server;
  }
  return pairs;
}

function fits({ client, server }: Pair): boolean {
  return (
    client.startMs <= server.startMs && (client.endMs === null || (server.endMs ?? server.startMs) <= client.endMs)
  );
}

function boundsBetweenInstances(calls: Call[]): Map<string, Bound[]> {
  const paired = flatMap(calls, pairsOf);
  const bounds = new Map<string, Bound[]>();
  // As is usual: every server side lies within its client side, so nothing has to move.
  if (paired.every(fits)) return bounds;
  for (const group of groupBy(paired, ({ client, server }) => keyOf(client.instanceId, server.instanceId)).values()) {
    const lowMs = largest(group.map(({ client, server }) => client.startMs - server.startMs));
    const highMs = smallest(
      group.map(({ client, server, error }) => {
        // A server may go on after its caller has hung up, but it cannot start after a reply.
        if (client.endMs === null || error?.layer === 'connection') return Number.POSITIVE_INFINITY;
        return Math.max(client.endMs - (server.endMs ?? server.startMs), client.startMs - server.startMs);
      }),
    );
    const [{ client, server }] = group as [Pair];
    addTo(bounds, client.instanceId, { instanceId: server.instanceId, lowMs, highMs });
    addTo(bounds, server.instanceId, { instanceId: client.instanceId, lowMs: -highMs, highMs: -lowMs });
  }
  return bounds;
}

function chooseOffset(lowMs: number, highMs: number): number {
  if (lowMs <= 0 && highMs >= 0) return 0;
  if (Number.isFinite(lowMs) && Number.isFinite(highMs)) return (lowMs + highMs) / 2;
  return Number.isFinite(lowMs) ? lowMs : highMs;
}

/** Keeps a time just after its cause, so that sorting cannot swap the two. */
export const TICK_MS = 0.001;

/** One offset an instance cannot mend every case: a clock may step, and a lone side has nothing to be compared with. */
function enforceCausality(calls: Call[]): void {
  const creations = groupBy(calls, (call) =>
    isSend(call.method) && call.taskId && !call.requestTaskId ? call.taskId : undefined,
  );
  const causeOf = (call: Call): Call | Root | null | undefined =>
    call.parent ?? creations.get(call.requestTaskId ?? '')?.[0];
  const effects = groupBy(calls, (call) => causeOf(call) ?? undefined);
  const settled = new Set([...effects.keys()].filter((cause) => !('method' in cause && causeOf(cause))));
  for (const cause of settled) {
    for (const call of effects.get(cause) ?? []) {
      if (call.startMs <= cause.startMs) moveTo(call, cause.startMs + TICK_MS);
      settled.add(call);
    }
  }
}

function moveTo(exchange: Call | Root, startMs: number): void {
  if (exchange.endMs !== null) exchange.endMs += startMs - exchange.startMs;
  exchange.startMs = startMs;
}
