/** Which traces were imported, and what came with them. */

import type { ImportMark, Snapshot } from '../store.js';
import { type Database, traceKey } from './database.js';
import { addTrace, removeRecords } from './records.js';

export function getImportMarks(database: Database, traceIds: string[]): Map<string, ImportMark | null> {
  const rows = database.all<{ traceId: string; importedMs: number | null; snapshotId: string | null }>(
    `SELECT value AS traceId, imported_ms AS importedMs, snapshot AS snapshotId
     FROM json_each(?) CROSS JOIN traces ON trace_id = unhex(value) LEFT JOIN imported_traces ON trace = traces.id`,
    JSON.stringify(traceIds),
  );
  return new Map(
    rows.map(({ traceId, importedMs, snapshotId }) => [
      traceId,
      importedMs === null ? null : { importedMs, snapshotId },
    ]),
  );
}

export function markImported(database: Database, traceIds: string[], { importedMs, snapshotId }: ImportMark): void {
  for (const traceId of traceIds) {
    const trace = traceKey(database, traceId) ?? addTrace(database, traceId, importedMs);
    database.run('INSERT OR REPLACE INTO imported_traces VALUES (?, ?, ?)', trace, importedMs, snapshotId);
  }
}

export function getSnapshot(database: Database, id: string): Snapshot | null {
  const row = database.get<{ snapshot: string }>('SELECT snapshot FROM snapshots WHERE id = ?', id);
  return row ? JSON.parse(row.snapshot) : null;
}

export function saveSnapshot(database: Database, snapshot: Snapshot): void {
  database.run('INSERT OR REPLACE INTO snapshots VALUES (?, ?)', snapshot.id, JSON.stringify(snapshot));
}

export function dropRecords(database: Database, traceIds: string[]): void {
  removeRecords(
    database,
    traceIds.flatMap((traceId) => traceKey(database, traceId) ?? []),
  );
}
