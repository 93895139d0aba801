/** How large the tables are, and how much of that a purge would give back. */

import type { Space } from '../store.js';
import type { Database } from './database.js';
import { getMarks } from './marks.js';
import { isIn, sql } from './sql.js';
import { TABLE_NAMES, type TableName } from './tables.js';

/** These shrink in step with `records`. */
const CONTENT: TableName[] = ['records', 'traces', 'conversations', 'keys', 'texts', 'words', 'calls'];
const HISTORY: TableName[] = ['shares', 'rollups', 'findings', 'evidence', 'alerting', 'instances'];

/** Finding the oldest records scans a column, so a larger store removes more at a time. */
const STEP_SHARE = 0.05;
const MOST_STEP_BYTES = 32 * 1024 * 1024;

type Size = { table: TableName; usedBytes: number; freeBytes: number };

async function measureTables(db: Database): Promise<Size[]> {
  const tables = new Map(TABLE_NAMES.map((table) => [db.localName(table), table]));
  const [parts, freed, [buriedBytes = 0]] = await Promise.all([
    db.select<{ table: string; size: number; raw: number; count: number }>(
      sql`SELECT table, sum(bytes_on_disk) AS size, sum(data_uncompressed_bytes) AS raw, sum(rows) AS count
        FROM ${db.system('parts')} WHERE database = ${db.database} AND active AND ${isIn(sql`table`, tables.keys())} GROUP BY table`,
    ),
    getMarks(db, ['freed']),
    db.values<number>(sql`SELECT sum(bytes) FROM ${db.table('buried')}`),
  ]);
  const buriedShare = buriedBytes / (parts.find((row) => tables.get(row.table) === 'records')?.raw || 1);
  return parts.map(({ table: localName, size, count }) => {
    const table = tables.get(localName) as TableName;
    const rows = freed.find(({ key }) => key === table)?.amount ?? 0;
    // Where rows are replaced, each that is removed has added another.
    const others = table === 'logs' || table === 'points' ? count : count - rows;
    const share = table === 'buried' ? 1 : CONTENT.includes(table) ? buriedShare : rows / Math.max(others, 1);
    const freeBytes = Math.round(size * Math.min(Math.max(share, 0), 1));
    return { table, usedBytes: size - freeBytes, freeBytes };
  });
}

const sum = (sizes: Size[], field: 'usedBytes' | 'freeBytes'): number =>
  sizes.reduce((total, size) => total + size[field], 0);

export async function measureSpace(db: Database): Promise<Space> {
  const sizes = await measureTables(db);
  const [usedBytes, freeBytes] = [sum(sizes, 'usedBytes'), sum(sizes, 'freeBytes')];
  const stepBytes = Math.min(usedBytes * STEP_SHARE, MOST_STEP_BYTES);
  return { usedBytes, freeBytes, diskBytes: usedBytes + freeBytes, stepBytes };
}

export async function measureHistoryBytes(db: Database): Promise<number> {
  return sum(
    (await measureTables(db)).filter(({ table }) => HISTORY.includes(table)),
    'usedBytes',
  );
}
