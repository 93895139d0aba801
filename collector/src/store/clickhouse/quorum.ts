/**
 * Inserts into tables that have replicas. A row is acknowledged, and can be read, only once every replica has it, so
 * it does not matter which of them answers. For that, ClickHouse takes one insert at a time into a table of a shard.
 */

import { setTimeout as pause } from 'node:timers/promises';
import { hasNumber, QUORUM_BUSY } from './errors.js';

export const QUORUM_WAIT_MS = 10_000;
const [FIRST_RETRY_MS, LONGEST_RETRY_MS] = [20, 200];

/** No two inserts of these hold the same rows, so ClickHouse may drop a repeat. In other tables one can be meant. */
const UNREPEATED = ['records', 'feed', 'logs', 'points'];
/** Its rows add up, so a shard must not be given them twice. It has one writer, who does not wait for another. */
const ADDED_UP = 'marks';

export class Quorum {
  /** Whether an insert has failed. Its rows may yet appear, when a replica is back. */
  isInDoubt = false;
  readonly #turns = new Map<string, Promise<unknown>>();

  /** `send` may be called again, after some of the shards have taken the rows. */
  insert(table: string, send: (settings: { insert_deduplicate: 0 | 1 }) => Promise<unknown>): Promise<void> {
    const deadlineMs = performance.now() + (table === ADDED_UP ? 0 : QUORUM_WAIT_MS);
    const attempt = () => send({ insert_deduplicate: UNREPEATED.includes(table) ? 1 : 0 });
    const result = (this.#turns.get(table) ?? Promise.resolve()).then(() => this.retry(attempt, deadlineMs));
    this.#turns.set(
      table,
      result.catch(() => {}),
    );
    return result;
  }

  /** Tries until no other insert is in the way. */
  async retry(attempt: () => Promise<unknown>, deadlineMs = performance.now() + QUORUM_WAIT_MS): Promise<void> {
    for (let waitMs = FIRST_RETRY_MS; ; waitMs = Math.min(waitMs * 1.5, LONGEST_RETRY_MS)) {
      try {
        await attempt();
        return;
      } catch (error) {
        if (!hasNumber(error, [QUORUM_BUSY]) || performance.now() > deadlineMs) {
          this.isInDoubt = true;
          throw error;
        }
      }
      await pause(waitMs * (0.5 + Math.random()));
    }
  }
}
