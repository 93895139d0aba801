import { readFileSync, realpathSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Installation } from '../api/routes/status.js';

const packageFolder = fileURLToPath(new URL('../../..', import.meta.url));

export function describeInstallation(): Installation {
  return {
    version: JSON.parse(readFileSync(join(packageFolder, 'package.json'), 'utf8')).version,
    configurationError: null,
    command: commandFor(join(packageFolder, 'collector', 'bin', 'a2ascope.js')),
    dashboardFolder: join(packageFolder, 'dashboard', 'dist'),
  };
}

/** Never `npx a2ascope`: in another folder that would fetch whatever has the name on npm. */
function commandFor(script: string): string {
  // npm puts node_modules/.bin on the PATH of its scripts, but the user's shell does not have it.
  const folders = (process.env.PATH ?? '').split(delimiter).filter((folder) => !folder.includes('node_modules'));
  if (folders.some((folder) => leadsTo(join(folder, 'a2ascope'), script))) return 'a2ascope';
  if (/^[\w@%+=:,./-]+$/.test(script)) return `node ${script}`;
  return process.platform === 'win32' ? `node "${script}"` : `node '${script.replaceAll("'", `'\\''`)}'`;
}

function leadsTo(link: string, target: string): boolean {
  try {
    return realpathSync(link) === target;
  } catch {
    return false;
  }
}
