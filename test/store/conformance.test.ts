/** The one suite that every store passes. Each of these files runs by itself on SQLite, and here on ClickHouse. */

import { describe } from 'vitest';
import { canRunClickHouse, sharedClickHouse } from './clickhouse-engine.js';
import { chooseEngine } from './engine.js';

const SUITE = process.env.A2ASCOPE_TEST_FILES?.split(' ') ?? ['collector/search'];

describe.runIf(canRunClickHouse())('on ClickHouse', () => {
  chooseEngine(sharedClickHouse().newStorage);
  for (const file of SUITE)
    describe(file, () => import(/* @vite-ignore */ `${import.meta.dirname}/../${file}.test.ts`));
});
