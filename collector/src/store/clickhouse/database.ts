/** Rows that are replaced by key. A newer row is added, and reading takes the newest without waiting for a merge. */

import { hash } from 'node:crypto';
import { Connection } from './connection.js';
import { awaitReplicas } from './replicas.js';
import { all, any, isIn, type Literal, list, name, type Sql, sql } from './sql.js';
import { TABLES, type TableName } from './tables.js';

/** With this many numbers in an epoch, eight million epochs fit in a JavaScript number. */
const EPOCH_SIZE = 2 ** 30;
/** More than one piece of work can use. */
const EPOCH_RESERVE = 2 ** 26;

export class Database extends Connection {
  #latest = 0;
  #epochEnd = 0;
  #writing: Promise<unknown> = Promise.resolve();

  /**
   * Runs one change at a time, since most begin by reading. A store that writes takes an epoch above all before it, so
   * versions owe nothing to a clock, and a write that a former monitor sent late replaces nothing of this one's.
   */
  write<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#writing.then(async () => {
      await this.#settle();
      if (this.#latest + EPOCH_RESERVE > this.#epochEnd) await this.#beginEpoch();
      return work();
    });
    this.#writing = result.catch(() => {});
    return result;
  }

  /** Above every number that has been given out. Call it inside `write`. */
  next(): number {
    return ++this.#latest;
  }

  /** A row with `gone` removes its key. Call it inside `write`. */
  replace(table: TableName, rows: object[]): Promise<void> {
    const version = this.next();
    return this.insert(
      table,
      rows.map((row) => ({ ...row, version })),
    );
  }

  /** Removes the rows that `current` gave. Call it inside `write`. */
  remove(table: TableName, rows: Sql): Promise<void> {
    const key = list(TABLES[table].key.map(name));
    return this.run(
      sql`INSERT INTO ${this.table(table)} (${key}, version, gone) SELECT ${key}, ${this.next()}, 1 FROM ${rows}`,
    );
  }

  /** What follows FROM, for the newest row of each key. `byKey` is tried before the rest is read, so it may use only the key. */
  current(table: TableName, byKey: Sql | null, ...conditions: Parameters<typeof all>): Sql {
    const early = byKey ? sql`PREWHERE ${byKey}` : sql``;
    return sql`${this.table(table)} FINAL ${early} WHERE ${all(sql`gone = 0`, ...conditions)}`;
  }

  /** `current`, for a condition that few rows meet. Only the keys of which some version meets it are merged. */
  few(table: TableName, condition: Sql): Sql {
    const key = name(TABLES[table].shardBy);
    return this.current(table, sql`${key} IN (SELECT ${key} FROM ${this.local(table)} WHERE ${condition})`, condition);
  }

  /** The first rows of a list, without merging the whole table: any version may propose its key, and the newest decides. */
  async latest<Row>(table: TableName, { columns, order, where, byKey, limit }: Listing): Promise<Row[]> {
    const key = name(TABLES[table].shardBy);
    const position = order.map(name);
    const sorted = sql`ORDER BY ${list(position.map((column) => sql`${column} DESC`))}`;
    for (let wanted = 2 * limit; ; wanted *= 8) {
      const proposed = await this.select<Record<string, number> & { proposed: string }>(
        sql`SELECT ${key} AS proposed, ${list(position)} FROM ${this.table(table)}
          WHERE ${all(sql`gone = 0`, where, byKey)} ${sorted} LIMIT ${wanted}`,
      );
      if (proposed.length === 0) return [];
      const edge = proposed[wanted - 1];
      const inReach =
        edge &&
        sql`NOT ${isBefore(
          order,
          order.map((column) => edge[column] as number),
        )}`;
      const keys = isIn(key, proposed, (row) => row.proposed);
      const rows = await this.select<Row>(
        sql`SELECT ${columns}, ${list(position)} FROM ${this.current(table, keys, where, inReach)} ${sorted} LIMIT ${limit}`,
      );
      if (!edge || rows.length === limit) return rows;
    }
  }

  /** The rows of a failed insert may appear once a replica is back, and must not do so between a read and its change. */
  async #settle(): Promise<void> {
    const quorum = this.replication?.quorum;
    if (!quorum?.isInDoubt) return;
    await awaitReplicas(this);
    quorum.isInDoubt = false;
  }

  async #beginEpoch(): Promise<void> {
    const [last = 0] = await this.values<number>(
      sql`SELECT max(number) FROM ${this.table('meta')} WHERE name = 'epoch'`,
    );
    await this.insert('meta', [{ name: 'epoch', number: last + 1 }]);
    this.#latest = (last + 1) * EPOCH_SIZE;
    this.#epochEnd = this.#latest + EPOCH_SIZE;
  }
}

interface Listing {
  /** Besides those of `order`. */
  columns: Sql;
  /** Descending. */
  order: string[];
  where: Sql;
  /** A condition on the key alone, which need not be tried twice. */
  byKey?: Sql;
  limit: number;
}

/** Whether the columns sort before these values. */
export function isBefore(columns: string[], values: Literal[]): Sql {
  const compare = (index: number, sign: Sql): Sql =>
    sql`${name(columns[index] as string)} ${sign} ${values[index] as Literal}`;
  return any(
    columns.map((_, last) =>
      all(...columns.slice(0, last).map((__, index) => compare(index, sql`=`)), compare(last, sql`<`)),
    ),
  );
}

export const digestOf = (text: string): string => hash('sha256', text, 'base64url').slice(0, 22);

/** 52 bits of a digest. */
export const numberOf = (text: string): number => Number.parseInt(hash('sha256', text, 'hex').slice(0, 13), 16);

export const parse = <Value>(json: string): Value => JSON.parse(json);

/** `Promise.all`, which waits for the rest when one fails, so that a retry is not overtaken by the attempt before it. */
export async function together(...writes: Promise<unknown>[]): Promise<void> {
  await Promise.allSettled(writes);
  await Promise.all(writes);
}
