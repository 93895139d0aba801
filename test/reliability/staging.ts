import { spawnSync } from 'node:child_process';
import { expect, onTestFinished } from 'vitest';
import { conversation } from '../../bench/reliability/traffic.js';
import { startCollector } from '../support/collector.js';
import { spansExport } from '../support/otlp-json.js';
import { cliPath, launch, tempDir } from '../support/processes.js';

export function newFolder() {
  const folder = tempDir();
  onTestFinished(folder.remove);
  return folder.path;
}

export async function collectorFor(...options: Parameters<typeof startCollector>) {
  const collector = await startCollector(...options);
  onTestFinished(() => collector.stop());
  return collector;
}

export async function runCli(...args: string[]) {
  const running = launch(process.execPath, [cliPath, ...args]);
  onTestFinished(() => running.stop('SIGKILL'));
  return { code: (await running.exited).code, output: running.output() };
}

export const talk = (user = 'user') => spansExport(conversation(user, 'search', Date.now()));

export async function expectUnavailable(reply: Response, reason: RegExp) {
  expect([reply.status, reply.headers.get('retry-after')]).toEqual([503, '1']);
  expect((await reply.json()).message).toMatch(reason);
}

/** A limit on the size of a process's files fails its writes as a full disk does, and takes no privilege. */
export function limitFileSize(pid: number, bytes: number | 'unlimited') {
  const { status, error } = spawnSync('prlimit', ['--pid', String(pid), `--fsize=${bytes}:`]);
  expect(error ?? status).toBe(0);
}

export const canLimitFileSize = process.env.CI === 'true' || !spawnSync('prlimit', ['--version']).error;
if (!canLimitFileSize) process.stderr.write("Skipping the full disk. It needs prlimit, from Linux's util-linux.\n");
