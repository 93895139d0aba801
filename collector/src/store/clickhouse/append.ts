/** Stores what arrives. Any number of collectors do this at once. */

import { groupBy } from '../../model/collections.js';
import { type Heartbeat, readHeartbeat } from '../../model/instances.js';
import type { Arrived, Batch, LogRecord, SpanRecord } from '../../model/records.js';
import { isCopy } from '../spans.js';
import type { Removal } from '../store.js';
import { bundlesOf, type Contents, logDigester, toBundle } from './bundles.js';
import { type Database, together } from './database.js';
import { getValues } from './entries.js';
import { addToFeed } from './feed.js';
import { saveHeartbeats } from './instances.js';
import { saveLooseLogs } from './logs.js';
import { savePoints } from './metrics.js';
import { sql } from './sql.js';

/** One span of a large trace can be read without the rest. */
const RECORDS_PER_BUNDLE = 256;

export function append(db: Database, { spans, logs, metrics }: Batch, arrivedMs: number): Promise<void> {
  const heartbeats: Heartbeat[] = [];
  const kept = logs.filter((log) => {
    const heartbeat = readHeartbeat(log);
    if (heartbeat) heartbeats.push(heartbeat);
    return !heartbeat;
  });
  const traced = [...spans, ...kept.filter(({ traceId }) => traceId !== null)];
  return together(
    // A heartbeat says that all before it has arrived, so it must not be seen sooner.
    saveRecords(db, traced, () => arrivedMs).then(() => saveHeartbeats(db, heartbeats, arrivedMs)),
    saveLooseLogs(
      db,
      kept.flatMap((log): Arrived<LogRecord>[] => (log.traceId === null ? [{ ...log, arrivedMs }] : [])),
    ),
    savePoints(
      db,
      metrics.map((metric) => ({ ...metric, arrivedMs })),
    ),
  );
}

interface Known {
  trace_id: string;
  span_ids: string[];
  copy_ids: string[];
  log_ids: string[];
}

export async function saveRecords<Record extends SpanRecord | LogRecord>(
  db: Database,
  records: Record[],
  arrivalOf: (record: Record) => number,
): Promise<void> {
  if (records.length === 0) return;
  const byTrace = groupBy(records, ({ traceId }) => traceId as string);
  const traceIds = [...byTrace.keys()];
  const [stored, removals] = await Promise.all([
    db.select<Known>(sql`SELECT trace_id, span_ids, copy_ids, log_ids FROM ${bundlesOf(db, traceIds)}`),
    getValues<Removal>(db, 'removal', traceIds),
  ]);
  const known = groupBy(stored, (row) => row.trace_id);
  // A span repeats its request, so one that ends after the deletion would bring the text back.
  for (const [traceId, { reason }] of removals)
    if (reason === 'deleted' && !known.has(traceId)) byTrace.delete(traceId);

  const digestOf = logDigester();
  const bundles = [...byTrace].flatMap(([traceId, own]) => {
    const sift = sifter(known.get(traceId) ?? [], digestOf);
    return [...groupBy(own, arrivalOf)].flatMap(([arrivedMs, arrived]) =>
      Array.from({ length: Math.ceil(arrived.length / RECORDS_PER_BUNDLE) }, (_, index) =>
        sift(arrived.slice(index * RECORDS_PER_BUNDLE, (index + 1) * RECORDS_PER_BUNDLE)),
      ).flatMap((news) => (news.spans.length + news.logs.length > 0 ? toBundle(traceId, arrivedMs, news) : [])),
    );
  });
  await db.insert('records', bundles);
  // Even what was known: the attempt that stored it may have failed before it got here.
  await addToFeed(
    db,
    [...byTrace].map(([traceId, { length }]) => [traceId, length]),
  );
}

/** The function that it returns keeps those of a trace's records that are not yet stored or kept. */
function sifter(
  rows: Known[],
  digestOf: (log: LogRecord) => string,
): (records: (SpanRecord | LogRecord)[]) => Contents {
  const setOf = (ids: (row: Known) => string[]): Set<string> => new Set(rows.flatMap(ids));
  const [spanIds, copyIds] = [setOf((row) => row.span_ids), setOf((row) => row.copy_ids)];
  const logIds = setOf((row) => row.log_ids);
  const addTo = (ids: Set<string>, id: string): boolean => ids.size < ids.add(id).size;
  return (records) => {
    const news: Contents = { spans: [], logs: [], newSpans: 0 };
    for (const record of records) {
      if ('kind' in record) {
        const isNew = addTo(spanIds, record.spanId);
        const isNewCopy = isCopy(record) && addTo(copyIds, record.spanId);
        if (isNew) news.newSpans += 1;
        if (isNew || isNewCopy) news.spans.push(record);
      } else {
        const digest = digestOf(record);
        if (addTo(logIds, digest)) news.logs.push([digest, record]);
      }
    }
    return news;
  };
}
