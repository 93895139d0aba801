import type { Mute } from '../../findings/finding.js';
import type { Desk, Outcome } from './desk.js';

export async function setMuted({ store }: Desk, target: Mute, isMuted: boolean): Promise<Outcome<Mute>> {
  const isTarget = ({ kind, agent }: Mute): boolean => kind === target.kind && agent === target.agent;
  const mutes = await store.getMutes();
  if (!isMuted && mutes.some((mute) => mute.source === 'configuration' && isTarget(mute))) {
    return { refused: 'This mute is in the configuration file. Remove it there', statusCode: 409 };
  }
  const others = mutes.filter((mute) => mute.source === 'api' && !isTarget(mute));
  await store.saveMutes('api', isMuted ? [...others, target] : others);
  return { result: target };
}

export async function breakDeadlock({ monitor }: Desk, id: string): Promise<Outcome<null>> {
  const outcome = await monitor.use((watch) => watch.breakDeadlock(id, Date.now()));
  return 'refused' in outcome ? { ...outcome, statusCode: 409 } : { ...outcome, result: null };
}
