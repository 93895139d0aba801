/** Which traces were imported, and what came with them. */

import { unique } from '../../model/collections.js';
import { IMPORTED_CARDS } from '../history.js';
import type { ImportMark } from '../store.js';
import { bundlesOf, bury, getArrivals, NOTHING, toBundle } from './bundles.js';
import type { Database } from './database.js';
import { getEntries, getValues, removeEntries, saveEntries } from './entries.js';
import { any, sql } from './sql.js';

export async function getImportMarks(db: Database, traceIds: string[]): Promise<Map<string, ImportMark | null>> {
  const arrivals = await getArrivals(db, traceIds);
  // After the records, since a mark is stored before them.
  const marks = await getValues<ImportMark>(db, 'import', [...arrivals.keys()]);
  return new Map(traceIds.flatMap((id) => (arrivals.has(id) ? [[id, marks.get(id) ?? null]] : [])));
}

export async function markImported(db: Database, traceIds: string[], value: ImportMark): Promise<void> {
  await saveEntries(
    db,
    traceIds.map((key) => ({ sort: 'import', key, value })),
  );
  // An empty bundle makes the trace exist, so that it ages even if no record follows.
  const known = await getArrivals(db, traceIds);
  const fresh = unique(traceIds).filter((id) => !known.has(id));
  await db.insert(
    'records',
    fresh.map((id) => toBundle(id, value.importedMs, NOTHING)),
  );
}

export async function dropRecords(db: Database, traceIds: string[]): Promise<void> {
  const arrivals = [...(await getArrivals(db, traceIds))];
  await db.insert(
    'records',
    arrivals.map(([id, arrivedMs]) => toBundle(id, arrivedMs, NOTHING)),
  );
  await bury(db, bundlesOf(db, traceIds, sql`notEmpty(span_ids) OR notEmpty(log_ids) OR new_spans != 0`));
}

/** A snapshot goes with the last of its traces. */
export async function removeImportMarks(db: Database, traceIds: string[]): Promise<void> {
  const marks = await getValues<ImportMark>(db, 'import', traceIds);
  const snapshots = new Set(unique([...marks.values()].map(({ snapshotId }) => snapshotId)));
  const where = any([...snapshots].map((id) => sql`position(value, ${JSON.stringify(id)}) > 0`));
  for (const { key, value } of snapshots.size > 0 ? await getEntries<ImportMark>(db, 'import', { where }) : [])
    if (!marks.has(key)) snapshots.delete(value.snapshotId as string);
  await removeEntries(
    db,
    [...snapshots].flatMap((key) => [
      { sort: 'snapshot', key },
      { sort: 'fact', shelf: IMPORTED_CARDS.name, key },
    ]),
  );
  await removeEntries(
    db,
    [...marks.keys()].map((key) => ({ sort: 'import', key })),
  );
}
