/**
 * The monitor's queue. A row is unread until its opposite is added, so there is no position that a late row could fall
 * behind, and nothing depends on a clock.
 */

import { randomUUID } from 'node:crypto';
import { unique } from '../../model/collections.js';
import type { Feed, Removal } from '../store.js';
import { bundlesOf, bury, NOTHING, toBundle } from './bundles.js';
import type { Database } from './database.js';
import { getValues } from './entries.js';
import { beginErasing } from './marks.js';
import { all, isIn, type Sql, sql } from './sql.js';

/** The monitor takes whole rows. */
const RECORDS_PER_ROW = 250;
/** A step costs some thirty requests however small it is, so a backlog is read in larger ones than SQLite's. */
const STEP_FACTOR = 16;

let lastStamp = 0;

/** Each trace with its number of records. */
export function addToFeed(db: Database, traces: [string, number][]): Promise<void> {
  const rows: { stamp: number; id: string; records: number; trace_ids: string[] }[] = [];
  for (const [traceId, records] of traces) {
    const last = rows.at(-1);
    if (last && last.records < RECORDS_PER_ROW) {
      last.records += records;
      last.trace_ids.push(traceId);
      continue;
    }
    // It only puts rows that are first seen together in a fair order.
    lastStamp = Math.max(lastStamp + 1, Date.now() * 1000);
    rows.push({ stamp: lastStamp, id: randomUUID(), records, trace_ids: [traceId] });
  }
  return db.insert('feed', rows);
}

const unreadRows = (db: Database, columns: Sql): Sql =>
  sql`SELECT ${columns}, sum(records) AS unread FROM ${db.table('feed')} GROUP BY stamp, id HAVING unread > 0`;

/** Those of the traces that are on the feed. */
export async function findUnread(db: Database, traceIds: string[]): Promise<Set<string>> {
  const rows = unreadRows(
    db,
    sql`groupArrayArray(arrayFilter(one -> ${isIn(sql`one`, traceIds)}, trace_ids)) AS found`,
  );
  return new Set(await db.values(sql`SELECT DISTINCT arrayJoin(found) FROM (${rows})`));
}

interface Row {
  stamp: number;
  id: string;
  unread: number;
}

export class FeedReader {
  readonly #db: Database;
  /** In the order in which they were first seen: the monitor counts on reading a backlog before whatever follows it. */
  #queue = new Map<string, Row>();

  constructor(db: Database) {
    this.#db = db;
  }

  async measure(): Promise<number> {
    const rows = await this.#db.select<Row>(sql`${unreadRows(this.#db, sql`stamp, id`)} ORDER BY stamp`);
    const unread = new Map(rows.map((row) => [row.id, row]));
    this.#queue = new Map([...[...this.#queue].filter(([id]) => unread.has(id)), ...unread]);
    return rows.reduce((sum, row) => sum + row.unread, 0);
  }

  async read(maxRecords: number): Promise<Feed | null> {
    await this.measure();
    let records = 0;
    const taken = [...this.#queue.values()].filter((row) => {
      if (records >= STEP_FACTOR * maxRecords) return false;
      records += row.unread;
      return true;
    });
    if (taken.length === 0) return null;
    const rows = await this.#db.select<{ id: string; trace_ids: string[] }>(
      sql`SELECT id, trace_ids FROM ${this.#db.table('feed')} WHERE ${isAmong(taken)} AND records > 0`,
    );
    const byId = new Map(rows.map((row) => [row.id, row.trace_ids]));
    const traceIds = unique(taken.flatMap(({ id }) => byId.get(id) ?? []));
    await Promise.all([correctCounts(this.#db, traceIds), buryDeleted(this.#db, traceIds)]);
    return { traceIds, records, cursor: JSON.stringify(taken) };
  }

  /** It adds only what is still owed, so it can be repeated. */
  save(cursor: string): Promise<void> {
    const feed = this.#db.table('feed');
    return this.#db.run(
      sql`INSERT INTO ${feed} (stamp, id, records) SELECT stamp, id, -sum(records) AS opposite FROM ${feed}
        WHERE ${isAmong(JSON.parse(cursor))} GROUP BY stamp, id HAVING opposite != 0`,
    );
  }
}

const isAmong = (rows: Row[]): Sql =>
  all(
    isIn(sql`stamp`, rows, ({ stamp }) => stamp),
    isIn(sql`id`, rows, ({ id }) => id),
  );

/** Two collectors that were given a span at the same moment have both counted it. An empty bundle takes that back. */
async function correctCounts(db: Database, traceIds: string[]): Promise<void> {
  const rows = await db.select<{ trace_id: string; latest: number; correction: number }>(
    sql`SELECT trace_id, max(arrived_ms) AS latest, toInt64(uniqExactArray(span_ids)) - sum(new_spans) AS correction
      FROM ${bundlesOf(db, traceIds)} GROUP BY trace_id HAVING correction != 0`,
  );
  await db.insert(
    'records',
    rows.map((row) => toBundle(row.trace_id, row.latest, { ...NOTHING, newSpans: row.correction })),
  );
}

/** A collector that was storing a record while its trace was deleted has brought that text back. */
async function buryDeleted(db: Database, traceIds: string[]): Promise<void> {
  const removals = [...(await getValues<Removal>(db, 'removal', traceIds))];
  const deleted = removals.flatMap(([traceId, { reason }]) => (reason === 'deleted' ? traceId : []));
  const imported = await getValues(db, 'import', deleted);
  const going = deleted.filter((traceId) => !imported.has(traceId));
  if (going.length === 0 || (await db.values(sql`SELECT id FROM ${bundlesOf(db, going)} LIMIT 1`)).length === 0) return;
  await db.write(async () => {
    await bury(db, bundlesOf(db, going));
    await beginErasing(db);
  });
}
