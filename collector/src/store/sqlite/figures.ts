/** Reads the rollups of calls. */

import { BUCKET_WIDTHS_MS, type BucketRange } from '../../model/buckets.js';
import { groupBy, keyOf, largest, smallest } from '../../model/collections.js';
import { mergeLatencies } from '../../model/latencies.js';
import { addCounts, PackedTally, type Tally } from '../../model/tally.js';
import { END } from '../paging.js';
import type { FigureFilter, Pair, Rollup } from '../store.js';
import type { Database } from './database.js';
import { readCounts } from './rollups.js';
import { readBuckets, slicingFor } from './stamps.js';

/** A longer list is merged before it is kept. */
const UNMERGED_BYTES = 1024;

interface Row extends Omit<Rollup, 'tally'>, Pick<Tally, 'calls' | 'sends' | 'failedSends' | 'messages'> {
  errors: string | null;
  outcomes: string | null;
  latencies: Uint8Array | null;
}

export function findRollups(database: Database, ranges: BucketRange[], filter: FigureFilter): Rollup[] {
  const { caller = null, callee = null, withImported = false, sumBy } = filter;
  const sql = `SELECT min(start_ms) AS startMs, nullif(caller, '') AS caller, callee, sum(calls) AS calls,
      sum(sends) AS sends, sum(failed_sends) AS failedSends, sum(messages) AS messages, group_concat(errors) AS errors,
      group_concat(outcomes) AS outcomes, CAST(group_concat(iif(folded IS NULL, latencies,
        latencies || (SELECT long.latencies FROM folded_latencies long WHERE id = folded)), '') AS BLOB) AS latencies
    FROM rollups WHERE width_ms = @widthMs AND start_ms >= @fromMs AND start_ms < @toMs AND imported <= @imported
      AND (@caller IS NULL OR caller = @caller) AND (@callee IS NULL OR callee = @callee)
    ${typeof sumBy === 'object' ? 'HAVING count(*) > 0' : 'GROUP BY callee, rollups.caller, imported'}`;
  return readBuckets(database, ranges, {
    ...slicingFor('rollups', filter),
    read(slice) {
      let extraBytes = 0;
      const rows = database.all<Row>(sql, { ...slice, caller, callee, imported: Number(withImported) }).map((row) => {
        const joined = row.latencies ?? new Uint8Array();
        const latencies = joined.length > UNMERGED_BYTES ? mergeLatencies([joined]) : joined;
        extraBytes += latencies.length;
        return { startMs: row.startMs, caller: row.caller, callee: row.callee, tally: toTally(row, latencies) };
      });
      return { rows, extraBytes };
    },
  });
}

function toTally({ calls, sends, failedSends, messages, errors, outcomes }: Row, latencies: Uint8Array): Tally {
  const errorsByType = addCounts(new Map<string, number>(), readCounts(errors));
  const taskOutcomes = addCounts(new Map<string, number>(), readCounts(outcomes));
  return new PackedTally({ calls, sends, failedSends, messages, errorsByType, taskOutcomes }, [latencies]);
}

export function getPairs(database: Database, { withImported = false }: FigureFilter): Pair[] {
  const parts = readBuckets(database, [{ widthMs: BUCKET_WIDTHS_MS[2], fromMs: -END, toMs: END }], {
    name: keyOf('pairs', Number(withImported)),
    sliceMs: () => END,
    latestApart: true,
    read: (slice) => ({
      rows: database.all<Pair>(
        `SELECT nullif(caller, '') AS caller, callee, min(first_ms) AS firstMs, max(last_ms) AS lastMs FROM rollups
         WHERE width_ms = @widthMs AND start_ms >= @fromMs AND start_ms < @toMs AND imported <= @imported
         GROUP BY callee, rollups.caller`,
        { ...slice, imported: Number(withImported) },
      ),
    }),
  });
  return [...groupBy(parts, ({ caller, callee }) => keyOf(callee, caller)).values()].map((own) => ({
    ...(own[0] as Pair),
    firstMs: smallest(own.map(({ firstMs }) => firstMs)),
    lastMs: largest(own.map(({ lastMs }) => lastMs)),
  }));
}
