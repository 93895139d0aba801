/** The one suite that every store passes. Each of these files runs by itself on SQLite, and here on ClickHouse. */

import { runOnClickHouse } from './suite.js';

const SUITE = process.env.A2ASCOPE_TEST_FILES?.split(' ') ?? [
  ...['records', 'monitoring', 'findings', 'alerts', 'removal'].map((name) => `store/contract/${name}`),
  ...['search', 'filters', 'figures', 'open-work'].map((name) => `collector/${name}`),
  ...['retention/expiry', 'sharing/import-history'],
];

runOnClickHouse(SUITE);
