import { closeSync, constants, mkdirSync, openSync, readFileSync, rmSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '#sdk/wire/json';
import { type InHand, STRIKES_FOR_DEATH } from '../monitor/quarantine.js';

interface Note {
  process: number;
  jobs: [job: string, strikes: number][];
}

/** The same in all its threads. In a container, every process may have the same id. */
const PROCESS = performance.timeOrigin;

const pathIn = (folder: string): string => join(folder, 'a2ascope.in-hand');

/**
 * A file and not the store, since it is written too often to commit, and has only to outlive a worker or a process.
 * Its first line counts. A disk that cannot take it must not stop the monitor.
 */
export function openInHand(folder: string): InHand & { close(): void } {
  const path = pathIn(folder);
  attempt(() => mkdirSync(folder, { recursive: true, mode: 0o700 }));
  const atLastDeath = attempt(() => readAfterDeath(path)) ?? new Map();
  const file = attempt(() => openSync(path, constants.O_WRONLY | constants.O_CREAT, 0o600));
  return {
    atLastDeath,
    note(jobs) {
      if (file !== undefined)
        attempt(() => writeSync(file, `${JSON.stringify({ process: PROCESS, jobs } satisfies Note)}\n`, 0));
    },
    close() {
      if (file !== undefined) closeSync(file);
      forgetInHand(folder);
    },
  };
}

function readAfterDeath(path: string): Map<string, number> {
  const note: Note = JSON.parse(readFileSync(path, 'utf8').split('\n')[0] as string);
  const added = STRIKES_FOR_DEATH[note.process === PROCESS ? 'worker' : 'process'];
  return new Map(note.jobs.map(([job, strikes]) => [job, strikes + added]));
}

/** For a worker whose end no trace is to blame for. */
export function forgetInHand(folder: string): void {
  attempt(() => rmSync(pathIn(folder), { force: true }));
}
