/** Gives freed space back to the disk, and overwrites what was in it. */

import { statSync } from 'node:fs';
import type { Space } from '../store.js';
import type { Database } from './database.js';

const PAGES_PER_STEP = 128;
const INDEX_PAGES_PER_STEP = 64;

const pragma = (database: Database, name: string): number => Object.values(database.get(`PRAGMA ${name}`) as object)[0];

function pathOf(database: Database): string {
  return (database.get('PRAGMA database_list') as { file: string }).file;
}

export function measureSpace(database: Database): Space {
  const pageBytes = pragma(database, 'page_size');
  const freeBytes = pragma(database, 'freelist_count') * pageBytes;
  const path = pathOf(database);
  const sizeOf = (file: string): number => statSync(file, { throwIfNoEntry: false })?.size ?? 0;
  return {
    usedBytes: pragma(database, 'page_count') * pageBytes - freeBytes,
    freeBytes,
    diskBytes: sizeOf(path) + sizeOf(`${path}-wal`),
  };
}

export function reclaimSpace(database: Database): boolean {
  if (database.write(() => mergeIndex(database, INDEX_PAGES_PER_STEP))) return false;
  const pages = Math.min(pragma(database, 'freelist_count'), PAGES_PER_STEP);
  if (pages === 0) {
    // If a reader is in the way, the next checkpoint shrinks the file.
    emptyLog(database);
    return true;
  }
  database.write(() => {
    // Each step of this statement frees one page, and `run` takes one step.
    for (let page = 0; page < pages; page++) database.run('PRAGMA incremental_vacuum(1)');
  });
  return false;
}

/** FTS5 only marks a deleted text, and drops its words when it merges their segment. Returns whether it did any work. */
function mergeIndex(database: Database, pages: number): boolean {
  const changes = (): number => database.ids('SELECT total_changes() AS id')[0] as number;
  const before = changes();
  database.run(`INSERT INTO search_words (search_words, rank) VALUES ('merge', ${pages})`);
  return changes() - before > 1;
}

/** False when a reader still needs the WAL. Waiting for it would hold up ingest. */
function emptyLog(database: Database): boolean {
  const timeoutMs = pragma(database, 'busy_timeout');
  pragma(database, 'busy_timeout = 20');
  try {
    return pragma(database, 'wal_checkpoint(TRUNCATE)') === 0;
  } finally {
    pragma(database, `busy_timeout = ${timeoutMs}`);
  }
}

/** Erases in steps. The count of deletions that are owed is stored, so after a restart it begins again. */
export class Eraser {
  readonly #database: Database;
  #pass: Iterator<boolean> | undefined;

  constructor(database: Database) {
    this.#database = database;
  }

  begin(): void {
    this.#database.run(`INSERT INTO counters VALUES ('erasing', 1) ON CONFLICT DO UPDATE SET value = value + 1`);
  }

  owed(): number {
    return this.#database.ids(`SELECT value AS id FROM counters WHERE name = 'erasing'`)[0] ?? 0;
  }

  step(): boolean {
    const pass = this.#pass ?? this.#steps();
    this.#pass = undefined;
    const { done, value } = pass.next();
    if (!done) this.#pass = pass;
    return done || value;
  }

  *#steps(): Generator<boolean> {
    const database = this.#database;
    const owed = this.owed();
    const merge = (pages: number): boolean => database.write(() => mergeIndex(database, pages));
    // A merge that was under way may have copied the words already.
    while (merge(INDEX_PAGES_PER_STEP)) yield true;
    // No search finds this entry. It makes a second segment, since FTS5 may set aside the merging of a lone one.
    database.run(`INSERT OR REPLACE INTO search_words (rowid, words) VALUES (0, '0')`);
    // A negative count begins to merge all segments into one.
    merge(-INDEX_PAGES_PER_STEP);
    while (merge(INDEX_PAGES_PER_STEP)) yield true;
    while (!emptyLog(database)) yield false;
    database.run(`DELETE FROM counters WHERE name = 'erasing' AND value = ?`, owed);
  }
}
