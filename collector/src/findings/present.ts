import { type Instance, isAlive, reportedMs } from '../model/instances.js';

/** An emitter without heartbeats cannot say how far it has reported. */
const UNKNOWN_LAG_MS = 2000;

/** An instance that is further behind is judged on what it has reported, or a blocked event loop would hide for ever. */
const MAX_LAG_MS = 30_000;

/** One moment, of which all that had arrived has been read. Times are the collector's. */
export interface Present {
  nowMs: number;
  /** Time before this does not count as silence: the collector was down, or refusing telemetry. */
  listeningSinceMs: number;
  stallAfterMs: number;
  instances: ReadonlyMap<string, Instance>;
  instancesOf(agent: string): Instance[];
}

/** The moment before which nothing more is to be expected from an instance. */
export function knownUntilMs({ nowMs, listeningSinceMs, instances }: Present, instanceId: string | null): number {
  const instance = instances.get(instanceId ?? '');
  if (instance && !isAlive(instance)) return nowMs;
  const allowanceMs = instance ? MAX_LAG_MS : UNKNOWN_LAG_MS;
  const assumedMs = nowMs - listeningSinceMs >= allowanceMs ? nowMs - allowanceMs : Number.NEGATIVE_INFINITY;
  return instance ? Math.max(reportedMs(instance), assumedMs) : assumedMs;
}
