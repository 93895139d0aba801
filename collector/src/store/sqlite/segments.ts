/**
 * The spans and progress records of one trace that arrived together share a row, a *segment*, since a row and a start
 * of the compressor each cost more than a span does. Its text is a list of records, and then the bodies that the trace
 * did not have yet. A record refers to those by number, and to an earlier segment's as `segment.number`.
 */

import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { Attr } from '#sdk/wire/telemetry';
import { memoise } from '../../model/collections.js';
import type { Arrived, LogRecord, Origin, SpanRecord } from '../../model/records.js';
import type { Database } from './database.js';
import { originLoader } from './origins.js';
import { compressAll, decompressAll, escapeText, restoreBodies, toJsonWithBodies } from './packing.js';

/** So that reading one span never means reading very many. */
const RECORDS_PER_SEGMENT = 200;

const CACHED_CHARACTERS = 12 * 1024 * 1024;
const CACHED_IDS = 300_000;

/** In hex digits. Digests are only compared within a trace, where 96 bits keep a collision out of reach. */
const [ID_DIGITS, DIGEST_DIGITS] = [16, 24];

export type SegmentRecord = SpanRecord | (LogRecord & { spanId: string });

export const isSpan = (record: SpanRecord | LogRecord): record is SpanRecord => 'kind' in record;

/** A trace's row. `latestSegment` is 0 while it has none. */
export interface TraceHead {
  key: number;
  latestSegment: number;
}

/** What a trace's segments hold, by which a repeat is told. */
interface Contents {
  latestSegment: number;
  /** Whether it is the SDK's copy of a host's span. */
  spans: Map<string, boolean>;
  progress: Set<string>;
  /** References, by digest. */
  bodies: Map<string, string>;
  origins: Set<number>;
}

interface Cache {
  contents: LRUCache<number, Contents>;
  /** The monitor reads what has just been written. */
  records: LRUCache<number, Arrived<SegmentRecord>[]>;
}

/**
 * Of the connections that write. A rollback leaves nothing wrong in it: contents count only while the trace's row names
 * the same latest segment, and a segment id that is used again has its records replaced.
 */
const caches = new WeakMap<Database, Cache>();

function cacheOf(database: Database): Cache {
  const cache: Cache = caches.get(database) ?? {
    contents: new LRUCache({
      maxSize: CACHED_IDS,
      sizeCalculation: ({ spans, progress, bodies }) =>
        Math.min(20 + spans.size + progress.size + bodies.size, CACHED_IDS),
    }),
    records: new LRUCache({ maxSize: CACHED_CHARACTERS }),
  };
  caches.set(database, cache);
  return cache;
}

const digestOf = (text: string): string => hash('sha256', text, 'hex').slice(0, DIGEST_DIGITS);

function* eachOf(hex: string, digits: number): Generator<string> {
  for (let at = 0; at < hex.length; at += digits) yield hex.slice(at, at + digits);
}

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
      // Only the SDK's copy of a host's span says which call it served, so it is kept whichever comes first.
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

function isCopy({ attributes }: SpanRecord): boolean {
  return attributes[Attr.kind] === 'work' || attributes[Attr.kind] === 'agent';
}

/** Span ids do not compress, and have their own columns. */
function toFields(record: SegmentRecord, origin: number): unknown[] {
  if (!isSpan(record))
    return [origin, record.timeNano, record.severity, record.eventName, record.body, record.attributes];
  const { parentSpanId, name, kind, startNano, endNano, status, statusMessage, attributes, events, links } = record;
  return [origin, parentSpanId, name, kind, startNano, endNano, status, statusMessage, attributes, events, links];
}

function addSegment(database: Database, trace: number, contents: Contents, fresh: Fresh[], arrivedMs: number): number {
  const own = new Map<string, string>();
  const bodies: string[] = [];
  let bodyCharacters = 0;
  const refer = (body: string): string => {
    bodyCharacters += body.length;
    const digest = digestOf(body);
    const known = contents.bodies.get(digest) ?? own.get(digest);
    if (known !== undefined) return known;
    const reference = String(bodies.push(body));
    own.set(digest, reference);
    return reference;
  };
  const ordered = [...fresh.filter(({ digest }) => digest === ''), ...fresh.filter(({ digest }) => digest !== '')];
  let [spanIds, copyIds, progressIds] = ['', '', ''];
  for (const { record, digest } of ordered) {
    if (!isSpan(record)) progressIds += record.spanId + digest;
    else {
      spanIds += record.spanId;
      if (isCopy(record)) copyIds += record.spanId;
    }
  }
  const json = toJsonWithBodies(
    ordered.map(({ record, origin }) => toFields(record, origin)),
    refer,
  );
  const id = database.insert(
    'INSERT INTO segments VALUES (NULL, ?, ?, unhex(?), unhex(?), unhex(?), unhex(?), ?)',
    trace,
    arrivedMs,
    spanIds,
    copyIds,
    progressIds,
    [...own.keys()].join(''),
    compressAll([json, ...bodies]),
  );
  for (const [digest, reference] of own) contents.bodies.set(digest, `${id}.${reference}`);
  const records = ordered.map(({ record }) => ({ ...record, arrivedMs }));
  cacheOf(database).records.set(id, records, { size: json.length + bodyCharacters });
  return id;
}

