import { afterAll } from 'vitest';
import { cliPath, launch, type Running } from '../support/processes.js';

export interface Options {
  env?: Record<string, string>;
  cwd?: string;
}

const started: Running[] = [];
// For those of a test that failed half-way.
afterAll(() => Promise.all(started.map((running) => running.stop())));

/** Starts `a2ascope`, with its two outputs kept apart. */
export function start(args: string[], { env, cwd }: Options = {}) {
  const running = launch(process.execPath, [cliPath, ...args], {
    cwd,
    env: { COLUMNS: '', FORCE_COLOR: '', NO_COLOR: '', ...env },
  });
  started.push(running);
  const printed = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) running.child[name].on('data', (text) => (printed[name] += text));
  return { ...running, printed };
}

export async function a2ascope(args: string[], options?: Options) {
  const { exited, printed } = start(args, options);
  const { code } = await exited;
  return { code, ...printed, json: () => JSON.parse(printed.stdout) };
}

/** All that would act on a terminal, but for the line feed. */
export const ACTIVE = /[^\P{Cc}\n]|\p{Bidi_Control}/u;

export const HOSTILE = '\x1b[2J\x1b]0;owned\x07\x9b31m\u202egnp.exe\r';
