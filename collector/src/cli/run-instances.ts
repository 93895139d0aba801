/** What `run` does for instances that cannot act for themselves, from the files that they leave in its folder. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { type Ending, heartbeatRequest } from '#sdk/record/delivery/heartbeat';
import type { StateFile } from '#sdk/record/delivery/parcels';
import { attempt } from '#sdk/wire/json';
import { Attr, EventName } from '#sdk/wire/telemetry';

const REPORT_TIMEOUT_MS = 1500;
/** The SDK may delay an exit by 2 s. */
const SIGNAL_GRACE_MS = 1800;
const LOOK_EVERY_MS = 50;
/** A living instance rewrites its file with each try at a heartbeat, and one may take 10 s. */
const FRESH_MS = 20_000;

export class Instances {
  /** The processes that were killed in place of a signal that they could not act on. */
  readonly forced = new Map<number, NodeJS.Signals>();
  readonly #folder: string;
  readonly #enforcing: Promise<void>[] = [];

  constructor(folder: string) {
    this.#folder = folder;
  }

  /**
   * The SDK catches SIGTERM and SIGINT in order to send what is left, which a blocked event loop never gets to.
   * Without the SDK such a process would be dead, so it is killed. `pid` is given if the signal went to it alone.
   */
  enforce(signal: NodeJS.Signals, pid?: number): void {
    this.#enforcing.push(this.#killBlocked(signal, pid));
  }

  /** Sends the last heartbeat of each instance that is gone and had no chance to. */
  async reportEnds(ending: Ending): Promise<void> {
    await Promise.all(this.#enforcing);
    const reports = this.#read().map((instance) => {
      const signal = this.forced.get(pidOf(instance));
      if (signal) return reportEnd(instance, { exit: 'goodbye', detail: signal });
      return isAlive(pidOf(instance)) ? undefined : reportEnd(instance, ending);
    });
    await Promise.all(reports);
  }

  async #killBlocked(signal: NodeJS.Signals, onlyPid: number | undefined): Promise<void> {
    const signalledAt = Date.now();
    const blocked = () =>
      this.#read()
        // A process that died long ago has left its file behind, and its id may be another's by now.
        .filter(({ writtenAt }) => Date.now() - writtenAt < FRESH_MS)
        .filter(({ heldSignals, beatAt }) => heldSignals.includes(signal) && beatAt <= signalledAt)
        .map(pidOf)
        .filter((pid) => pid === (onlyPid ?? pid) && isAlive(pid));
    const deadline = performance.now() + SIGNAL_GRACE_MS;
    while (blocked().length > 0 && performance.now() < deadline) await setTimeout(LOOK_EVERY_MS);
    for (const pid of blocked()) {
      if (attempt(() => process.kill(pid, 'SIGKILL'))) this.forced.set(pid, signal);
    }
  }

  #read(): StateFile[] {
    const files = attempt(() => readdirSync(this.#folder)) ?? [];
    // An instance that ends in good order removes its file, at any moment.
    return files
      .filter((file) => file.endsWith('.json'))
      .flatMap((file) => attempt(() => JSON.parse(readFileSync(join(this.#folder, file), 'utf8'))) ?? []);
  }
}

function pidOf(instance: StateFile): number {
  return Number(instance.resource['process.pid']);
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

async function reportEnd(instance: StateFile, ending: Ending): Promise<void> {
  const token = process.env.A2ASCOPE_TOKEN?.trim();
  try {
    await fetch(`${instance.endpoint}/v1/logs`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...(token ? { authorization: `Bearer ${token}` } : {}) },
      body: heartbeatRequest({ Attr, EventName }, { ...instance, sequence: instance.sequence + 1 }, ending),
      signal: AbortSignal.timeout(REPORT_TIMEOUT_MS),
    });
  } catch {
    // A collector that cannot be told now will miss the heartbeats later.
  }
}
