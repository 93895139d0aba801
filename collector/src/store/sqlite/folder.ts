/** The data folder: who may use it, and whether the file in it can be trusted. */

import { chmodSync, existsSync, mkdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { codeOf, explainFault } from '../faults.js';
import { checkFormat, createPrivately, FILE_NAME, OWNER_ONLY } from './database.js';

const LOCK_NAME = 'a2ascope.lock';

/** Reading every page of a larger file would hold up the start. Damage in it is reported when it is met. */
const FULL_CHECK_BYTES = 128 * 1024 * 1024;

const SMALLEST_PAGE_BYTES = 512;

/**
 * Takes the folder for this process, and returns a function that gives it up. The lock is the operating system's, so it
 * ends with the process. Throws, with the store unchanged, if the folder is in use or its store is not one to write to.
 */
export function claimFolder(folder: string): () => void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const release = lock(folder);
  const path = join(folder, FILE_NAME);
  try {
    inspect(path);
    for (const file of [path, `${path}-wal`, `${path}-shm`]) restrict(file);
  } catch (error) {
    release();
    throw new Error(`Cannot use ${path}: ${explainFault(error)}`, { cause: error });
  }
  return release;
}

/** Node cannot lock a file, but SQLite can. */
function lock(folder: string): () => void {
  const path = join(folder, LOCK_NAME);
  const identity = (): number | undefined => statSync(path, { throwIfNoEntry: false })?.ino;
  for (;;) {
    createPrivately(path);
    const opened = identity();
    const connection = new Sqlite(path, { timeout: 500 });
    try {
      connection.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
    } catch (error) {
      connection.close();
      if (codeOf(error) === 'SQLITE_BUSY') throw new Error(`Another collector is using ${folder}`);
      throw new Error(`Cannot lock ${path}: ${explainFault(error)}`, { cause: error });
    }
    if (identity() === opened) {
      return () => {
        // Windows removes no open file. Elsewhere it must go while it is still held.
        if (process.platform !== 'win32') rmSync(path, { force: true });
        connection.close();
      };
    }
    // Its last holder removed it meanwhile.
    connection.close();
  }
}

function inspect(path: string): void {
  const sizeOf = (file: string): number => statSync(file, { throwIfNoEntry: false })?.size ?? 0;
  const bytes = sizeOf(path);
  // SQLite would take it for new, and delete its log.
  if (bytes < SMALLEST_PAGE_BYTES && bytes + sizeOf(`${path}-wal`) > 0)
    throw new Error('the database is damaged (it is missing or cut short). Restore a backup');
  if (bytes === 0) return;
  const connection = openUntouched(path);
  try {
    checkFormat(connection);
    if (bytes <= FULL_CHECK_BYTES) checkPages(connection);
  } finally {
    connection.close();
  }
}

/** On closing, a connection that may write folds a log into the file, and one that may not leaves an empty log behind. */
export function openUntouched(path: string): Sqlite.Database {
  const readonly = existsSync(`${path}-wal`) || existsSync(`${path}-journal`);
  return new Sqlite(path, { readonly, fileMustExist: true });
}

export function checkPages(connection: Sqlite.Database): void {
  const verdict = String(connection.pragma('quick_check(1)', { simple: true }));
  if (verdict !== 'ok') throw new Sqlite.SqliteError(verdict.split('\n').at(-1) as string, 'SQLITE_CORRUPT');
}

/** A store that was copied into place has whatever mode the copy gave it. */
function restrict(file: string): void {
  try {
    chmodSync(file, OWNER_ONLY);
  } catch (error) {
    // Another's file, or a file system without modes.
    if (!['ENOENT', 'EPERM', 'ENOTSUP'].includes(codeOf(error))) throw error;
  }
}
