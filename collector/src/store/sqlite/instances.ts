import { type Heartbeat, hear, type Instance, isAlive } from '../../model/instances.js';
import type { MonitorStore } from '../store.js';
import type { Database } from './database.js';

export function getInstances(database: Database, which: Parameters<MonitorStore['getInstances']>[0]): Instance[] {
  type Row = { instance: string };
  const rows =
    typeof which === 'string'
      ? database.all<Row>(`SELECT instance FROM instances ${which === 'alive' ? 'WHERE alive' : ''}`)
      : which.ids.flatMap((id) => database.all<Row>('SELECT instance FROM instances WHERE id = ?', id));
  return rows.map((row) => JSON.parse(row.instance));
}

export function saveHeartbeat(database: Database, heartbeat: Heartbeat, arrivedMs: number): void {
  const [known] = getInstances(database, { ids: [heartbeat.instanceId] });
  save(database, hear(known, heartbeat, arrivedMs));
}

export function markSilent(database: Database, instanceId: string, heardMs: number): void {
  const [known] = getInstances(database, { ids: [instanceId] });
  if (known?.heardMs === heardMs) save(database, { ...known, silent: true });
}

function save(database: Database, instance: Instance): void {
  const values = [instance.instanceId, Number(isAlive(instance)), JSON.stringify(instance)];
  database.run('INSERT OR REPLACE INTO instances VALUES (?, ?, ?)', ...values);
}
