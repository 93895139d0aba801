// Usage: node scripts/fuzz.js [SECONDS]    Fuzzes each property of both languages for that long, from new seeds.

import { join } from 'node:path';
import { root, run } from './commands.js';

const seconds = process.argv[2] ?? '60';
if (!(Number(seconds) > 0)) {
  console.error('Give the seconds for each property, as in: npm run fuzz -- 60');
  process.exit(2);
}
const options = { env: { ...process.env, FUZZ_SECONDS: seconds } };
run(process.execPath, [join(root, 'node_modules/vitest/vitest.mjs'), 'run', 'test/fuzz', '--silent=false'], options);
run(process.execPath, [join(root, 'scripts/python.js'), 'test', '--', '-s', 'tests/pure/test_fuzz.py'], options);
