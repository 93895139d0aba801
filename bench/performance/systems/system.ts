/** What the benchmark needs of each system, so that it can drive them all alike. */

import { setTimeout as pause } from 'node:timers/promises';
import { launch, type Running } from '../../../test/support/processes.js';
import type { Sample } from '../traffic.js';
import { exposedPorts } from '../usage.js';

export interface Question extends Sample {
  commonWord: string;
  /** By the traffic's clock: the first span, the start of the charts' range, and the present. */
  firstMs: number;
  fromMs: number;
  nowMs: number;
}

export type QueryKind = 'list' | 'rareWord' | 'commonWord' | 'phrase' | 'conversation' | 'overview' | 'agent';

/** Resolves with how many things it found. */
export type Query = (question: Question) => Promise<number>;

export interface Server {
  /** Takes OTLP/HTTP. */
  url: string;
  /** The root of each process tree, by what it does. */
  pids: Record<string, number>;
  /** For a system that acknowledges long before it has caught up: resolves when it has room for more than these many spans. */
  hasRoom?(sentSpans: number): Promise<void>;
  /** Resolves when these many spans, all that were acknowledged, can be queried. */
  caughtUp(sentSpans: number): Promise<void>;
  /** Resolves when nothing is left to do, and rejects if the traffic was misread. */
  finished?(): Promise<void>;
  /** Reads back how many spans it holds, of conversations that were sent whole. */
  count(firstMs: number, lastMs: number): Promise<number>;
  /** Where a system has nothing like a query, it has none here. */
  queries: Partial<Record<QueryKind, Query>>;
  /** Stops it cleanly, and resolves with the bytes that it has on disk. */
  stop(): Promise<number>;
}

export interface System {
  name: string;
  /** Resolves once it is ready. The folder is its own, and may hold an earlier run's data. */
  start(folder: string): Promise<Server>;
  version(): Promise<string>;
}

const PATIENCE_MS = 600_000;

export async function waitUntil(what: string, holds: () => boolean | Promise<boolean>, everyMs = 100): Promise<void> {
  for (const deadline = Date.now() + PATIENCE_MS; !(await holds()); await pause(everyMs)) {
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}`);
  }
}

const started = new Set<Running>();
process.once('exit', () => {
  for (const { child } of started) child.kill('SIGKILL');
});

/** Resolves once `readyUrl` answers 200. The program does not outlive the benchmark. */
export async function startProgram(
  [command, ...args]: [string, ...string[]],
  options: { cwd: string; readyUrl: string; env?: Record<string, string> },
): Promise<Running & { pid: number }> {
  const running = launch(command, args, options);
  started.add(running);
  let ended: unknown;
  running.exited.then(
    () => (ended = new Error(`${command} ended:\n${running.output()}`)),
    (error) => (ended = error),
  );
  async function isReady(): Promise<boolean> {
    if (ended) throw ended;
    const response = await fetch(options.readyUrl).catch(() => undefined);
    await response?.arrayBuffer();
    return response?.ok === true;
  }
  await waitUntil(`${command} to start`, isReady, 20);
  const pid = running.child.pid as number;
  const exposed = exposedPorts(pid);
  if (exposed.length > 0) {
    await running.stop();
    throw new Error(`${command} was stopped, because it listens beyond loopback on port ${exposed.join(' and ')}`);
  }
  return { ...running, pid };
}

export async function fetchJson<Body>(url: string, init?: RequestInit): Promise<Body> {
  const response = await fetch(url, init);
  if (!response.ok) throw new Error(`${url} answered ${response.status}: ${await response.text()}`);
  return (await response.json()) as Body;
}

export const queryString = (params: Record<string, string | number | boolean>) =>
  new URLSearchParams(Object.entries(params).map(([name, value]): [string, string] => [name, String(value)]));

export const iso = (ms: number) => new Date(ms).toISOString();
