/** Writes the search index. An entry is a text of one trace, or a piece of a long one. Entries are numbered as they come. */

import { floorTo } from '../../model/buckets.js';
import type { DerivedTrace } from '../store.js';
import type { Database } from './database.js';
import { piecesOf, wordsOf } from './search-words.js';
import { shortDigestOf } from './short-digest.js';

/** `search_zones` says when the conversations in each run of this many entries began, so a search can start at the newest. */
export const ZONE_ENTRIES = 512;
/** A zone has a row for each such period, so that one old conversation with a new turn does not stretch its times. */
export const PERIOD_MS = 3_600_000;

export const zoneOf = (entry: number): number => Math.floor(entry / ZONE_ENTRIES);

/** The counter keeps the number of an entry that has gone from being used again. */
export function lastEntryOf(database: Database): number {
  return database.ids(
    `SELECT max(coalesce((SELECT max(entry) FROM search_links), 0),
       coalesce((SELECT value FROM counters WHERE name = 'search_entries'), 0)) AS id`,
  )[0] as number;
}

interface Link {
  entry: number;
  digest: number;
  spans: string;
}

/** The changes of one transaction. FTS5 writes a segment whenever some other statements run, so they reach it last. */
export class IndexWriter {
  readonly #database: Database;
  readonly #added = new Map<number, string>();
  readonly #unlinked = new Set<number>();
  readonly #zones = new Map<string, { zone: number; firstMs: number; lastMs: number }>();
  #lastEntry: number;

  constructor(database: Database) {
    this.#database = database;
    this.#lastEntry = lastEntryOf(database);
  }

  /** `startMs` is that of the trace's conversation. */
  save(trace: number, { id, searchTexts }: DerivedTrace, startMs: number | undefined): void {
    const stale = new Map(this.#linksOf(trace).map((link) => [link.digest, link]));
    const wanted = new Map<number, { piece: string; head: number | null; spans: string }>();
    for (const { text, spans } of searchTexts) {
      const listed = spans.map(({ traceId, spanId }) => (traceId === id ? spanId : traceId + spanId)).join();
      let head: number | null = null;
      for (const piece of piecesOf(text)) {
        const digest = shortDigestOf(head === null ? piece : head + piece);
        wanted.set(digest, { piece, head, spans: listed });
        head ??= digest;
      }
    }
    const entries = [...wanted].map(([digest, { piece, head, spans }]) => {
      const known = stale.get(digest);
      stale.delete(digest);
      if (known) {
        if (known.spans !== spans)
          this.#database.run(
            'UPDATE search_links SET spans = ? WHERE trace = ? AND entry = ?',
            spans,
            trace,
            known.entry,
          );
        return known.entry;
      }
      const entry = ++this.#lastEntry;
      this.#database.run('INSERT INTO search_links VALUES (?, ?, ?, ?, ?)', trace, entry, digest, head, spans);
      this.#added.set(entry, piece);
      return entry;
    });
    for (const { entry } of stale.values()) this.#unlink(trace, entry);
    if (startMs !== undefined) this.#place(entries, startMs);
  }

  /** For a conversation whose start has changed. */
  move(conversation: number, startMs: number): void {
    const sql = 'SELECT entry AS id FROM trace_summaries CROSS JOIN search_links USING (trace) WHERE conversation = ?';
    this.#place(this.#database.ids(sql, conversation), startMs);
  }

  remove(trace: number): void {
    for (const { entry } of this.#linksOf(trace)) this.#unlink(trace, entry);
  }

  finish(): void {
    const database = this.#database;
    for (const { zone, firstMs, lastMs } of this.#zones.values()) {
      database.run(
        `INSERT INTO search_zones VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE
         SET first_ms = min(first_ms, excluded.first_ms), last_ms = max(last_ms, excluded.last_ms)
         WHERE excluded.first_ms < first_ms OR excluded.last_ms > last_ms`,
        ...[zone, floorTo(firstMs, PERIOD_MS), firstMs, lastMs],
      );
    }
    const isUnused = (from: number, count: number): boolean =>
      !database.get('SELECT 1 FROM search_links WHERE entry >= ? AND entry < ?', from, from + count);
    // In format 1, traces shared the entry of a text that they had in common.
    const unused = [...this.#unlinked].filter((entry) => isUnused(entry, 1)).sort((a, b) => a - b);
    if (unused.length > 0)
      database.run(`INSERT OR REPLACE INTO counters VALUES ('search_entries', ?)`, this.#lastEntry);
    for (const zone of new Set(unused.map(zoneOf))) {
      if (isUnused(zone * ZONE_ENTRIES, ZONE_ENTRIES)) database.run('DELETE FROM search_zones WHERE zone = ?', zone);
    }
    // A number is bound as a float, by which FTS5 cannot seek.
    for (const entry of unused) {
      if (!this.#added.delete(entry)) database.run('DELETE FROM search_words WHERE rowid = CAST(? AS INTEGER)', entry);
    }
    for (const [entry, piece] of this.#added)
      database.run('INSERT INTO search_words (rowid, words) VALUES (?, ?)', entry, wordsOf(piece));
  }

  #linksOf(trace: number): Link[] {
    return this.#database.all('SELECT entry, digest, spans FROM search_links WHERE trace = ?', trace);
  }

  #unlink(trace: number, entry: number): void {
    this.#database.run('DELETE FROM search_links WHERE trace = ? AND entry = ?', trace, entry);
    this.#unlinked.add(entry);
  }

  #place(entries: number[], startMs: number): void {
    for (const zone of new Set(entries.map(zoneOf))) {
      const key = `${zone} ${floorTo(startMs, PERIOD_MS)}`;
      const { firstMs = startMs, lastMs = startMs } = this.#zones.get(key) ?? {};
      this.#zones.set(key, { zone, firstMs: Math.min(firstMs, startMs), lastMs: Math.max(lastMs, startMs) });
    }
  }
}
