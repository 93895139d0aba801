import { expect } from 'vitest';
import type { Collector } from '../support/collector.js';
import { cliPath, launch } from '../support/processes.js';

/** Runs a command against a collector, with `input` as its standard input, which is no terminal. */
export async function cli(collector: Pick<Collector, 'url'>, args: string[], input: string | Buffer = '', env = {}) {
  const { child, exited } = launch(process.execPath, [cliPath, ...args], {
    env: { A2ASCOPE_ENDPOINT: collector.url, ...env },
  });
  const printed = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) child[name]?.on('data', (text) => (printed[name] += text));
  child.stdin?.on('error', () => {}).end(input);
  const { code } = await exited;
  return { code, ...printed };
}

export async function download(collector: Collector, path: string): Promise<string> {
  const response = await fetch(`${collector.url}/api/v1${path}`);
  expect(response.status, path).toBe(200);
  return response.text();
}

/** The report, or the refusal. */
export async function upload(collector: Collector, body: string | Buffer) {
  return (await fetch(`${collector.url}/api/v1/imports`, { method: 'POST', body })).json();
}
