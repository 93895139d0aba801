import { LRUCache } from 'lru-cache';
import type { Arrived } from '../../../model/records.js';
import type { Database } from '../database.js';
import type { SegmentRecord } from './layout.js';
import type { Place } from './packing.js';

const CACHED_CHARACTERS = 5 * 1024 * 1024;
const CACHED_IDS = 100_000;

/** What a trace's segments hold, by which a repeat is told. */
export interface Contents {
  latestSegment: number;
  /** Whether it is the SDK's copy of a host's span. */
  spans: Map<string, boolean>;
  progress: Set<string>;
  /** By digest. */
  bodies: Map<string, Place>;
  origins: Set<number>;
}

export interface Cache {
  contents: LRUCache<number, Contents>;
  /** The monitor reads what has just been written. */
  records: LRUCache<number, Arrived<SegmentRecord>[]>;
}

/**
 * Of the connections that write. A rollback leaves nothing wrong in it: contents count only while the trace's row names
 * the same latest segment, and a segment id that is used again has its records replaced.
 */
export const caches = new WeakMap<Database, Cache>();

export function cacheOf(database: Database): Cache {
  const cache: Cache = caches.get(database) ?? {
    contents: new LRUCache({
      maxSize: CACHED_IDS,
      sizeCalculation: ({ spans, progress, bodies }) =>
        Math.min(30 + spans.size + progress.size + bodies.size, CACHED_IDS / 2),
    }),
    records: new LRUCache({ maxSize: CACHED_CHARACTERS }),
  };
  caches.set(database, cache);
  return cache;
}
