/** ClickHouse for the store's tests. A2ASCOPE_TEST_CLICKHOUSE chooses `cluster`, `replicas` or `chdb` instead of one server. */

import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll } from 'vitest';
import type { ClickHouseSettings } from '../../collector/src/store/clickhouse/connection.js';
import { isNoSpacer } from '../../collector/src/store/clickhouse/spacers.js';
import { all, sql } from '../../collector/src/store/clickhouse/sql.js';
import { type ClickHouseStore, openClickHouseStore } from '../../collector/src/store/clickhouse/store.js';
import { TABLE_NAMES } from '../../collector/src/store/clickhouse/tables.js';
import { hasClickHouse, startClickHouse } from '../support/clickhouse.js';
import { hasZooKeeper } from '../support/zookeeper.js';
import { startChdb } from './chdb.js';
import type { Storage } from './engine.js';

const chosen = process.env.A2ASCOPE_TEST_CLICKHOUSE;

const LAYOUTS = { cluster: { shards: 2 }, replicas: { shards: 2, replicas: 2 } };

export const canRunClickHouse = (kind = chosen): boolean =>
  kind === 'chdb' || (hasClickHouse() && (kind !== 'replicas' || hasZooKeeper()));

interface Running {
  servers: { url: string; dataFolder: string; query(sql: string): Promise<string> }[];
  cluster?: string;
  stop(): Promise<void>;
}

export const settingsFor = ({ servers, cluster }: Running, database: string): ClickHouseSettings => ({
  url: `${servers[0].url}/${database}`,
  ...(cluster && { cluster, nodes: servers.map(({ url }) => url) }),
});

/** A store that can be used at once, while it is still being opened. */
function eventually(opening: Promise<ClickHouseStore>): ClickHouseStore {
  const opened = {} as ClickHouseStore;
  // So that it can be spread. What a test has replaced meanwhile stays.
  opening.then(
    (store) => Object.assign(opened, { ...store, ...opened }),
    () => {},
  );
  return new Proxy(opened, {
    get: (own, method) =>
      own[method] ?? (method === 'then' ? undefined : async (...args: unknown[]) => (await opening)[method](...args)),
  });
}

/** Starts ClickHouse once for the tests around it. Each gets a database of its own. */
export function sharedClickHouse(kind = chosen) {
  let running: Running;
  let databases = 0;
  beforeAll(async () => {
    running = await (kind === 'chdb' ? startChdb() : startClickHouse(LAYOUTS[kind]));
  });
  afterAll(() => running?.stop());

  const newDatabase = () => {
    const database = `test_${++databases}`;
    const drop = () => Promise.all(running.servers.map(({ query }) => query(`DROP DATABASE IF EXISTS ${database}`)));
    return { database, settings: settingsFor(running, database), drop };
  };

  function newStorage(): Storage {
    const { database, settings, drop } = newDatabase();
    let opening = openClickHouseStore(settings);
    const folders = () => running.servers.map(({ dataFolder }) => join(dataFolder, 'data', database));
    return {
      store: eventually(opening),
      folder: folders()[0],
      async reopen() {
        await (await opening).close();
        opening = openClickHouseStore(settings);
        return opening;
      },
      tables: {
        content: ['records', 'logs', 'points', 'traces', 'conversations', 'keys', 'texts', 'words', 'calls'],
        history: ['alerting', 'evidence', 'findings', 'instances', 'rollups', 'shares'],
        lasting: ['entries', 'meta'],
      },
      async rowCounts() {
        const { connection } = await opening;
        const counts = [];
        for (const table of TABLE_NAMES) {
          // A row that its opposite has cancelled waits for a merge.
          const rows = { feed: sql`stamp, id HAVING sum(records)`, marks: sql`kind, key HAVING sum(amount)` }[table];
          const source = rows
            ? sql`(SELECT 1 FROM ${connection.table(table)} GROUP BY ${rows} != 0)`
            : sql`${connection.table(table)} WHERE ${all(isNoSpacer(connection, table))}`;
          counts.push([table, ...(await connection.values(sql`SELECT count() FROM ${source}`))]);
        }
        return Object.fromEntries(counts.filter(([, count]) => count > 0));
      },
      files: () => folders().flatMap(filesIn),
      async bytes() {
        const { connection } = await opening;
        const parts = sql`${connection.system('parts')} WHERE database = ${database} AND active`;
        return (await connection.values<number>(sql`SELECT sum(bytes_on_disk) FROM ${parts}`))[0];
      },
      async remove() {
        await (await opening).close();
        await drop();
      },
    };
  }
  return { newDatabase, newStorage, servers: () => running.servers };
}

/** It follows links, and passes over what a merge removes meanwhile. */
function filesIn(path: string): string[] {
  try {
    if (!statSync(path).isDirectory()) return [realpathSync(path)];
    return readdirSync(path).flatMap((name) => filesIn(join(path, name)));
  } catch (error) {
    if (existsSync(path)) throw error;
    return [];
  }
}
