import { largest } from './collections.js';
import { type Instance, isAlive, isDeath } from './instances.js';
import { type Tally, total } from './tally.js';

export const HEALTH_WINDOW_MS = 5 * 60_000;

export interface Health {
  health: 'healthy' | 'degraded' | 'failing' | 'down' | 'unknown';
  healthReason: string;
}

const DEGRADED_SHARE = 0.1;
const FAILING_SHARE = 0.5;
/** Fewer failures than this say too little to call an agent failing, unless it got nothing right. */
const FAILING_COUNT = 3;

/** An open, confirmed finding that concerns an agent now. */
export interface Trouble {
  kind: string;
  summary: string;
}

/** `served` is the calls that the agent was sent within the health window. */
export function judgeHealth(served: Tally, instances: Instance[], troubles: Trouble[]): Health {
  const death = troubles.find(({ kind }) => kind === 'agent-down');
  const deadlock = troubles.find(({ kind }) => kind === 'deadlock');
  if (death) return { health: 'down', healthReason: death.summary };
  const byCalls = judgeCalls(served, instances);
  if (byCalls.health === 'down') return byCalls;
  if (deadlock) return { health: 'failing', healthReason: deadlock.summary };
  const [latest] = troubles;
  if (!latest || (byCalls.health === 'unknown' && instances.length > 0)) return byCalls;
  if (byCalls.health !== 'failing' && byCalls.health !== 'degraded')
    return { health: 'degraded', healthReason: latest.summary };
  return { health: byCalls.health, healthReason: `${byCalls.healthReason}. ${latest.summary}` };
}

function judgeCalls(served: Tally, instances: Instance[]): Health {
  const running = instances.some(isAlive);
  const lastHeardMs = largest(instances.map((instance) => instance.heardMs));
  const last = instances.find((instance) => instance.heardMs === lastHeardMs);
  if (last && !running && isDeath(last, instances)) {
    const how = last.exit ? `ended with ${last.exitDetail ?? 'a crash'}` : 'stopped sending heartbeats';
    return { health: 'down', healthReason: `Its last instance ${how}` };
  }

  // Card fetches and polls that succeed must not hide sends that fail.
  const errors = total(served.errorsByType);
  const bySends = served.failedSends * served.calls > errors * served.sends;
  const [failed, outOf, noun] = bySends ? [served.failedSends, served.sends, 'send'] : [errors, served.calls, 'call'];
  const counted = `${outOf} ${noun}${outOf === 1 ? '' : 's'}`;
  const healthReason = `${failed === 0 ? 'None' : failed} of ${counted} failed in the last 5 minutes`;
  const share = failed / outOf;
  if (share === 1 || (share >= FAILING_SHARE && failed >= FAILING_COUNT)) return { health: 'failing', healthReason };
  if (share >= DEGRADED_SHARE) return { health: 'degraded', healthReason };

  if (last && !running) return { health: 'unknown', healthReason: 'It is no longer running' };
  if (outOf > 0) return { health: 'healthy', healthReason };
  return running
    ? { health: 'healthy', healthReason: 'Running, and not called in the last 5 minutes' }
    : { health: 'unknown', healthReason: 'Not called in the last 5 minutes' };
}
