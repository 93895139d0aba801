/** The one suite that every store passes. Each of these files runs by itself on SQLite, and here on ClickHouse. */

import { describe } from 'vitest';
import { canRunClickHouse, sharedClickHouse } from './clickhouse-engine.js';
import { chooseEngine } from './engine.js';

const SUITE = process.env.A2ASCOPE_TEST_FILES?.split(' ') ?? [
  ...['records', 'monitoring', 'findings', 'alerts', 'removal'].map((name) => `store/contract/${name}`),
  ...['search', 'filters', 'figures', 'open-work'].map((name) => `collector/${name}`),
  ...['retention/expiry', 'sharing/import-history'],
];

describe.runIf(canRunClickHouse())('on ClickHouse', () => {
  chooseEngine(sharedClickHouse().newStorage);
  for (const file of SUITE)
    describe(file, () => import(/* @vite-ignore */ `${import.meta.dirname}/../${file}.test.ts`));
});
