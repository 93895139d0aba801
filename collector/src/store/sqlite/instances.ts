import { UNJUDGED_ENDINGS } from '../../findings/memory.js';
import { type Heartbeat, hear, type Instance, isAlive } from '../../model/instances.js';
import type { MonitorStore } from '../store.js';
import type { Database } from './database.js';
import { saveFact } from './memory.js';

export function getInstances(database: Database, which: Parameters<MonitorStore['getInstances']>[0]): Instance[] {
  const select = (condition: string, ...parameters: unknown[]): Instance[] =>
    database
      .all<{ instance: string }>(`SELECT instance FROM instances WHERE ${condition}`, ...parameters)
      .map((row) => JSON.parse(row.instance));
  if (which === 'all') return select('true');
  if ('ids' in which) return which.ids.flatMap((id) => select('id = ?', id));
  return select('alive = 1 OR (alive = 0 AND heard_ms >= ?)', which.heardSinceMs);
}

export function saveHeartbeat(database: Database, heartbeat: Heartbeat, arrivedMs: number): void {
  const [known] = getInstances(database, { ids: [heartbeat.instanceId] });
  if (!known?.exit) save(database, hear(known, heartbeat, arrivedMs));
}

export function markSilent(database: Database, instanceId: string, heardMs: number): void {
  const [known] = getInstances(database, { ids: [instanceId] });
  if (known?.heardMs === heardMs) save(database, { ...known, silent: true });
}

function save(database: Database, instance: Instance): void {
  const values = [instance.instanceId, Number(isAlive(instance)), instance.heardMs, JSON.stringify(instance)];
  database.run('INSERT OR REPLACE INTO instances VALUES (?, ?, ?, ?)', ...values);
  if (!isAlive(instance)) saveFact(database, { shelf: UNJUDGED_ENDINGS.name, key: instance.instanceId, value: true });
}
