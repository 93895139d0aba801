import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = dirname(dirname(fileURLToPath(import.meta.url)));

export function readJson(path) {
  return JSON.parse(readFileSync(join(root, path), 'utf8'));
}

/** Ends this process if the command fails. Output goes to standard error, which leaves `npm pack --json` readable. */
export function run(command, args, options = {}) {
  const { status, error } = spawnSync(command, args, { cwd: root, stdio: ['ignore', 2, 2], ...options });
  if (status === 0) return;
  console.error(`Failed: ${[command, ...args].join(' ')}${error ? ` (${error.message})` : ''}`);
  process.exit(status ?? 1);
}

export function runNpm(...args) {
  // On Windows npm is a batch file.
  run('npm', args, { shell: process.platform === 'win32' });
}

/** Runs a program from node_modules, whether or not npm has put it on the PATH. */
export function runTool(packageName, program, args) {
  const folder = join('node_modules', packageName);
  run(process.execPath, [join(folder, readJson(join(folder, 'package.json')).bin[program]), ...args]);
}
