/** One system with one store, and a stream of traffic that is fed to it stretch by stretch. */

import { setTimeout as pause } from 'node:timers/promises';
import { tempDir } from '../../test/support/processes.js';
import { sum } from '../support/figures.js';
import { type Sent, send } from './send.js';
import type { Server, System } from './systems/system.js';
import type { OtlpRequest, Sample } from './traffic.js';
import { readRequests } from './traffic-file.js';
import { cpuSeconds, type Memory, watchMemory } from './usage.js';

export interface Stretch extends Sent {
  /** The time was up first. */
  isCutShort: boolean;
  /** Until all could be queried, and until nothing was left to do. */
  caughtUpSeconds: number;
  seconds: number;
  cpuSeconds: number;
  cpuByProcess: Record<string, number>;
  driverCpuSeconds: number;
}

export class Session {
  spans = 0;
  firstMs = 0;
  lastMs = 0;
  readonly samples: Sample[] = [];
  server: Server;
  readonly #system: System;
  readonly #folder: string;
  readonly #requests: Generator<OtlpRequest>;
  #next: OtlpRequest | undefined;
  #hasSentHeartbeats = false;
  #peaks: () => Memory;
  #stopped: Promise<number> | undefined;

  private constructor(system: System, folder: string, server: Server, trafficFile: string) {
    this.#system = system;
    this.#folder = folder;
    this.server = server;
    this.#peaks = watchMemory(Object.values(server.pids));
    this.#requests = readRequests(trafficFile);
    this.#next = this.#requests.next().value;
  }

  /** Starts the system on an empty store, and removes both afterwards. */
  static async run<Result>(system: System, file: string, use: (session: Session) => Promise<Result>): Promise<Result> {
    const folder = tempDir();
    try {
      const session = new Session(system, folder.path, await system.start(folder.path), file);
      try {
        return await use(session);
      } finally {
        session.#requests.return(undefined);
        await session.stop();
      }
    } finally {
      folder.remove();
    }
  }

  /** Sends as fast as they are taken, until it holds `upToSpans` or the time is up. */
  async fill(upToSpans: number, budgetSeconds = Number.POSITIVE_INFINITY): Promise<Stretch> {
    const cpuNow = () => Object.entries(this.server.pids).map(([name, pid]) => [name, cpuSeconds(pid)] as const);
    const [cpuBefore, ownCpu, elapsed] = [new Map(cpuNow()), process.cpuUsage(), stopwatch()];
    // Whole beats, so that every system gets the same blend of spans, and whole traces.
    const isDone = (next: OtlpRequest) =>
      next.atMs !== this.lastMs && (this.spans >= upToSpans || elapsed() >= budgetSeconds);
    const sent = await this.#send(isDone);
    await this.server.caughtUp(this.spans);
    const caughtUpSeconds = elapsed();
    const isCutShort = this.#next !== undefined && this.spans < upToSpans;
    // Agents that fall silent with calls open are a real fault.
    if (!(isCutShort && this.#hasSentHeartbeats)) await this.server.finished?.();
    const seconds = elapsed();
    const { user, system } = process.cpuUsage(ownCpu);
    const used = cpuNow().map(([name, now]) => [name, now - (cpuBefore.get(name) ?? 0)] as const);
    return {
      ...{ ...sent, isCutShort, caughtUpSeconds, seconds },
      cpuSeconds: sum(used.map(([, own]) => own)),
      cpuByProcess: Object.fromEntries(used),
      driverCpuSeconds: (user + system) / 1e6,
    };
  }

  /** Sends at a steady rate for as long as `work` takes. Gives the rate that it kept up, too. */
  async underLoad<Result>(spansPerSecond: number, work: () => Promise<Result>): Promise<[Result, number]> {
    const elapsed = stopwatch();
    const ended = new AbortController();
    const { signal } = ended;
    let progress: Sent | undefined;
    async function pace(sent: Sent): Promise<void> {
      progress = sent;
      const waitMs = Math.max(0, sent.spans / spansPerSecond - elapsed()) * 1000;
      await pause(waitMs, undefined, { signal }).catch(() => {});
    }
    const working = work()
      .then((result): [Result, number] => [result, (progress?.acknowledgedSpans ?? 0) / elapsed()])
      .finally(() => ended.abort());
    const [outcome] = await Promise.all([working, this.#send(() => signal.aborted, pace)]);
    await this.server.caughtUp(this.spans);
    return outcome;
  }

  /** Of the present process. It can be asked once. */
  peakMemory(): Memory {
    return this.#peaks();
  }

  /** Resolves with the bytes on disk. */
  stop(): Promise<number> {
    this.#stopped ??= this.server.stop();
    return this.#stopped;
  }

  /** Starts it again on the same store. Resolves with the seconds that it took to be ready. */
  async restart(): Promise<number> {
    await this.stop();
    const elapsed = stopwatch();
    this.server = await this.#system.start(this.#folder);
    this.#stopped = undefined;
    return elapsed();
  }

  async #send(isDone: (next: OtlpRequest) => boolean, pace?: (sent: Sent) => Promise<void>): Promise<Sent> {
    const before = this.spans;
    const sent = await send(this.server.url, this.#take(isDone), {
      before: (_, sent) => Promise.all([pace?.(sent), this.server.hasRoom?.(before + sent.spans)]),
    });
    this.samples.push(...sent.samples);
    return sent;
  }

  *#take(isDone: (next: OtlpRequest) => boolean): Generator<OtlpRequest> {
    while (this.#next && !isDone(this.#next)) {
      const request = this.#next;
      this.#next = this.#requests.next().value;
      this.spans += request.spans;
      this.#hasSentHeartbeats ||= request.signal === 'logs';
      this.firstMs ||= request.atMs;
      this.lastMs = request.atMs;
      yield request;
    }
  }
}

/** In seconds. */
export function stopwatch(): () => number {
  const startedMs = performance.now();
  return () => (performance.now() - startedMs) / 1000;
}
