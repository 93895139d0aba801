import { isNote, lanesOf } from './lanes.js';
import type { Moment } from './moments.js';
import { captionOf, isFailed, replyError, routineLabel } from './wording.js';

/** All but plain words become entities, so that no text can end its line or begin a directive. */
const escaped = (text: string) =>
  text.replace(/[^\p{L}\p{N}\p{M} .,?!'/_·…-]/gu, (character) => `#${character.codePointAt(0)};`);

export function mermaidOf(moments: Moment[], outsider: string): string {
  const lanes = lanesOf(moments);
  const participants = lanes.map((name, lane) => `participant a${lane} as ${escaped(name ?? outsider)}`);
  const lines = moments.map((moment) => {
    const [fromLane, toLane] = [lanes.indexOf(moment.from), lanes.indexOf(moment.to)];
    const label = escaped(labelOf(moment));
    if (isNote(moment) || moment.kind === 'unfinished') return `Note over a${fromLane}: ${label}`;
    const isAsking = moment.kind === 'request' || moment.kind === 'routine';
    return `a${fromLane}${isAsking ? '->>' : isFailed(moment) ? '--x' : '-->>'}a${toLane}: ${label}`;
  });
  return ['sequenceDiagram', ...participants, ...lines].join('\n  ');
}

function labelOf(moment: Moment): string {
  if (moment.kind === 'routine') return routineLabel(moment);
  if (moment.kind === 'unfinished') return moment.call?.lost ? 'lost' : 'no reply yet';
  const outcome = replyError(moment)?.type ?? (moment.kind !== 'request' && moment.states.at(-1));
  return [outcome, captionOf(moment)].filter(Boolean).join(' · ') || moment.kind;
}
