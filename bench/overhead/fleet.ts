/** The processes of a run: the sink, and agents that report to it. */
import { readFileSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
import { freePort, launch, type Running } from '../../test/support/processes.js';
import { descendantsOf } from '../../test/support/programs.js';
import type { Setup } from './setups.js';
import { CHUNKS, PACE_MS, TEXT_MARK, TRACE_PREFIX } from './traffic.js';

const MS_PER_TICK = 10;
const EXIT_PATIENCE_MS = 3000;
const TELEMETRY_PATIENCE_MS = 30_000;

const running = new Set<Running>();
let sinkUrl: Promise<string> | undefined;
let started = 0;

function start([command = '', ...args]: string[], env: Record<string, string> = {}): Running {
  const child = launch(command, args, { env });
  running.add(child);
  return child;
}

/** Stock OpenTelemetry for Node catches SIGTERM, and leaves the process running. */
async function stop(child: Running): Promise<void> {
  const timer = setTimeout(() => child.child.kill('SIGKILL'), EXIT_PATIENCE_MS);
  await child.stop();
  clearTimeout(timer);
  running.delete(child);
}

export async function stopAll(): Promise<void> {
  // The sink was the first, and must be there for the others' last words.
  const [sink, ...agents] = running;
  await Promise.all(agents.map(stop));
  await sink?.stop();
}

export function startSink(): Promise<string> {
  sinkUrl ??= start([process.execPath, 'bench/overhead/sink.mjs', TRACE_PREFIX, TEXT_MARK])
    .waitFor(/\S+(?= )/)
    .then(([url]) => url);
  return sinkUrl;
}

export class Member {
  readonly url: string;
  readonly #setup: Setup;
  readonly #endpoint: string;
  readonly #running: Running;
  readonly #startedAt = performance.now();
  #pids: number[] = [];
  /** From its launch until it had served its card. */
  startUpMs = 0;

  private constructor(setup: Setup, port: number, endpoint: string, backUrl: string | undefined) {
    this.url = `http://127.0.0.1:${port}`;
    this.#setup = setup;
    this.#endpoint = endpoint;
    const shape = { PORT: String(port), BACK_URL: backUrl ?? '', CHUNKS: String(CHUNKS), PACE_MS: String(PACE_MS) };
    const flags = setup.command.at(-1) === 'proxy' ? ['--target', backUrl ?? '', '--port', String(port)] : [];
    this.#running = start([...setup.command, ...flags], { ...shape, ...setup.env(endpoint) });
  }

  static async start(setup: Setup, back?: Member): Promise<Member> {
    const member = new Member(setup, await freePort(), `${await startSink()}/${++started}`, back?.url);
    await member.#awaitCard();
    return member;
  }

  async #awaitCard(): Promise<void> {
    await this.#running.waitFor(new RegExp(`running on|${this.url}`));
    const card = await fetch(`${this.url}/.well-known/agent-card.json`);
    await card.json();
    if (!card.ok) throw new Error(`${this.#setup.label} answered ${card.status} for its card`);
    this.startUpMs = performance.now() - this.#startedAt;
    const pid = Number(this.#running.child.pid);
    this.#pids = [pid, ...descendantsOf(pid)];
  }

  /** So far, in all its threads and in any launcher above it. */
  cpuMs(): number {
    return this.#sum('stat', (stat) => {
      const [user, system] = stat.slice(stat.lastIndexOf(')')).split(' ').slice(12);
      return (Number(user) + Number(system)) * MS_PER_TICK;
    });
  }

  peakMb(): number {
    return this.#sum('status', (status) => (Number(/VmHWM:\s*(\d+)/.exec(status)?.[1]) * 1024) / 1e6);
  }

  #sum(file: string, read: (text: string) => number): number {
    return this.#pids.reduce((sum, pid) => sum + read(readFileSync(`/proc/${pid}/${file}`, 'utf8')), 0);
  }

  /** Waits until each conversation's trace has arrived, and from a2ascope its text. Returns all the bytes it has sent. */
  async awaitTelemetry(conversations: number): Promise<number> {
    const { role, label } = this.#setup;
    const deadline = performance.now() + TELEMETRY_PATIENCE_MS;
    for (;;) {
      const seen = (await (await fetch(this.#endpoint)).json()) as Record<'traces' | 'texts' | 'bytes', number>;
      const arrived = role === 'a2ascope' ? Math.min(seen.traces, seen.texts) : seen.traces;
      if (arrived === (role === 'bare' ? 0 : conversations)) return seen.bytes;
      if (performance.now() > deadline) {
        throw new Error(`${label} reported ${arrived} of ${conversations} conversations.\n${this.#running.output()}`);
      }
      await pause(200);
    }
  }

  stop(): Promise<void> {
    if (this.#setup.role === 'stock') this.#running.child.kill('SIGKILL');
    return stop(this.#running);
  }
}
