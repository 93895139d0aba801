/** Puts in what another store holds, where the contract has no way to. Each call can be repeated. */

import type { Instance } from '../../model/instances.js';
import type { Arrived, Batch, LogRecord, TraceRecords } from '../../model/records.js';
import type { UsageRollup } from '../../model/tally.js';
import type { Removal, Rollup, StoredFinding } from '../store.js';
import { saveRecords } from './append.js';
import type { Database } from './database.js';
import { saveEntries } from './entries.js';
import { saveFindings } from './findings.js';
import { saveInstances } from './instances.js';
import { saveLooseLogs } from './logs.js';
import { savePoints } from './metrics.js';
import { removalEntries } from './removal.js';
import { recomputeRollups, sumShares } from './rollups.js';
import { addAmounts, type Share, shareColumns, shareOfCalls, shareOfUsage } from './shares.js';
import { sql } from './sql.js';

export interface Loader {
  /** Each record keeps its arrival, and the traces go on the feed. Mark those that were imported first. */
  traces(traces: TraceRecords[]): Promise<void>;
  /** Those that are in no trace. */
  logs(logs: Arrived<LogRecord>[]): Promise<void>;
  points(points: Arrived<Batch['metrics'][number]>[]): Promise<void>;
  instances(instances: Instance[]): Promise<void>;
  /** Oldest first, and after the traces. Evidence whose trace was removed is kept. */
  findings(findings: StoredFinding[]): Promise<void>;
  removals(removals: Removal[]): Promise<void>;
  /** Live buckets of the narrowest width, once the feed is read. What they hold beyond the traces' own shares is kept. */
  figures(
    rollups: (Rollup & Partial<Pick<Share, 'firstMs' | 'lastMs'>>)[],
    usage: UsageRollup[],
    arrivedMs: number,
  ): Promise<void>;
}

export function loaderOf(db: Database): Loader {
  return {
    traces: (traces) =>
      saveRecords(
        db,
        traces.flatMap(({ spans, logs }) => [...spans, ...logs]),
        ({ arrivedMs }) => arrivedMs,
      ),
    logs: (logs) => saveLooseLogs(db, logs),
    points: (points) => savePoints(db, points),
    instances: (instances) =>
      saveInstances(
        db,
        instances.map((instance) => ({ instance, edits: 0, unjudged: false })),
      ),
    findings: (findings) =>
      db.write(() =>
        saveFindings(
          db,
          findings.map(({ muted: _, ...finding }) => finding),
          true,
        ),
      ),
    removals: (removals) => saveEntries(db, removals.flatMap(removalEntries)),
    figures(rollups, usage, arrivedMs) {
      const calls = rollups.map(({ firstMs, lastMs, ...rollup }) => {
        return { ...shareOfCalls(rollup, false), firstMs: firstMs ?? rollup.startMs, lastMs: lastMs ?? rollup.startMs };
      });
      return db.write(() => saveRemainders(db, [...calls, ...usage.map((one) => shareOfUsage(one, false))], arrivedMs));
    },
  };
}

/** No trace has this ordinal. */
const NOBODY = 0;

async function saveRemainders(db: Database, totals: Share[], arrivedMs: number): Promise<void> {
  const sumOf = await sumShares(db, totals, sql`owner != ${NOBODY}`);
  const remainders = totals.flatMap((total) => {
    addAmounts(total.amounts, sumOf(total).amounts, -1);
    const amounts = new Map([...total.amounts].filter(([, amount]) => amount > 0));
    return amounts.has('calls') ? { ...total, amounts } : [];
  });
  await db.replace(
    'shares',
    remainders.map((one) => ({ start_ms: one.startMs, series: one.series, owner: NOBODY, ...shareColumns(one) })),
  );
  await recomputeRollups(
    db,
    remainders.map((share) => ({ ...share, arrivedMs })),
  );
}
