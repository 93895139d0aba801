import type { Database } from '../database.js';

/** Takes raw records from format 1 to format 2. */
export function migrateRecords(_database: Database): void {}
