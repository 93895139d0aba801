import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { launch, repoRoot } from './processes.js';

/** Commits the working tree to a new repository, so that changes not yet committed are tested too. */
export function snapshotRepository(folder: string): void {
  const git = (cwd: string, ...args: string[]) => execFileSync('git', args, { cwd, encoding: 'utf8' });
  for (const file of git(repoRoot, 'ls-files', '-z', '--cached', '--others', '--exclude-standard').split('\0')) {
    if (file && existsSync(join(repoRoot, file))) cpSync(join(repoRoot, file), join(folder, file));
  }
  const settings = ['user.name=Test', 'user.email=test@example.com', 'commit.gpgsign=false'].flatMap((s) => ['-c', s]);
  git(folder, 'init', '--quiet');
  git(folder, 'add', '.');
  git(folder, ...settings, 'commit', '--quiet', '--no-verify', '--message', 'Snapshot');
}

/**
 * The environment of a user who has no checkout. Install scripts stay on, but better-sqlite3's finds this checkout's
 * binary where it looks for a prebuilt one, which saves minutes of compiling for each install.
 */
export function userEnvironment(prebuildsFolder: string): Record<string, string> {
  const sqlite = join(repoRoot, 'node_modules/better-sqlite3');
  const { version } = JSON.parse(readFileSync(join(sqlite, 'package.json'), 'utf8'));
  const archive = `better-sqlite3-v${version}-node-v${process.versions.modules}-${process.platform}-${process.arch}.tar.gz`;
  mkdirSync(prebuildsFolder, { recursive: true });
  execFileSync('tar', ['-czf', join(prebuildsFolder, archive), '-C', sqlite, 'build/Release/better_sqlite3.node']);
  const path = (process.env.PATH ?? '').split(delimiter).filter((folder) => !folder.includes('node_modules'));
  return {
    PATH: path.join(delimiter),
    NODE_ENV: '',
    NODE_PATH: '',
    npm_config_better_sqlite3_local_prebuilds: prebuildsFolder,
    npm_config_prefer_offline: 'true',
    npm_config_audit: 'false',
    npm_config_fund: 'false',
    npm_config_update_notifier: 'false',
  };
}

/** Resolves to the command's output, or rejects with it. */
export async function succeed(command: string, args: string[], options: Parameters<typeof launch>[2]): Promise<string> {
  const running = launch(command, args, options);
  const { code } = await running.exited;
  if (code !== 0) throw new Error(`${command} ${args.join(' ')} ended with ${code}:\n${running.output()}`);
  return running.output();
}

export function createProject(folder: string): string {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'package.json'), '{ "name": "my-agent", "private": true }');
  return folder;
}
