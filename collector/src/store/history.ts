/** What is known of imported traces. It is kept apart, so that history and live traffic never explain each other. */

import { Attr, EventName } from '#sdk/wire/telemetry';
import type { AgentCard } from '../api/schemas/sharing.js';
import { type Fact, Memory, type Shelf } from '../findings/memory.js';
import type { Knowledge } from '../model/calls.js';
import { groupBy } from '../model/collections.js';
import { type Heartbeat, hear, type Instances, readHeartbeat } from '../model/instances.js';
import { type Claim, Names } from '../model/names.js';
import type { Observation, Trace } from '../model/observations.js';
import { readShelf } from './knowledge.js';
import type { Snapshot, Store } from './store.js';

/** Before the name of each shelf, join key, alias and signature that belongs to history. */
export const IMPORTED = 'imported/';

/** By `claimKey`. */
export const IMPORTED_CLAIMS: Shelf<Claim> = { name: `${IMPORTED}claims` };
/** The instances whose last heartbeat was imported. */
export const IMPORTED_ENDINGS: Shelf<true> = { name: `${IMPORTED}endings` };
/** By snapshot. */
export const IMPORTED_CARDS: Shelf<AgentCard[]> = { name: `${IMPORTED}exported-cards` };

export const endingAlias = (instanceId: string): string => `${IMPORTED}ending:${instanceId}`;

export async function readImportedClaims(store: Store): Promise<Claim[]> {
  return [...(await readShelf(store, IMPORTED_CLAIMS)).values()];
}

/** What the rules have learnt from history, under the shelves' own names. */
export function memoryOfHistory(facts: Fact[]): Memory {
  const own = facts.filter(({ shelf }) => shelf.startsWith(IMPORTED));
  return new Memory(own.map((fact) => ({ ...fact, shelf: fact.shelf.slice(IMPORTED.length) })));
}

export function knowledgeInSnapshot({ claims, lostIds }: Snapshot, traces: Trace[]): Knowledge {
  const lost = new Set(lostIds);
  return { names: new Names(claims), instances: standIns(traces, ({ id }) => lost.has(id)) };
}

export async function importedInstancesBehind(store: Store, traces: Trace[]): Promise<Instances> {
  if (unendedIn(traces).length === 0) return new Map();
  const endings = await readShelf(store, IMPORTED_ENDINGS);
  return standIns(traces, ({ instanceId }) => endings.has(instanceId));
}

export function unendedIn(traces: Trace[]): Observation[] {
  return traces.flatMap(({ observations }) => observations.filter(({ endMs }) => endMs === null));
}

/** Instances that for ever say which of their spans are still open. */
function standIns(traces: Trace[], isLost: (span: Observation) => boolean): Instances {
  const byInstance = [...groupBy(unendedIn(traces), ({ instanceId }) => instanceId)];
  return new Map(
    byInstance.map(([instanceId, spans]) => {
      const heartbeat = readHeartbeat({
        origin: { resource: { [Attr.instanceId]: instanceId }, scope: { name: '', version: '', attributes: {} } },
        ...{ traceId: null, spanId: null, timeNano: '0', severity: '', eventName: EventName.heartbeat, body: null },
        attributes: { [Attr.open]: spans.flatMap((span) => (isLost(span) ? [] : span.spanId)) },
      });
      return [instanceId, hear(undefined, heartbeat as Heartbeat, Number.MAX_SAFE_INTEGER)];
    }),
  );
}
