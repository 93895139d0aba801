/** Checks that a cluster's replicas are set up so that none can hide what was acknowledged. */

import { randomUUID } from 'node:crypto';
import { setTimeout as pause } from 'node:timers/promises';
import { groupBy, keyOf, unique } from '../../model/collections.js';
import type { Connection, Seat } from './connection.js';
import { ClickHouseFault, wrongSetUp } from './errors.js';
import { QUORUM_WAIT_MS } from './quorum.js';
import { isIn, type Sql, sql } from './sql.js';
import { TABLE_NAMES } from './tables.js';

const POLL_MS = 50;

/** A table that is not replicated, and so shows how many replicas an insert was sent to. */
export const PROBE = 'probe';

export interface Listed {
  shard_num: number;
  shard_weight: number;
  is_local: number;
}

export const listing = (cluster: string): Sql =>
  sql`SELECT shard_num, shard_weight, is_local FROM system.clusters WHERE cluster = ${cluster}
    ORDER BY shard_num`;

/** A condition on a system table, for its rows about the store's tables. */
export const isOurs = (db: Connection, column = sql`table`): Sql =>
  sql`database = ${db.database} AND ${isIn(column, TABLE_NAMES, (table) => db.localName(table))}`;

const shardsOf = (listed: Listed[]): Listed[][] => [...groupBy(listed, (one) => one.shard_num).values()];

/** For each shard. */
export function countReplicas(cluster: string, listed: Listed[]): number {
  const [count = 1, other] = new Set(shardsOf(listed).map(({ length }) => length));
  // An insert has one quorum for all of its shards.
  if (other) throw wrongSetUp(`every shard of the cluster ${cluster} must list the same number of replicas`);
  return count;
}

/** Asks each node which shard it is in, and what it is called there. */
export async function findSeats(db: Connection, cluster: string, listed: Listed[]): Promise<Seat[]> {
  const [listings, macros] = await Promise.all([
    db.selectOnNodes<Listed>(listing(cluster)),
    db.selectOnNodes<{ replica: string }>(
      sql`SELECT substitution AS replica FROM system.macros WHERE macro = 'replica'`,
    ),
  ]);
  const seats = listings.map((rows, index): Seat => {
    const server = `the server of --clickhouse-node number ${index + 1}`;
    const [shard, other] = unique(rows.map((row) => (row.is_local ? row.shard_num : null)));
    if (!shard || other)
      throw wrongSetUp(`${server} must be in one shard of the cluster ${cluster}: see is_local in its system.clusters`);
    const replica = macros[index]?.[0]?.replica;
    if (!replica) throw wrongSetUp(`${server} must have a macro named replica`);
    return { shard, replica };
  });
  const distinct = new Set(seats.map(({ shard, replica }) => keyOf(shard, replica)));
  if (seats.length !== listed.length || distinct.size !== listed.length) {
    throw wrongSetUp(
      `with replicas, each of the ${listed.length} servers of the cluster ${cluster} has to be given once in --clickhouse-node, and have a replica macro of its own`,
    );
  }
  return seats;
}

/** Without it, each replica would be sent every row and pass it on as well. ClickHouse 18 does not list the setting. */
export async function checkInternalReplication(db: Connection, listed: Listed[]): Promise<void> {
  const id = randomUUID();
  // A row goes to the shard within whose weight its slot falls.
  const rows: { id: string; slot: number }[] = [];
  let slot = 0;
  for (const [{ shard_weight: weight } = { shard_weight: 0 }] of shardsOf(listed)) {
    if (weight > 0) rows.push({ id, slot });
    slot += weight;
  }
  await db.insert(PROBE, rows);
  const copies = await db.selectOnNodes(sql`SELECT slot FROM ${db.local(PROBE)} WHERE id = ${id}`);
  if (copies.flat().length > rows.length)
    throw wrongSetUp(`every shard of the cluster ${db.cluster} must have internal_replication set to true`);
}

/** A quorum that an unlisted replica helped to make would leave a listed one without the rows. */
export async function checkAllListed(db: Connection, replicas: number): Promise<void> {
  const totals = await db.selectOnNodes<{ total: number }>(
    sql`SELECT total_replicas AS total FROM system.replicas WHERE ${isOurs(db)} AND total_replicas > ${replicas}`,
  );
  const [surplus] = totals.flat();
  if (surplus) {
    throw wrongSetUp(
      `Keeper knows ${surplus.total} replicas of a table, and the cluster ${db.cluster} lists ${replicas}. List them all, or drop the others`,
    );
  }
}

/** Resolves once every replica has the rows that any had before. */
export async function awaitReplicas(db: Connection): Promise<void> {
  const lagging = sql`SELECT table FROM system.replicas WHERE ${isOurs(db)}
    AND (is_readonly OR inserts_in_queue > 0 OR (log_max_index > 0 AND log_pointer <= log_max_index))`;
  const find = async (): Promise<string[]> =>
    (await db.selectOnNodes<{ table: string }>(lagging)).flatMap((rows, node) =>
      rows.map(({ table }) => keyOf(node, table)),
    );
  const deadlineMs = performance.now() + QUORUM_WAIT_MS;
  // Others go on inserting, so it is enough that each table has been level once.
  for (let behind = await find(); behind.length > 0; ) {
    if (performance.now() > deadlineMs)
      throw new ClickHouseFault('a replica of ClickHouse has not caught up', 'CLICKHOUSE_FAILED');
    await pause(POLL_MS);
    const still = await find();
    behind = behind.filter((one) => still.includes(one));
  }
}
