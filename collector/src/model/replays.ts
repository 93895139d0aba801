import { type Trace, textAttribute } from './observations.js';

/** What `a2ascope replay` puts on each span that it sends. */
export const ReplayAttr = { of: 'a2ascope.replay.of', run: 'a2ascope.replay.run' } as const;

export interface Replay {
  /** A trace id of the conversation that was sent again. */
  of: string;
  /** The same for all the turns of one replay. */
  run: string;
}

export function replayOf({ observations }: Trace): Replay | undefined {
  const span = observations.find(({ attributes }) => ReplayAttr.of in attributes);
  const [of, run] = [textAttribute(span, ReplayAttr.of), textAttribute(span, ReplayAttr.run)];
  return of && run && /^[\da-f]{32}$/.test(of) ? { of, run } : undefined;
}
