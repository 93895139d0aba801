/** Records that are in no trace leave in order of arrival, so each table has a floor below which nothing is read. */

import type { Database } from './database.js';
import { getValues, saveEntries } from './entries.js';
import { addMarks } from './marks.js';
import { isNoSpacer } from './spacers.js';
import { all, type Sql, sql, whole } from './sql.js';

export const LOOSE_TABLES = ['logs', 'points'] as const;

type LooseTable = (typeof LOOSE_TABLES)[number];

const ROWS_PER_STEP = 50_000;

export async function isKept(db: Database, table: LooseTable): Promise<Sql> {
  const floorMs = (await getValues<number>(db, 'floor', [table])).get(table) ?? 0;
  return all(sql`arrived_ms >= ${floorMs}`, isNoSpacer(db, table));
}

export async function removeLooseRecords(db: Database, beforeMs: number): Promise<number> {
  const counts = LOOSE_TABLES.map(async (table) => {
    const [going] = await db.select<{ rows: number; latest: number }>(
      sql`SELECT count() AS rows, max(arrived_ms) AS latest FROM (
        SELECT arrived_ms FROM ${db.table(table)} WHERE ${await isKept(db, table)} AND arrived_ms < ${whole(beforeMs)}
        ORDER BY arrived_ms LIMIT ${ROWS_PER_STEP})`,
    );
    if (!going?.rows) return 0;
    await addMarks(db, [{ kind: 'freed', key: table, amount: going.rows }]);
    await saveEntries(db, [{ sort: 'floor', key: table, value: going.latest + 1 }]);
    return going.rows;
  });
  return (await Promise.all(counts)).reduce((sum, count) => sum + count);
}
