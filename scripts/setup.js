// Takes a checkout from any state, a fresh clone included, to installed and built. It may use nothing from npm.

import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readJson, root, runNpm } from './commands.js';

const manifest = readJson('package.json');

function isSupportedNode() {
  const [major, minor] = process.versions.node.split('.').map(Number);
  return major > 22 || (major === 22 && minor >= 12) || (major === 20 && minor >= 19);
}

function isInstalled() {
  const locked = readJson('package-lock.json').packages;
  return Object.keys({ ...manifest.dependencies, ...manifest.devDependencies }).every((name) => {
    const installed = `node_modules/${name}/package.json`;
    return existsSync(join(root, installed)) && readJson(installed).version === locked[`node_modules/${name}`]?.version;
  });
}

/** It does not after an install with scripts off, or after a change of Node version. */
function sqliteLoads() {
  const probe = "new (require('better-sqlite3'))(':memory:').close()";
  return spawnSync(process.execPath, ['-e', probe], { cwd: root, stdio: 'ignore' }).status === 0;
}

if (!isSupportedNode()) {
  console.error(`a2ascope needs Node ${manifest.engines.node}. This is ${process.version}.`);
  process.exit(1);
}
if (!isInstalled()) {
  console.error('Installing dependencies. This takes a few minutes where SQLite has to be compiled.');
  runNpm(existsSync(join(root, 'node_modules')) ? 'install' : 'ci', '--include=dev', '--no-audit', '--no-fund');
}
if (!sqliteLoads()) {
  runNpm('rebuild', 'better-sqlite3');
  if (!sqliteLoads()) {
    console.error('better-sqlite3 does not load. Build it with: npm rebuild better-sqlite3 --ignore-scripts=false');
    process.exit(1);
  }
}
runNpm('run', '--silent', 'build');
