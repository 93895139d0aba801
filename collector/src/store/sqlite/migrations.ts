import type { Database } from './database.js';
import { FORMAT_1 } from './formats/1.js';
import { migrateDerived } from './formats/2-derived.js';
import { migrateRecords } from './formats/2-records.js';

/** SQL, or code. All that a store lacks run in one transaction. */
export type Migration = string | ((database: Database) => void);

/** Each takes the store from the format version of its index to the next. What a released one makes never changes. */
export const MIGRATIONS: readonly Migration[] = [
  FORMAT_1,
  (database) => {
    migrateRecords(database);
    migrateDerived(database);
  },
];
