/** What the API can change. These run on the thread that writes. */

import type { Mute } from '../findings/finding.js';
import type { Monitor } from '../monitor/monitor.js';
import type { Store } from '../store/store.js';

export interface Desk {
  store: Store;
  monitor: Monitor;
}

/** The traces whose pages have changed, or why nothing was done. */
export type Outcome = { traceIds: string[] } | { refused: string };

async function setMuted({ store }: Desk, target: Mute, isMuted: boolean): Promise<Outcome> {
  const isTarget = ({ kind, agent }: Mute): boolean => kind === target.kind && agent === target.agent;
  const mutes = await store.getMutes();
  if (!isMuted && mutes.some((mute) => mute.source === 'configuration' && isTarget(mute))) {
    return { refused: 'This mute is in the configuration file. Remove it there' };
  }
  const others = mutes.filter((mute) => mute.source === 'api' && !isTarget(mute));
  await store.saveMutes('api', isMuted ? [...others, target] : others);
  return { traceIds: [] };
}

const ACTIONS = {
  setMuted,
  breakDeadlock: ({ monitor }: Desk, id: string): Promise<Outcome> => monitor.breakDeadlock(id, Date.now()),
};

export type ActionName = keyof typeof ACTIONS;
export type ActionArguments<Name extends ActionName> =
  Parameters<(typeof ACTIONS)[Name]> extends [Desk, ...infer Rest] ? Rest : never;

export function runAction(desk: Desk, name: ActionName, args: unknown[]): Promise<Outcome> {
  return (ACTIONS[name] as (desk: Desk, ...args: unknown[]) => Promise<Outcome>)(desk, ...args);
}
