import type { Store } from '../store/store.js';
import type { BackendSettings } from './settings.js';

/** Loads only the engine that it needs. */
export async function openStore(
  { dataFolder, clickHouse }: Pick<BackendSettings, 'dataFolder' | 'clickHouse'>,
  access: 'write' | 'read' = 'write',
): Promise<Store> {
  if (clickHouse) return (await import('../store/clickhouse/store.js')).openClickHouseStore(clickHouse);
  return (await import('../store/sqlite/store.js')).openSqliteStore(dataFolder, access);
}
