import { setImmediate as nextTurn } from 'node:timers/promises';

const STRETCH_MS = 50;

let sinceMs = 0;

/** Call when a piece of work begins on a thread that has just been free. */
export function beginStretch(): void {
  sinceMs = performance.now();
}

/** Ingest shares the thread, and gets a turn here if the work has gone on for long. */
export async function giveWay(): Promise<void> {
  if (performance.now() - sinceMs < STRETCH_MS) return;
  // One turn to receive a request, and one for which ingest itself waits.
  await nextTurn();
  await nextTurn();
  beginStretch();
}
