/** a2a-sdk makes five spans for each chunk of a stream. Those that arrive together share one row, and lose nothing. */

import { groupBy } from '../../model/collections.js';
import type { Arrived, LogRecord, Origin, SpanRecord } from '../../model/records.js';
import { isPlumbing } from '../../model/stock/a2a-python.js';
import type { Database } from './database.js';
import { originLoader } from './origins.js';
import { compress, decompress } from './packing.js';

const SPAN_ID = /.{16}/g;

/** A search by attribute reads no bundles, so a span that has one gets a row. */
function isBundled(record: SpanRecord | LogRecord): record is SpanRecord {
  const isQueueSpan = 'kind' in record && isPlumbing({ scope: record.origin.scope.name, name: record.name });
  return isQueueSpan && Object.keys(record.attributes).length === 0;
}

/** Stores what it can of one trace's records. Returns how many of those were new, and the records that are left. */
export function saveBundles(
  database: Database,
  records: (SpanRecord | LogRecord)[],
  { trace, arrivedMs }: { trace: number; arrivedMs: number },
  saveOrigin: (origin: Origin) => number,
): { added: number; rest: (SpanRecord | LogRecord)[] } {
  const candidates = records.filter(isBundled);
  if (candidates.length === 0) return { added: 0, rest: records };
  const known = new Set(
    database
      .ids<string>('SELECT lower(hex(span_ids)) AS id FROM span_bundles WHERE trace = ?', trace)
      .flatMap((ids) => ids.match(SPAN_ID) ?? []),
  );
  const hasRow = (spanId: string): boolean =>
    database.get('SELECT 1 FROM spans WHERE trace = ? AND span_id = unhex(?)', trace, spanId) !== undefined;
  const fresh = candidates.filter(({ spanId }) => !known.has(spanId) && known.add(spanId) && !hasRow(spanId));

  const rest = records.filter((record) => !isBundled(record));
  let added = 0;
  for (const [origin, spans] of groupBy(fresh, (span) => saveOrigin(span.origin))) {
    if (spans.length === 1) {
      rest.push(...spans);
      continue;
    }
    const ids = spans.map(({ spanId }) => spanId).join('');
    const fields = spans.map(({ origin: _, traceId: __, spanId: ___, ...others }) => others);
    const packed = compress(JSON.stringify(fields));
    database.run('INSERT INTO span_bundles VALUES (NULL, ?, ?, ?, unhex(?), ?)', trace, origin, arrivedMs, ids, packed);
    added += spans.length;
  }
  return { added, rest };
}

/** With `spanIds`, only those. */
export function getBundled(
  database: Database,
  trace: number | undefined,
  traceId: string,
  spanIds?: string[],
): Arrived<SpanRecord>[] {
  const rows = database.all<{ origin: number; arrivedMs: number; ids: string; packed: Buffer }>(
    'SELECT origin, arrived_ms AS arrivedMs, lower(hex(span_ids)) AS ids, packed FROM span_bundles WHERE trace = ?',
    trace ?? null,
  );
  if (rows.length === 0) return [];
  const loadOrigin = originLoader(database);
  const wanted = spanIds && new Set(spanIds.map((id) => id.toLowerCase()));
  const isWanted = (id: string): boolean => wanted?.has(id) ?? true;
  return rows.flatMap(({ origin, arrivedMs, ids, packed }) => {
    const own = ids.match(SPAN_ID) ?? [];
    const fields: SpanRecord[] = own.some(isWanted) ? JSON.parse(decompress(packed)) : [];
    return fields
      .map((span, index) => Object.assign(span, { traceId, spanId: own[index], arrivedMs, origin: loadOrigin(origin) }))
      .filter(({ spanId }) => isWanted(spanId));
  });
}

export function countBundled(database: Database, traces: number[]): number {
  const sql =
    'SELECT total(length(span_ids)) / 8 AS id FROM span_bundles WHERE trace IN (SELECT value FROM json_each(?))';
  return database.ids(sql, JSON.stringify(traces))[0] ?? 0;
}
