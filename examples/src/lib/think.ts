import { setTimeout as sleep } from 'node:timers/promises';

/** Stands in for a call to a model: it usually takes about this long, and now and then much longer. */
export function think(typicalMs: number): Promise<void> {
  const factor = Math.random() < 0.05 ? 2.5 : 0.6 + Math.random() * 0.8;
  return sleep(typicalMs * factor);
}
