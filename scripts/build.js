// Usage: node scripts/build.js [--force] [PART…]
// Builds the parts that have changed since they were last built.

import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root, runTool } from './commands.js';

const SHARED_INPUTS = ['package-lock.json', 'tsconfig.base.json'];
// Outputs, and what only Python reads or writes.
const NOT_INPUTS = /^(dist|node_modules|python|__pycache__|\.?venv|\.\w+_cache|.*\.py)$/;
const STAMPS = join(root, 'node_modules/.cache/a2ascope');

// In build order: the collector compiles against the SDK's declarations.
const PARTS = [
  { name: 'sdk', uses: [], build: compile },
  { name: 'collector', uses: ['sdk'], build: compile },
  { name: 'examples', uses: [], build: compile },
  { name: 'dashboard', uses: ['sdk', 'collector/src'], build: bundle },
];

function compile(name) {
  runTool('typescript', 'tsc', ['-p', name]);
  // tsc leaves the output of a deleted source behind, and `npm pack` would ship it.
  const stem = (path) => path.replace(/(\.d)?\.[cm]?[jt]s(\.map)?$/, '');
  const sources = new Set(filesIn(join(name, 'src')).map(stem));
  for (const output of filesIn(join(name, 'dist'))) {
    if (!sources.has(stem(output).replace('dist', 'src'))) rmSync(join(root, output));
  }
}

function bundle(name) {
  runTool('vite', 'vite', ['build', name, '--logLevel', 'warn']);
}

function filesIn(path) {
  const stats = statSync(join(root, path), { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats ? [path] : [];
  return readdirSync(join(root, path))
    .filter((name) => !NOT_INPUTS.test(name))
    .sort()
    .flatMap((name) => filesIn(join(path, name)));
}

function fingerprint(paths) {
  const hash = createHash('sha256');
  for (const file of paths.flatMap(filesIn).filter((path) => !/\.test\.tsx?$/.test(path))) {
    hash.update(file).update(readFileSync(join(root, file)));
  }
  return hash.digest('hex');
}

const force = process.argv.includes('--force');
const wanted = process.argv.slice(2).filter((arg) => arg !== '--force');
const unknown = wanted.find((name) => !PARTS.some((part) => part.name === name));
if (unknown) {
  console.error(`There is no part named ${unknown}. The parts are ${PARTS.map((part) => part.name).join(', ')}.`);
  process.exit(2);
}
if (!existsSync(join(root, 'node_modules/typescript'))) {
  console.error(`The build tools are not installed. Run "npm ci --include=dev" in ${root}.`);
  process.exit(1);
}

for (const { name, uses, build } of PARTS) {
  if (wanted.length > 0 && !wanted.includes(name)) continue;
  const stamp = join(STAMPS, name);
  const inputs = fingerprint([name, ...uses, ...SHARED_INPUTS]);
  const isBuilt = existsSync(join(root, name, 'dist')) && existsSync(stamp) && readFileSync(stamp, 'utf8') === inputs;
  if (isBuilt && !force) continue;
  console.error(`Building ${name}`);
  rmSync(stamp, { force: true });
  build(name);
  mkdirSync(STAMPS, { recursive: true });
  writeFileSync(stamp, inputs);
}
