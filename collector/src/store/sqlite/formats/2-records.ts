/** Format 1 had a row for each span, progress record and body. Format 2 has them in segments. */

import { inflateRawSync } from 'node:zlib';
import { groupBy, memoise } from '../../../model/collections.js';
import type { Origin } from '../../../model/records.js';
import { compress } from '../compression.js';
import type { Database } from '../database.js';
import { originLoader } from '../origins.js';
import type { SegmentRecord } from '../segments/layout.js';
import { saveSegments } from '../segments/save.js';
import { DICTIONARY } from './1-dictionary.js';

const OLD_TABLES = ['spans', 'span_bundles', 'bodies'];
const IS_PROGRESS = 'is_progress AND span_id IS NOT NULL';

interface Row {
  id: number;
  origin: number;
  arrivedMs: number;
  spanIds: string;
  packed: Buffer;
}

const decompress = (packed: Buffer): string => String(inflateRawSync(packed, { dictionary: DICTIONARY }));

export function migrateRecords(database: Database): void {
  database.exec(`
    -- segments/layout.ts gives the format. An id is never used twice, so a trace's latest segment tells its version.
    CREATE TABLE segments (
      id INTEGER PRIMARY KEY AUTOINCREMENT, trace INTEGER NOT NULL, arrived_ms INTEGER NOT NULL, span_ids BLOB NOT NULL,
      copy_ids BLOB NOT NULL, progress_ids BLOB NOT NULL, bodies BLOB NOT NULL, packed BLOB NOT NULL
    ) STRICT;
    CREATE INDEX segments_by_trace ON segments (trace);
    ALTER TABLE traces ADD COLUMN latest_segment INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE traces ADD COLUMN span_total INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE traces ADD COLUMN log_total INTEGER NOT NULL DEFAULT 0;`);
  for (const trace of database.ids('SELECT id FROM traces')) moveTrace(database, trace);
  database.exec(`
    ${OLD_TABLES.map((table) => `DROP TABLE ${table};`).join('')}
    UPDATE counters SET value = (SELECT coalesce(sum(span_total), 0) FROM traces) WHERE name = 'spans'`);
}

function moveTrace(database: Database, key: number): void {
  const rowsOf = (table: string, idColumn: string, condition = 'TRUE'): Row[] =>
    database.all(
      `SELECT id, origin, arrived_ms AS arrivedMs, lower(hex(${idColumn})) AS spanIds, packed FROM ${table}
       WHERE trace = ? AND ${condition} ORDER BY id`,
      key,
    );
  const loadBody = memoise((id: string) =>
    decompress(database.ids<Buffer>('SELECT packed AS id FROM bodies WHERE id = ?', Number(id))[0] as Buffer),
  );
  // A record was JSON, in which a body's id stood between two control characters.
  const jsonOf = ({ packed }: Row): string =>
    decompress(packed)
      .split('\u0001')
      .map((piece, index) => (index % 2 === 0 ? piece : loadBody(piece)))
      .join('');
  const [traceId] = database.ids<string>('SELECT lower(hex(trace_id)) AS id FROM traces WHERE id = ?', key);
  const loadOrigin = originLoader(database);
  const originIds = new Map<Origin, number>();
  const recordsOf = (row: Row): (SegmentRecord & { arrivedMs: number })[] => {
    const origin = loadOrigin(row.origin);
    originIds.set(origin, row.origin);
    // A bundle holds a list of spans.
    return [JSON.parse(jsonOf(row))].flat().map((fields, index) => {
      const spanId = row.spanIds.slice(16 * index, 16 * (index + 1));
      return { ...fields, origin, traceId, spanId, arrivedMs: row.arrivedMs };
    });
  };
  const rows = [rowsOf('spans', 'span_id'), rowsOf('span_bundles', 'span_ids'), rowsOf('logs', 'span_id', IS_PROGRESS)];

  const others = rowsOf('logs', 'span_id', `NOT (${IS_PROGRESS})`);
  for (const row of others) database.run('UPDATE logs SET packed = ? WHERE id = ?', compress(jsonOf(row)), row.id);
  const head = { key, latestSegment: 0, spans: 0, logs: others.length };
  const records = rows.flat().flatMap(recordsOf);
  records.sort((a, b) => a.arrivedMs - b.arrivedMs);
  for (const [arrivedMs, together] of groupBy(records, (record) => record.arrivedMs)) {
    const saved = saveSegments(database, head, together, (origin) => originIds.get(origin) as number, arrivedMs);
    head.latestSegment = saved.latestSegment;
    head.spans += saved.spans;
    head.logs += saved.progress;
  }
  database.run(
    'UPDATE traces SET latest_segment = @latestSegment, span_total = @spans, log_total = @logs WHERE id = @key',
    head,
  );
  // Now, so that the next trace's segments take the same pages.
  database.run(`DELETE FROM logs WHERE trace = ? AND ${IS_PROGRESS}`, key);
  for (const table of OLD_TABLES) database.run(`DELETE FROM ${table} WHERE trace = ?`, key);
}
