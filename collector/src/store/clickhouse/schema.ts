/** Makes the tables. Every step can be repeated, so any number of collectors may do it at once. */

import { setTimeout as pause } from 'node:timers/promises';
import type { Connection, Seat } from './connection.js';
import { EXISTING, hasNumber, MISSING, wrongSetUp } from './errors.js';
import { QUORUM_WAIT_MS, Quorum } from './quorum.js';
import {
  awaitReplicas,
  checkAllListed,
  checkInternalReplication,
  countReplicas,
  findSeats,
  isOurs,
  type Listed,
  listing,
  PROBE,
} from './replicas.js';
import { isIn, list, name, Sql, sql } from './sql.js';
import { TABLE_NAMES, TABLES, type Table } from './tables.js';

const FORMAT = 1;

const GRANULARITY = 256;
const ATTEMPTS = 50;
const RETRY_MS = 100;
/** ClickHouse 18 gives the first, which is its number for any logical error. */
const NO_KEEPER = [49, 139, 225];
const REPLICA_EXISTS = [253];

const VIEW = 'words_of_texts';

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

const REPLICA_QUERY_SETTINGS = {
  insert_quorum_timeout: QUORUM_WAIT_MS,
  select_sequential_consistency: 1,
  // It would undo the setting above.
  insert_quorum_parallel: 0,
  insert_deduplicate: 0,
  // A replica that is fetching lost parts again is passed over.
  max_replica_delay_for_distributed_queries: 5,
  fallback_to_stale_replicas_for_distributed_queries: 0,
  // A purge has subqueries.
  allow_nondeterministic_mutations: 1,
};
/** How soon old parts go, in seconds. */
const REPLICA_TABLE_SETTINGS = {
  cleanup_delay_period: 2,
  cleanup_delay_period_random_add: 1,
  max_cleanup_delay_period: 10,
};

export async function prepareSchema(connection: Connection): Promise<void> {
  Object.assign(connection.settings, await known(connection, sql`system.settings`, QUERY_SETTINGS));
  const listed = await readCluster(connection);
  const replicas = await prepareReplication(connection, listed);
  const format = await readFormat(connection);
  if (format > FORMAT) {
    throw wrongSetUp(
      `the format version of the ClickHouse database ${connection.database} is ${format}, and this a2ascope reads up to ${FORMAT}`,
    );
  }
  if (format < FORMAT || (await hasNewReplica(connection))) await createTables(connection);
  if (connection.replication) {
    await checkInternalReplication(connection, listed);
    await checkAllListed(connection, replicas);
    await awaitReplicas(connection);
  }
  if (format < FORMAT) await connection.insert('meta', [{ name: 'format', number: FORMAT }]);
}

async function createTables(connection: Connection): Promise<void> {
  await create(connection, (on) => sql`CREATE DATABASE IF NOT EXISTS ${name(connection.database)} ${on}`);
  const settings = await tableSettings(connection);
  for (const table of TABLE_NAMES) await createTable(connection, table, TABLES[table], settings);
  if (connection.replication) {
    const columns = sql`id String, slot UInt64`;
    await create(
      connection,
      (on) => sql`CREATE TABLE IF NOT EXISTS ${connection.local(PROBE)} ${on} (${columns}) ENGINE = Memory`,
    );
    await distribute(connection, PROBE, columns, sql`slot`);
  }
  await create(
    connection,
    (on) => sql`CREATE MATERIALIZED VIEW IF NOT EXISTS ${connection.table(VIEW)} ${on}
      TO ${connection.local('words')}
      AS SELECT arrayJoin(arrayDistinct(arrayFilter(token -> token != '', splitByChar(' ', words)))) AS word, trace
      FROM ${connection.local('texts')}`,
  );
}

/** The view is made last. */
async function hasNewReplica(connection: Connection): Promise<boolean> {
  if (!connection.replication) return false;
  const view = sql`SELECT name FROM system.tables WHERE database = ${connection.database} AND name = ${VIEW}`;
  return (await connection.selectOnNodes(view)).some(({ length }) => length === 0);
}

/** Those of the settings that are in the system table. */
async function known(connection: Connection, table: Sql, settings: Record<string, number>): Promise<typeof settings> {
  const names = await connection.values(sql`SELECT name FROM ${table} WHERE ${isIn(sql`name`, Object.keys(settings))}`);
  return Object.fromEntries(Object.entries(settings).filter(([setting]) => names.includes(setting)));
}

