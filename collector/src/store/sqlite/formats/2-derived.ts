import type { Database } from '../database.js';

/** Takes what the monitor derives from format 1 to format 2. */
export function migrateDerived(_database: Database): void {}
