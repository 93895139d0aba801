/**
 * ClickHouse 18 does not mutate the part that a quorum took last in a partition, so a purge would wait for the next
 * insert there, which may never come. A spacer is that insert: a blank row, which nothing reads and the next purge removes.
 */

import type { Connection } from './connection.js';
import { name, type Sql, sql } from './sql.js';
import { PARTITION_MS, REPLACING, TABLES, type Table, type TableName } from './tables.js';

function blankOf(table: TableName): [column: Sql, value: string | number] {
  const { shardBy, columns }: Table = TABLES[table];
  return [name(shardBy), columns[shardBy] === 'String' ? '' : 0];
}

/** False, which is no condition, where there are no replicas. */
export function isNoSpacer(db: Connection, table: TableName): Sql | false {
  const [column, blank] = blankOf(table);
  return db.replication !== undefined && sql`${column} != ${blank}`;
}

/** One for each partition of each shard. */
export function addSpacers(db: Connection, table: TableName): Promise<void> {
  const { engine, partitionBy }: Table = TABLES[table];
  const [column, value] = partitionBy
    ? [sql`arrived_ms`, sql`toInt64(partition) * ${PARTITION_MS}`]
    : engine === REPLACING
      ? [sql`gone`, 1]
      : blankOf(table);
  return db.runOnEachShard(
    () => sql`INSERT INTO ${db.local(table)} (${column}) SELECT DISTINCT ${value} FROM system.parts
      WHERE database = ${db.database} AND table = ${db.localName(table)} AND active`,
  );
}
