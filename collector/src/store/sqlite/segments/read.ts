import { memoise } from '../../../model/collections.js';
import type { Arrived, Origin, Value } from '../../../model/records.js';
import type { Database } from '../database.js';
import { originLoader } from '../origins.js';
import { type Cache, caches } from './cache.js';
import { DIGEST_DIGITS, ID_DIGITS, type SegmentRecord, splitHex, toProgress, toSpan } from './layout.js';
import { mayHaveKey, type Opened, open, unpack } from './packing.js';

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
    spanIds: splitHex(spans, ID_DIGITS),
    progressIds: splitHex(progress, ID_DIGITS + DIGEST_DIGITS).map((one) => one.slice(0, ID_DIGITS)),
  }));
}

/** Reads the segments of one trace. It holds their texts, so let go of it soon. */
export class SegmentReader {
  readonly #traceId: string;
  readonly #cached: Cache['records'] | undefined;
  readonly #loadOrigin: (id: number) => Origin;
  readonly #open: (id: number) => Opened;

  constructor(database: Database, traceId: string, loadOrigin = originLoader(database)) {
    this.#traceId = traceId;
    this.#cached = caches.get(database)?.records;
    this.#loadOrigin = loadOrigin;
    this.#open = memoise((id) => {
      const row = database.get<{ packed: Buffer }>('SELECT packed FROM segments WHERE id = ?', id);
      if (!row) throw new Error(`The store is damaged: segment ${id} is missing`);
      return open(row.packed);
    });
  }

  /** Quicker than reading its records. */
  mayHaveKey({ id }: Segment, key: string): boolean {
    return mayHaveKey(this.#open(id), key);
  }

  /** Its spans, and then its progress records. They may be shared, so they must not be changed. */
  read({ id, arrivedMs, spanIds, progressIds }: Segment, wanted?: ReadonlySet<string>): Arrived<SegmentRecord>[] {
    const ids = [...spanIds, ...progressIds];
    const isWanted = (index: number): boolean => wanted?.has(ids[index] as string) ?? true;
    if (wanted && !ids.some((spanId) => wanted.has(spanId))) return [];
    const cached = this.#cached?.get(id);
    if (cached) return wanted ? cached.filter((_, index) => isWanted(index)) : cached;
    const { value, characters } = unpack(this.#open(id), (segment) => this.#open(segment).text, isWanted);
    const records: Arrived<SegmentRecord>[] = [];
    for (const [index, fields] of (value as (Value[] | null)[]).entries()) {
      if (!fields) continue;
      const spanId = ids[index] as string;
      const known = { origin: this.#loadOrigin(fields[0] as number), traceId: this.#traceId, spanId, arrivedMs };
      records.push(index < spanIds.length ? toSpan(fields, known) : toProgress(fields, known));
    }
    if (!wanted) this.#cached?.set(id, records, { size: characters + 1 });
    return records;
  }
}
