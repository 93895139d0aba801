import { randomBytes } from 'node:crypto';
import { closeSync, existsSync, fsyncSync, openSync, realpathSync, renameSync, rmSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { checkFormat, createPrivately, FILE_NAME } from './database.js';
import { checkPages, openUntouched } from './folder.js';

/** Copies one commit of the folder's store, which may be in use. `target` appears only once it is whole and checked. */
export function backUp(folder: string, target: string, overwrite: boolean): { spans: number; bytes: number } {
  const source = join(folder, FILE_NAME);
  if (!existsSync(source)) throw new Error(`there is no store in ${folder}. Name its folder with --data`);
  if (!existsSync(dirname(target))) throw new Error(`the folder ${dirname(target)} does not exist`);
  if (realpathSync(dirname(target)) === realpathSync(folder) && /^a2ascope\.(db|lock)(-|$)/.test(basename(target)))
    throw new Error("that is one of the store's own files");
  const checkTarget = (): void => {
    const existing = statSync(target, { throwIfNoEntry: false });
    if (existing && !existing.isFile()) throw new Error('it exists, and is not a file');
    if (existing && !overwrite) throw new Error('it exists. Add --force to replace it');
  };
  checkTarget();

  const partial = `${target}.${randomBytes(4).toString('hex')}.partial`;
  createPrivately(partial);
  try {
    closing(openUntouched(source), (store) => {
      checkFormat(store);
      // Unlike the backup API, this never starts over when the collector commits, and copies no free page.
      store.prepare('VACUUM INTO ?').run(partial);
    });
    const spans = closing(new Sqlite(partial, { readonly: true }), (copy) => {
      checkPages(copy);
      return copy.prepare(`SELECT value FROM counters WHERE name = 'spans'`).pluck().get() as number;
    });
    sync(partial, 'r+');
    checkTarget();
    renameSync(partial, target);
    if (process.platform !== 'win32') sync(dirname(target), 'r');
    return { spans, bytes: statSync(target).size };
  } finally {
    rmSync(partial, { force: true });
  }
}

function closing<Result>(connection: Sqlite.Database, work: (connection: Sqlite.Database) => Result): Result {
  try {
    return work(connection);
  } finally {
    connection.close();
  }
}

function sync(path: string, flags: string): void {
  const descriptor = openSync(path, flags);
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
