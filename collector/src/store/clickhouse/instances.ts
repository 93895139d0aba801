/** Instances. Collectors read and rewrite one at the same time, so its version is made of what the row says. */

import { type Heartbeat, hear, type Instance, isAlive } from '../../model/instances.js';
import type { MonitorStore } from '../store.js';
import { type Database, parse } from './database.js';
import { isIn, type Sql, sql, whole } from './sql.js';

/** A heartbeat adds this many edits and the monitor one, so that a heartbeat wins over a silence noted meanwhile. */
const HEARTBEAT_EDITS = 16;

export interface Kept {
  instance: Instance;
  edits: number;
  /** It is on the shelf of unjudged endings. Being in the row, that is saved together with the ending. */
  unjudged: boolean;
  gone?: boolean;
}

export function saveInstances(db: Database, kept: Kept[]): Promise<void> {
  return db.insert(
    'instances',
    kept.map(({ instance, edits, unjudged, gone = false }) => {
      // An exit is final. Short of one, the later heartbeat wins.
      const sequence = Math.min(Math.max(whole(instance.sequence), 0), 2 ** 31 - 1);
      const rank = instance.exit ? 2 ** 31 : sequence;
      return {
        ...{ id: instance.instanceId, alive: Number(isAlive(instance)), unjudged: Number(unjudged), edits },
        ...{ heard_ms: whole(instance.heardMs), value: JSON.stringify(instance), gone: Number(gone) },
        version: String((BigInt(rank) << 32n) + BigInt(edits)),
      };
    }),
  );
}

export async function readInstances(db: Database, rows: Sql): Promise<Kept[]> {
  const found = await db.select<{ value: string; edits: number; unjudged: number; gone: number }>(
    sql`SELECT value, edits, unjudged, gone FROM ${rows} ORDER BY id`,
  );
  return found.map(({ value, edits, unjudged, gone }) => {
    return { instance: parse<Instance>(value), edits, unjudged: unjudged === 1, gone: gone === 1 };
  });
}

const byId = (db: Database, ids: string[]): Promise<Kept[]> =>
  ids.length === 0 ? Promise.resolve([]) : readInstances(db, db.current('instances', isIn(sql`id`, ids)));

export async function saveHeartbeats(db: Database, heartbeats: Heartbeat[], arrivedMs: number): Promise<void> {
  if (heartbeats.length === 0) return;
  const ids = isIn(sql`id`, heartbeats, ({ instanceId }) => instanceId);
  // With those that are removed, since the new row has to outrank that one too. On a cluster, ClickHouse 18 fails
  // without a WHERE.
  const stored = await readInstances(db, sql`${db.table('instances')} FINAL PREWHERE ${ids} WHERE gone <= 1`);
  const known = new Map(stored.map((kept) => [kept.instance.instanceId, kept]));
  const changed = new Map<string, Kept>();
  for (const heartbeat of heartbeats) {
    const { instanceId } = heartbeat;
    const before = changed.get(instanceId) ?? known.get(instanceId);
    if (before?.instance.exit) continue;
    const instance = hear(before?.instance, heartbeat, arrivedMs);
    const edits = (known.get(instanceId)?.edits ?? 0) + HEARTBEAT_EDITS;
    changed.set(instanceId, { instance, edits, unjudged: !isAlive(instance) });
  }
  await saveInstances(db, [...changed.values()]);
}

export async function getInstances(
  db: Database,
  which: Parameters<MonitorStore['getInstances']>[0],
): Promise<Instance[]> {
  const select = (): Promise<Kept[]> => {
    if (which === 'all') return readInstances(db, db.current('instances', null));
    if ('ids' in which) return byId(db, which.ids);
    // An ending may be committed long after it was heard.
    return readInstances(db, db.few('instances', sql`alive OR unjudged OR heard_ms >= ${whole(which.heardSinceMs)}`));
  };
  return (await select()).map(({ instance }) => instance);
}

export async function markSilent(db: Database, instanceId: string, heardMs: number): Promise<void> {
  const [known] = await byId(db, [instanceId]);
  if (known?.instance.heardMs !== heardMs) return;
  await saveInstances(db, [{ instance: { ...known.instance, silent: true }, edits: known.edits + 1, unjudged: true }]);
}

export async function getUnjudged(db: Database): Promise<string[]> {
  return (await readInstances(db, db.few('instances', sql`unjudged = 1`))).map(({ instance }) => instance.instanceId);
}

/** By instance id. */
export async function setUnjudged(db: Database, flags: Map<string, boolean>): Promise<void> {
  const known = await byId(db, [...flags.keys()]);
  const changed = known.filter(({ instance, unjudged }) => flags.get(instance.instanceId) !== unjudged);
  await saveInstances(
    db,
    changed.map((kept) => ({ ...kept, edits: kept.edits + 1, unjudged: !kept.unjudged })),
  );
}
