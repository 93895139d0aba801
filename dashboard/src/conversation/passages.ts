import type { Moment } from '../../../collector/src/story/moments';

/** Whether one agent goes on speaking to another without interruption, so that no new heading is needed. */
export function continues(last: Moment | undefined, next: Moment): boolean {
  const standsAlone = ({ kind }: Moment) => kind === 'request' || kind === 'routine';
  return last?.callId === next.callId && last.kind !== 'reply' && !standsAlone(last) && !standsAlone(next);
}