export interface Segment {
  id: number;
  arrivedMs: number;
  spanIds: string[];
  /** The span of each progress record. */
  progressIds: string[];
}

/** In order of arrival. */
export function listSegments(database: Database, trace: number): Segment[] {
  const rows = database.all<{ id: number; arrivedMs: number; spans: string; progress: string }>(
    `SELECT id, arrived_ms AS arrivedMs, lower(hex(span_ids)) AS spans, lower(hex(progress_ids)) AS progress
     FROM segments WHERE trace = ? ORDER BY id`,
    trace,
  );
  return rows.map(({ id, arrivedMs, spans, progress }) => ({
    id,
    arrivedMs,
    spanIds: [...eachOf(spans, ID_DIGITS)],
    progressIds: [...eachOf(progress, ID_DIGITS + DIGEST_DIGITS)].map((one) => one.slice(0, ID_DIGITS)),
  }));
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
       lower(hex(body_digests)) AS bodies FROM segments WHERE trace = ? ORDER BY id`,
    key,
  );
  for (const row of rows) {
    for (const id of eachOf(row.spans, ID_DIGITS)) contents.spans.set(id, contents.spans.get(id) ?? false);
    for (const id of eachOf(row.copies, ID_DIGITS)) contents.spans.set(id, true);
    for (const one of eachOf(row.progress, ID_DIGITS + DIGEST_DIGITS)) contents.progress.add(one.slice(ID_DIGITS));
    let number = 0;
    for (const digest of eachOf(row.bodies, DIGEST_DIGITS)) contents.bodies.set(digest, `${row.id}.${++number}`);
  }
  return contents;
}

/** Reads the segments of one trace. It holds their texts, so let go of it soon. */
export class SegmentReader {
  readonly #traceId: string;
  readonly #cached: Cache['records'] | undefined;
  readonly #loadOrigin: (id: number) => Origin;
  /** The list of records, and then each body. */
  readonly #partsOf: (id: number) => string[];

  constructor(database: Database, traceId: string, loadOrigin = originLoader(database)) {
    this.#traceId = traceId;
    this.#cached = caches.get(database)?.records;
    this.#loadOrigin = loadOrigin;
    this.#partsOf = memoise((id) => {
      const row = database.get<{ packed: Buffer }>('SELECT packed FROM segments WHERE id = ?', id);
      if (!row) throw new Error(`The store is damaged: segment ${id} is missing`);
      return decompressAll(row.packed);
    });
  }

  /** Quicker than reading its records. */
  hasKey({ id }: Segment, key: string): boolean {
    return (this.#partsOf(id)[0] as string).includes(`${JSON.stringify(key)}:`);
  }

  /** Its spans, and then its progress records. They may be shared, so they must not be changed. */
  read({ id, arrivedMs, spanIds, progressIds }: Segment): Arrived<SegmentRecord>[] {
    const cached = this.#cached?.get(id);
    if (cached) return cached;
    const json = restoreBodies(this.#partsOf(id)[0] as string, (reference) => {
      const dot = reference.indexOf('.');
      const parts = this.#partsOf(dot < 0 ? id : Number(reference.slice(0, dot)));
      return escapeText(parts[Number(reference.slice(dot + 1))] as string);
    });
    const traceId = this.#traceId;
    const records = (JSON.parse(json) as unknown[][]).map((fields, index) => {
      const origin = this.#loadOrigin(fields[0] as number);
      if (index >= spanIds.length) {
        const [, timeNano, severity, eventName, body, attributes] = fields;
        const spanId = progressIds[index - spanIds.length];
        return { origin, traceId, spanId, timeNano, severity, eventName, body, attributes, arrivedMs };
      }
      const [, parentSpanId, name, kind, startNano, endNano, status, statusMessage, attributes, events, links] = fields;
      const spanId = spanIds[index];
      return {
        origin,
        traceId,
        spanId,
        parentSpanId,
        name,
        kind,
        startNano,
        endNano,
        status,
        statusMessage,
        attributes,
        events,
        links,
        arrivedMs,
      };
    }) as Arrived<SegmentRecord>[];
    this.#cached?.set(id, records, { size: json.length });
    return records;
  }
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
