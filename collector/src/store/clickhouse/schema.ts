/** Makes the tables. Every step can be repeated, so any number of collectors may do it at once. */

import { setTimeout as pause } from 'node:timers/promises';
import type { Connection } from './connection.js';
import { ClickHouseFault, EXISTING, MISSING, wrongSetUp } from './errors.js';
import { isIn, list, name, Sql, sql } from './sql.js';
import { TABLE_NAMES, TABLES, type Table } from './tables.js';

const FORMAT = 1;

const GRANULARITY = 256;
const ATTEMPTS = 50;
const RETRY_MS = 100;
/** ClickHouse 18 gives the first, which is its number for any logical error. */
const NO_KEEPER = [49, 139, 225];

/** Where the server has them. */
const QUERY_SETTINGS = {
  async_insert: 0,
  optimize_skip_unused_shards: 0,
  http_write_exception_in_output_format: 0,
  // It refuses a very long row.
  input_format_parallel_parsing: 0,
};
const TABLE_SETTINGS = {
  fsync_after_insert: 1,
  fsync_part_directory: 1,
  min_rows_to_fsync_after_merge: 1,
  // A part that has been rewritten holds deleted text until it goes.
  old_parts_lifetime: 1,
};

const hasNumber = (error: unknown, numbers: number[]): boolean =>
  error instanceof ClickHouseFault && numbers.includes(error.number ?? 0);

export async function prepareSchema(connection: Connection): Promise<void> {
  Object.assign(connection.settings, await known(connection, sql`system.settings`, QUERY_SETTINGS));
  await checkCluster(connection);
  const format = await readFormat(connection);
  if (format > FORMAT) {
    throw wrongSetUp(
      `the format version of the ClickHouse database ${connection.database} is ${format}, and this a2ascope reads up to ${FORMAT}`,
    );
  }
  if (format === FORMAT) return;
  await create(connection, (on) => sql`CREATE DATABASE IF NOT EXISTS ${name(connection.database)} ${on}`);
  const settings = await tableSettings(connection);
  for (const table of TABLE_NAMES) await createTable(connection, table, TABLES[table], settings);
  await create(
    connection,
    (on) => sql`CREATE MATERIALIZED VIEW IF NOT EXISTS ${connection.table('words_of_texts')} ${on}
      TO ${connection.local('words')}
      AS SELECT arrayJoin(arrayDistinct(arrayFilter(token -> token != '', splitByChar(' ', words)))) AS word, trace
      FROM ${connection.local('texts')}`,
  );
  await connection.insert('meta', [{ name: 'format', number: FORMAT }]);
}

/** Those of the settings that are in the system table. */
async function known(connection: Connection, table: Sql, settings: Record<string, number>): Promise<typeof settings> {
  const names = await connection.values(sql`SELECT name FROM ${table} WHERE ${isIn(sql`name`, Object.keys(settings))}`);
  return Object.fromEntries(Object.entries(settings).filter(([setting]) => names.includes(setting)));
}

async function tableSettings(connection: Connection): Promise<Sql[]> {
  const settings = await known(connection, sql`system.merge_tree_settings`, TABLE_SETTINGS);
  return Object.entries(settings).map(([setting, value]) => sql`${name(setting)} = ${value}`);
}

async function checkCluster(connection: Connection): Promise<void> {
  const { cluster } = connection;
  if (!cluster) return;
  const replicas = await connection.values<number>(
    sql`SELECT replica_num FROM system.clusters WHERE cluster = ${cluster}`,
  );
  if (replicas.length === 0) throw wrongSetUp(`ClickHouse has no cluster named ${cluster}`);
  // A read from a replica that lags would miss what was acknowledged.
  if (replicas.some((replica) => replica > 1))
    throw wrongSetUp(`the cluster ${cluster} must list one server for each shard, and it lists replicas`);
}

/** Zero until all the tables are made. */
async function readFormat(connection: Connection): Promise<number> {
  const { database, cluster } = connection;
  const ours = TABLE_NAMES.flatMap((table) => [table, `${table}_local`]);
  const tables = await connection.values(
    sql`SELECT name FROM system.tables WHERE database = ${database} AND ${isIn(sql`name`, ours)}`,
  );
  if (tables.length === 0) return 0;
  if (!tables.includes('meta') && !tables.includes('meta_local'))
    throw wrongSetUp(`the ClickHouse database ${database} has a table ${tables[0]} that is not a2ascope's`);
  if (tables.includes('meta_local') !== Boolean(cluster)) {
    const how = cluster ? 'one server, so no cluster can be named' : 'a cluster, which has to be named';
    throw wrongSetUp(`the ClickHouse database ${database} was made for ${how}`);
  }
  const [format = 0] = await connection
    .values<number>(sql`SELECT max(number) FROM ${connection.table('meta')} WHERE name = 'format'`)
    .catch((error) => (hasNumber(error, MISSING) ? [] : Promise.reject(error)));
  return format;
}

async function createTable(connection: Connection, table: string, shape: Table, settings?: Sql[]): Promise<void> {
  const { database, cluster } = connection;
  const columns = list(Object.entries(shape.columns).map(([column, type]) => sql`${name(column)} ${new Sql(type)}`));
  const partition = shape.partitionBy ? sql`PARTITION BY ${new Sql(shape.partitionBy)}` : sql``;
  const tuning = [sql`index_granularity = ${shape.granularity ?? GRANULARITY}`];
  tuning.push(...(settings ?? (await tableSettings(connection))));
  await create(
    connection,
    (on) => sql`CREATE TABLE IF NOT EXISTS ${connection.local(table)} ${on} (${columns})
      ENGINE = ${new Sql(shape.engine)} ${partition} ORDER BY (${list(shape.key.map(name))}) SETTINGS ${list(tuning)}`,
  );
  if (!cluster) return;
  await create(
    connection,
    (on) => sql`CREATE TABLE IF NOT EXISTS ${connection.table(table)} ${on} (${columns})
      ENGINE = Distributed(${cluster}, ${database}, ${connection.localName(table)}, cityHash64(${name(shape.shardBy)}))`,
  );
}

/** ClickHouse 18 refuses to create what another connection is still creating, even IF NOT EXISTS. */
async function create(connection: Connection, statement: (onCluster: Sql) => Sql): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await connection.runEverywhere(statement);
    } catch (error) {
      if (hasNumber(error, NO_KEEPER))
        throw wrongSetUp('the cluster has no Keeper or ZooKeeper, so the URL of each of its servers has to be given');
      if (attempt === ATTEMPTS || !hasNumber(error, EXISTING)) throw error;
      await pause(RETRY_MS);
    }
  }
}
