import { closeSync, mkdirSync, openSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { codeOf } from '../faults.js';
import { MIGRATIONS, type Migration } from './migrations.js';

export const FILE_NAME = 'a2ascope.db';

export const OWNER_ONLY = 0o600;

/** "A2AS", which tells our file from another program's. */
const APPLICATION_ID = 0x41324153;

/** One connection, whose statements are prepared once. */
export class Database {
  readonly #connection: Sqlite.Database;
  readonly #transaction: Sqlite.Transaction<(work: () => unknown) => unknown>;
  readonly #statements = new Map<string, Sqlite.Statement>();

  /** Open the writer first: it creates and migrates the file. */
  constructor(folder: string, access: 'write' | 'read', migrations: readonly Migration[] = MIGRATIONS) {
    const path = join(folder, FILE_NAME);
    if (access === 'write') {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      // SQLite gives its journal files the mode of this one.
      createPrivately(path);
    }
    this.#connection = new Sqlite(path, { readonly: access === 'read', timeout: 2000 });
    try {
      this.#transaction = this.#connection.transaction((work) => work());
      if (access === 'write') this.#migrate(prepareForWriting(this.#connection, migrations), migrations);
      // Every commit of the writer empties a reader's cache.
      else this.#connection.pragma('cache_size = -4096');
    } catch (error) {
      this.#connection.close();
      throw Object.assign(new Error(`Cannot use ${path}: ${(error as Error).message}`), { code: codeOf(error) });
    }
  }

  all<Row>(sql: string, ...parameters: unknown[]): Row[] {
    return this.#prepare(sql).all(...parameters) as Row[];
  }

  /** For a read that may stop early. Nothing can be written until it has. */
  each<Row>(sql: string, ...parameters: unknown[]): Iterable<Row> {
    return { [Symbol.iterator]: () => this.#prepare(sql).iterate(...parameters) as Iterator<Row> };
  }

  get<Row>(sql: string, ...parameters: unknown[]): Row | undefined {
    return this.#prepare(sql).get(...parameters) as Row | undefined;
  }

  run(sql: string, ...parameters: unknown[]): void {
    this.#prepare(sql).run(...parameters);
  }

  /** Several statements, without parameters. */
  exec(sql: string): void {
    this.#connection.exec(sql);
  }

  /** Returns the new row's id. */
  insert(sql: string, ...parameters: unknown[]): number {
    return Number(this.#prepare(sql).run(...parameters).lastInsertRowid);
  }

  /** The `id` column of a query's rows. */
  ids<Id = number>(sql: string, ...parameters: unknown[]): Id[] {
    return this.all<{ id: Id }>(sql, ...parameters).map((row) => row.id);
  }

  write<Result>(work: () => Result): Result {
    return this.#transaction.immediate(work) as Result;
  }

  /** Lets several queries see the same commit. */
  read<Result>(work: () => Result): Result {
    return this.#transaction.deferred(work) as Result;
  }

  close(): void {
    this.#connection.close();
  }

  #migrate(version: number, migrations: readonly Migration[]): void {
    if (version === migrations.length) return;
    this.write(() => {
      for (const migration of migrations.slice(version)) {
        if (typeof migration === 'string') this.exec(migration);
        else migration(this);
      }
      this.exec(`PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${migrations.length}`);
    });
    this.#statements.clear();
  }

  #prepare(sql: string): Sqlite.Statement {
    let statement = this.#statements.get(sql);
    if (!statement) {
      statement = this.#connection.prepare(sql);
      this.#statements.set(sql, statement);
    }
    return statement;
  }
}

/** An existing file is not opened: closing it would drop every lock that this process has on it. */
export function createPrivately(path: string): void {
  try {
    closeSync(openSync(path, 'wx', OWNER_ONLY));
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  }
}

/** Throws for a file that is another program's, or a later version's. */
export function checkFormat(
  connection: Sqlite.Database,
  migrations = MIGRATIONS,
): { version: number; isEmpty: boolean } {
  const version = connection.pragma('user_version', { simple: true }) as number;
  const isEmpty = connection.pragma('schema_version', { simple: true }) === 0;
  if (!isEmpty && connection.pragma('application_id', { simple: true }) !== APPLICATION_ID) {
    throw new Error('it is not an a2ascope store');
  }
  if (version > migrations.length) {
    throw new Error(`its format version is ${version}, and this a2ascope reads up to ${migrations.length}. Upgrade it`);
  }
  return { version, isEmpty };
}

/** Returns the file's format version. */
function prepareForWriting(connection: Sqlite.Database, migrations: readonly Migration[]): number {
  const { version, isEmpty } = checkFormat(connection, migrations);
  if (isEmpty) {
    // Both can only be chosen while the file is empty. Incremental vacuum lets freed space go back to the disk.
    connection.pragma('page_size = 16384');
    connection.pragma('auto_vacuum = INCREMENTAL');
  }
  // WAL lets reads go on during a write. FULL syncs every commit, so that a 200 survives a power cut.
  connection.pragma('journal_mode = WAL');
  connection.pragma('synchronous = FULL');
  connection.pragma('journal_size_limit = 67108864');
  connection.pragma('cache_size = -16384');
  // Or the journal of a single statement would spill into a file.
  connection.pragma('temp_store = MEMORY');
  // Always, since a page that moves or splits today would keep a copy of what is deleted tomorrow.
  connection.pragma('secure_delete = ON');
  return version;
}

export function traceKey(database: Database, traceId: string): number | undefined {
  return database.ids('SELECT id FROM traces WHERE trace_id = unhex(?)', traceId)[0];
}
