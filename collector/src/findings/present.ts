import { type Instance, isAlive, reportedMs } from '../model/instances.js';

/** An emitter without heartbeats cannot say how far it has reported. */
const UNKNOWN_LAG_MS = 2000;

/** An instance whose reports stand still for this long is judged as it is, or a blocked event loop would hide for ever. */
const STANDSTILL_MS = 30_000;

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
  const allowanceMs = instance ? STANDSTILL_MS : UNKNOWN_LAG_MS;
  const isAssumed = nowMs - Math.max(listeningSinceMs, instance?.advancedMs ?? 0) >= allowanceMs;
  return Math.max(
    instance ? reportedMs(instance) : Number.NEGATIVE_INFINITY,
    isAssumed ? nowMs - allowanceMs : Number.NEGATIVE_INFINITY,
  );
}
