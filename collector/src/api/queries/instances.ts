import type { Doing } from '../../model/doing.js';
import { type Instance, isAlive, reportedMs } from '../../model/instances.js';
import type * as Api from '../schemas/agents.js';
import { toTime } from './parameters.js';

const LISTED_ENDINGS = 10;

export function listInstances(instances: Instance[]): Api.Instance[] {
  const latestFirst = instances.toSorted((a, b) => b.startedMs - a.startedMs);
  return [...latestFirst.filter(isAlive), ...latestFirst.filter((one) => !isAlive(one)).slice(0, LISTED_ENDINGS)].map(
    toInstance,
  );
}

/** By the collector's clock. */
export function startedMsOf({ startedMs, offsetMs, heardMs }: Instance): number {
  return Math.min(heardMs, Math.max(0, startedMs + (offsetMs ?? 0)));
}

function toInstance(instance: Instance): Api.Instance {
  const { instanceId, exit, exitDetail, host, pid, version, sdkVersion, dropped, heardMs, silent } = instance;
  const startedMs = startedMsOf(instance);
  return {
    ...{ id: instanceId, exitDetail, host, pid, version, sdkVersion, dropped },
    state: exit ? ({ goodbye: 'stopped', crash: 'crashed' } as const)[exit] : silent ? 'lost' : 'running',
    startedAt: toTime(startedMs),
    lastHeardAt: toTime(heardMs),
    uptimeMs: Math.round(heardMs - startedMs),
    clockOffsetMs: instance.offsetMs && -Math.round(instance.offsetMs),
    reportedUntil: toTime(Math.max(0, reportedMs(instance))),
  };
}

export function toDoing(doing: Doing | undefined, instances: Instance[]): Api.Doing {
  if (!doing) return { state: instances.some(isAlive) ? 'idle' : 'unknown', running: 0, queued: 0, waitingOn: [] };
  return { ...doing, waitingOn: doing.waitingOn.map(({ sinceMs, ...wait }) => ({ ...wait, since: toTime(sinceMs) })) };
}
