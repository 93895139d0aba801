/** Looks for what is left of a text in the bytes of a data folder. */

import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { decompress } from '../../collector/src/store/sqlite/compression.js';
import { RECORD_TABLES } from '../../collector/src/store/sqlite/records.js';

export const newWord = () => `w${randomBytes(12).toString('hex')}`;

/** The search index stores a word without the start that it shares with the one before. */
export const plainTrace = (word: string) => Buffer.from(word.slice(-16));

const PIECE_BYTES = 24;

/**
 * Pieces of each compressed record that holds the word, without those that other records have too. Take them before
 * the deletion: a word cannot be seen in compressed bytes, but these can.
 */
export function packedTraces(folder: string, word: string): Buffer[] {
  const file = new Sqlite(join(folder, 'a2ascope.db'), { readonly: true });
  const blobs = RECORD_TABLES.flatMap((table) => file.prepare(`SELECT packed FROM ${table}`).pluck().all() as Buffer[]);
  file.close();
  const own = blobs.filter((blob) => decompress(blob).includes(word));
  const others = Buffer.concat(blobs.filter((blob) => !own.includes(blob)));
  return own
    .flatMap((blob) =>
      Array.from({ length: blob.length / PIECE_BYTES }, (_, index) =>
        blob.subarray(index * PIECE_BYTES, (index + 1) * PIECE_BYTES),
      ),
    )
    .filter((piece) => !others.includes(piece));
}

/** The names of the files that hold any of the pieces. */
export function filesWith(folder: string, pieces: Buffer[]): string[] {
  return readdirSync(folder).filter((name) => {
    const bytes = readFileSync(join(folder, name));
    return pieces.some((piece) => bytes.includes(piece));
  });
}
