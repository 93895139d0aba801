import { closeSync, constants, openSync, readFileSync, rmSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '#sdk/wire/json';
import type { InHand } from '../monitor/quarantine.js';
import { OWNER_ONLY } from '../store/sqlite/database.js';

/**
 * A file and not the store, since it is written too often to commit, and has only to outlive a worker or a process.
 * Its first line counts. A disk that cannot take it must not stop the monitor.
 */
export function openInHand(folder: string): InHand & { close(): void } {
  const path = join(folder, 'a2ascope.in-hand');
  const readLast = (): [string, number][] => JSON.parse(readFileSync(path, 'utf8').split('\n')[0] as string);
  const atLastDeath = attempt(() => new Map(readLast().map(([job, deaths]) => [job, deaths + 1]))) ?? new Map();
  const file = attempt(() => openSync(path, constants.O_WRONLY | constants.O_CREAT, OWNER_ONLY));
  return {
    atLastDeath,
    note(jobs) {
      if (file !== undefined) attempt(() => writeSync(file, `${JSON.stringify(jobs)}\n`, 0));
    },
    close() {
      if (file !== undefined) closeSync(file);
      rmSync(path, { force: true });
    },
  };
}
