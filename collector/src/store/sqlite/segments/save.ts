import { hash } from 'node:crypto';
import type { Origin } from '../../../model/records.js';
import { isCopy } from '../../spans.js';
import type { Database } from '../database.js';
import { type Contents, cacheOf, caches } from './cache.js';
import { DIGEST_DIGITS, ID_DIGITS, isSpan, OFFSET_DIGITS, type SegmentRecord, splitHex, toFields } from './layout.js';
import { OWN_SEGMENT, type Place, pack } from './packing.js';

/** So that reading one span never means reading very many. */
const RECORDS_PER_SEGMENT = 200;

/** A trace's row. `latestSegment` is 0 while it has none. */
export interface TraceHead {
  key: number;
  latestSegment: number;
}

const digestOf = (text: string): string => hash('sha256', text, 'hex').slice(0, DIGEST_DIGITS);

export interface Saved {
  latestSegment: number;
  spans: number;
  progress: number;
  /** Spans that were stored already, and have given way to the SDK's copy. */
  replaced: number;
}

/** Stores those that are new. The caller must keep `latestSegment` in the trace's row. */
export function saveSegments(
  database: Database,
  trace: TraceHead,
  records: SegmentRecord[],
  saveOrigin: (origin: Origin) => number,
  arrivedMs: number,
): Saved {
  const cache = cacheOf(database);
  const cached = cache.contents.get(trace.key);
  const contents = cached?.latestSegment === trace.latestSegment ? cached : readContents(database, trace);
  // Out of the cache while it runs ahead of the rows.
  cache.contents.delete(trace.key);

  const saved = { latestSegment: trace.latestSegment, spans: 0, progress: 0, replaced: 0 };
  const fresh: Fresh[] = [];
  for (const record of records) {
    const origin = saveOrigin(record.origin);
    if (isSpan(record)) {
      const wasCopy = contents.spans.get(record.spanId);
      if (wasCopy || (wasCopy === false && !isCopy(record))) continue;
      contents.spans.set(record.spanId, isCopy(record));
      saved[wasCopy === undefined ? 'spans' : 'replaced']++;
      fresh.push({ record, origin, digest: '' });
    } else {
      // A log record has no id, so a repeat is told by its content.
      const digest = digestOf(record.spanId + JSON.stringify(toFields(record, origin)));
      if (contents.progress.has(digest)) continue;
      contents.progress.add(digest);
      saved.progress++;
      fresh.push({ record, origin, digest });
    }
    if (contents.origins.has(origin)) continue;
    database.run('INSERT OR IGNORE INTO trace_origins VALUES (?, ?)', trace.key, origin);
    contents.origins.add(origin);
  }
  for (let at = 0; at < fresh.length; at += RECORDS_PER_SEGMENT)
    saved.latestSegment = addSegment(
      database,
      trace.key,
      contents,
      fresh.slice(at, at + RECORDS_PER_SEGMENT),
      arrivedMs,
    );
  contents.latestSegment = saved.latestSegment;
  if (saved.latestSegment !== 0) cache.contents.set(trace.key, contents);
  return saved;
}

interface Fresh {
  record: SegmentRecord;
  origin: number;
  /** Of a progress record. */
  digest: string;
}

function addSegment(database: Database, trace: number, contents: Contents, fresh: Fresh[], arrivedMs: number): number {
  const ordered = [...fresh.filter(({ digest }) => digest === ''), ...fresh.filter(({ digest }) => digest !== '')];
  let [spanIds, copyIds, progressIds, bodies] = ['', '', '', ''];
  for (const { record, digest } of ordered) {
    if (!isSpan(record)) progressIds += record.spanId + digest;
    else {
      spanIds += record.spanId;
      if (isCopy(record)) copyIds += record.spanId;
    }
  }
  const own: Place[] = [];
  const { packed, characters } = pack(
    ordered.map(({ record, origin }) => toFields(record, origin)),
    (body, offset) => {
      const digest = digestOf(body);
      const known = contents.bodies.get(digest);
      if (known) return known;
      const place = { segment: OWN_SEGMENT, offset };
      own.push(place);
      contents.bodies.set(digest, place);
      bodies += digest + offset.toString(16).padStart(OFFSET_DIGITS, '0');
      return undefined;
    },
  );
  const id = database.insert(
    'INSERT INTO segments VALUES (NULL, ?, ?, unhex(?), unhex(?), unhex(?), unhex(?), ?)',
    trace,
    arrivedMs,
    spanIds,
    copyIds,
    progressIds,
    bodies,
    packed,
  );
  for (const place of own) place.segment = id;
  const records = ordered.map(({ record }) => ({ ...record, arrivedMs }));
  cacheOf(database).records.set(id, records, { size: characters + 1 });
  return id;
}

function readContents(database: Database, { key, latestSegment }: TraceHead): Contents {
  const contents: Contents = {
    latestSegment,
    spans: new Map(),
    progress: new Set(),
    bodies: new Map(),
    origins: new Set(),
  };
  if (latestSegment === 0) return contents;
  const rows = database.each<{ id: number; spans: string; copies: string; progress: string; bodies: string }>(
    `SELECT id, lower(hex(span_ids)) AS spans, lower(hex(copy_ids)) AS copies, lower(hex(progress_ids)) AS progress,
       lower(hex(bodies)) AS bodies FROM segments WHERE trace = ? ORDER BY id`,
    key,
  );
  for (const row of rows) {
    for (const id of splitHex(row.spans, ID_DIGITS)) contents.spans.set(id, contents.spans.get(id) ?? false);
    for (const id of splitHex(row.copies, ID_DIGITS)) contents.spans.set(id, true);
    for (const one of splitHex(row.progress, ID_DIGITS + DIGEST_DIGITS)) contents.progress.add(one.slice(ID_DIGITS));
    for (const one of splitHex(row.bodies, DIGEST_DIGITS + OFFSET_DIGITS))
      contents.bodies.set(one.slice(0, DIGEST_DIGITS), {
        segment: row.id,
        offset: Number.parseInt(one.slice(DIGEST_DIGITS), 16),
      });
  }
  return contents;
}

export function removeSegments(database: Database, traces: number[]): void {
  const ids = database.ids(
    'DELETE FROM segments WHERE trace IN (SELECT value FROM json_each(?)) RETURNING id',
    JSON.stringify(traces),
  );
  const cache = caches.get(database);
  for (const id of ids) cache?.records.delete(id);
  for (const trace of traces) cache?.contents.delete(trace);
}
