// Runs the store's tests on a current ClickHouse engine. chDB takes 566 MB, so it is no dependency, and goes in .chdb/.
// Usage: node scripts/chdb.js [ARG…]    Passes the arguments to Vitest.

import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readJson, root, run, runNpm, runTool } from './commands.js';

const VERSION = '3.4.0';
const FOLDER = '.chdb';
const MANIFEST = join(FOLDER, 'node_modules/chdb/package.json');

if (!existsSync(join(root, MANIFEST)) || readJson(MANIFEST).version !== VERSION) {
  mkdirSync(join(root, FOLDER), { recursive: true });
  writeFileSync(join(root, FOLDER, 'package.json'), JSON.stringify({ private: true, dependencies: { chdb: VERSION } }));
  runNpm('install', '--prefix', FOLDER, '--ignore-scripts', '--no-audit', '--no-fund');
}
run(process.execPath, ['scripts/build.js', 'sdk']);
process.env.A2ASCOPE_TEST_CLICKHOUSE = 'chdb';
runTool('vitest', 'vitest', [
  'run',
  'test/store/conformance',
  'test/store/clickhouse/statements',
  ...process.argv.slice(2),
]);
