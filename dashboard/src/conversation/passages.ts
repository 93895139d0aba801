import type { Moment } from './moments';

/** What one agent says to another without interruption: a chat message with one heading. */
export type Passage = [Moment, ...Moment[]];

export function passagesOf(moments: Moment[]): Passage[] {
  const passages: Passage[] = [];
  for (const moment of moments) {
    const current = passages.at(-1);
    if (current && continues(current.at(-1) ?? current[0], moment)) current.push(moment);
    else passages.push([moment]);
  }
  return passages;
}

function continues(last: Moment, next: Moment): boolean {
  const standsAlone = ({ kind }: Moment) => kind === 'request' || kind === 'routine';
  return last.callId === next.callId && last.kind !== 'reply' && !standsAlone(last) && !standsAlone(next);
}
