/** The engine that a pipeline is opened on. It is SQLite, unless the test file that is running has chosen another. */

import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { openSqliteStore } from '../../collector/src/store/sqlite/store.js';
import type { Store } from '../../collector/src/store/store.js';
import { tempDir } from '../support/processes.js';

/** An empty store, and what a test may see of it from outside. */
export interface Storage {
  store: Store;
  folder: string;
  /** Closes the store and opens it again, as a restart would. */
  reopen(): Promise<Store>;
  /** Some tables that go with the records, all that go with the history, and all that stay. */
  tables: Record<'content' | 'history' | 'lasting', string[]>;
  /** Of each table that has any rows. */
  rowCounts(): Promise<Record<string, number>>;
  /** Every file that the engine keeps for this store. */
  files(): string[];
  /** What its data takes on the disk. */
  bytes(): Promise<number>;
  remove(): Promise<void>;
}

function sqliteStorage(): Storage {
  const folder = tempDir();
  let store = openSqliteStore(folder.path, 'write');
  const files = () =>
    readdirSync(folder.path).flatMap((name) => (name.endsWith('-shm') ? [] : join(folder.path, name)));
  return {
    store,
    folder: folder.path,
    async reopen() {
      await store.close();
      store = openSqliteStore(folder.path, 'write');
      return store;
    },
    tables: {
      content: ['logs', 'segments', 'metric_points', 'resources', 'search_words', 'key_lists', 'trace_usage'],
      history: [
        ...['alerts', 'bucket_stamps', 'claims', 'deliveries', 'evidence', 'finding_counts'],
        ...['findings', 'instances', 'removals', 'rollups', 'usage_rollups'],
      ],
      lasting: ['counters', 'facts'],
    },
    async rowCounts() {
      const file = new Sqlite(join(folder.path, 'a2ascope.db'), { readonly: true });
      const tables = file
        .prepare(`SELECT name FROM pragma_table_list WHERE type <> 'shadow' AND name NOT GLOB 'sqlite_*'`)
        .pluck()
        .all();
      const counts = tables.map((table) => [table, file.prepare(`SELECT count(*) FROM ${table}`).pluck().get()]);
      file.close();
      return Object.fromEntries(counts.filter(([, count]) => count > 0));
    },
    files,
    bytes: async () => files().reduce((sum, path) => sum + statSync(path).size, 0),
    async remove() {
      await store.close();
      folder.remove();
    },
  };
}

let create = sqliteStorage;

export function chooseEngine(newStorage: () => Storage): void {
  create = newStorage;
}

export const newStorage = (): Storage => create();