async function tableSettings(connection: Connection): Promise<Sql[]> {
  const wanted = { ...TABLE_SETTINGS, ...(connection.replication && REPLICA_TABLE_SETTINGS) };
  const settings = await known(connection, sql`system.merge_tree_settings`, wanted);
  return Object.entries(settings).map(([setting, value]) => sql`${name(setting)} = ${value}`);
}

async function readCluster(connection: Connection): Promise<Listed[]> {
  const { cluster } = connection;
  if (!cluster) return [];
  const listed = await connection.select<Listed>(listing(cluster));
  if (listed.length === 0) throw wrongSetUp(`ClickHouse has no cluster named ${cluster}`);
  return listed;
}

/** Returns the number of replicas. Tables that were made with replicas stay replicated, even when one is left. */
async function prepareReplication(connection: Connection, listed: Listed[]): Promise<number> {
  const { cluster, database } = connection;
  if (!cluster) return 1;
  const replicas = countReplicas(cluster, listed);
  const engines = sql`SELECT engine FROM system.tables WHERE ${isOurs(connection, sql`name`)}`;
  const isReplicated = (engine: string): boolean => engine.startsWith('Replicated');
  if (replicas === 1 && !(await connection.values(engines)).some(isReplicated)) return 1;
  const seats = await findSeats(connection, cluster, listed);
  if (!(await connection.selectOnNodes<{ engine: string }>(engines)).flat().every(({ engine }) => isReplicated(engine)))
    throw wrongSetUp(
      `the ClickHouse database ${database} was made without replicas, and the cluster ${cluster} lists some`,
    );
  connection.replication = { seats, quorum: new Quorum() };
  const settings = { ...REPLICA_QUERY_SETTINGS, insert_quorum: replicas };
  Object.assign(connection.settings, await known(connection, sql`system.settings`, settings));
  return replicas;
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

async function createTable(connection: Connection, table: string, shape: Table, settings: Sql[]): Promise<void> {
  const columns = list(Object.entries(shape.columns).map(([column, type]) => sql`${name(column)} ${new Sql(type)}`));
  const partition = shape.partitionBy ? sql`PARTITION BY ${new Sql(shape.partitionBy)}` : sql``;
  const tuning = [sql`index_granularity = ${shape.granularity ?? GRANULARITY}`, ...settings];
  await create(
    connection,
    (on, seat) => sql`CREATE TABLE IF NOT EXISTS ${connection.local(table)} ${on} (${columns})
      ENGINE = ${engineOf(connection, table, shape, seat)} ${partition} ORDER BY (${list(shape.key.map(name))}) SETTINGS ${list(tuning)}`,
  );
  await distribute(connection, table, columns, sql`cityHash64(${name(shape.shardBy)})`);
}

function engineOf({ cluster, database }: Connection, table: string, { engine }: Table, seat?: Seat): Sql {
  if (!seat) return new Sql(engine);
  const [, family, own] = /^(\w+)(?:\((.+)\))?$/.exec(engine) ?? [];
  const path = `/clickhouse/a2ascope/${cluster}/${database}/${seat.shard}/${table}`;
  return sql`${new Sql(`Replicated${family}`)}(${list([path, seat.replica, ...(own ? [new Sql(own)] : [])])})`;
}

async function distribute(connection: Connection, table: string, columns: Sql, shardKey: Sql): Promise<void> {
  const { database, cluster } = connection;
  if (!cluster) return;
  await create(
    connection,
    (on) => sql`CREATE TABLE IF NOT EXISTS ${connection.table(table)} ${on} (${columns})
      ENGINE = Distributed(${cluster}, ${database}, ${connection.localName(table)}, ${shardKey})`,
  );
}

/** ClickHouse 18 refuses to create what another connection is still creating, even IF NOT EXISTS. */
async function create(connection: Connection, statement: (onCluster: Sql, seat?: Seat) => Sql): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await connection.runEverywhere(statement);
    } catch (error) {
      if (hasNumber(error, NO_KEEPER)) {
        const so = connection.replication ? 'which replicas need' : 'so the URL of each of its servers has to be given';
        throw wrongSetUp(`the cluster has no Keeper or ZooKeeper, ${so}`);
      }
      if (hasNumber(error, REPLICA_EXISTS))
        throw wrongSetUp('Keeper still knows a replica whose tables are gone. Drop that replica, and it is made again');
      if (attempt === ATTEMPTS || !hasNumber(error, EXISTING)) throw error;
      await pause(RETRY_MS);
    }
  }
}
