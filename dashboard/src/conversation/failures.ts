import type { Moment } from '../../../collector/src/story/moments';
import { excerpt, isFailed, LOST, operationOf, replyError } from '../../../collector/src/story/wording';
import { isFailure } from '../api/protocol';

export interface Failure {
  momentId: string;
  agent: string | null;
  what: string;
  detail: string;
  /** How many calls or tasks failed in just this way. */
  count: number;
}

/** What went wrong, earliest first: a fault comes before its consequences. */
export function failuresOf(moments: Moment[]): Failure[] {
  // A failed task shows in several moments, which between them give one failure.
  const bySubject = new Map<string, Failure>();
  for (const moment of moments.filter(isFailed)) {
    const ofTask = moment.call?.taskId && !replyError(moment) && moment.kind !== 'unfinished';
    const subject = ofTask ? `${moment.from} ${moment.call?.taskId}` : moment.callId;
    const failure = { momentId: moment.id, agent: blamed(moment), count: 1, ...describe(moment) };
    if (!bySubject.get(subject)?.detail && (failure.detail || !bySubject.has(subject))) bySubject.set(subject, failure);
  }

  const distinct = new Map<string, Failure>();
  for (const failure of bySubject.values()) {
    const key = JSON.stringify([failure.agent, failure.what, failure.detail]);
    const same = distinct.get(key);
    if (same) same.count++;
    else distinct.set(key, failure);
  }
  return [...distinct.values()];
}

/** A lost call that its callee never reported was lost with its caller. */
function blamed({ kind, call, from, to }: Moment): string | null {
  return kind === 'unfinished' && !call?.seenBy.includes('server') ? to : from;
}

function describe(moment: Moment): { what: string; detail: string } {
  if (moment.exception) return { what: `threw ${moment.exception.type}`, detail: moment.exception.message };
  if (moment.kind === 'unfinished') return { what: `${operationOf(moment)} lost`, detail: LOST };
  const error = replyError(moment);
  if (error) return { what: error.type, detail: error.message || excerpt(moment.parts) };
  return { what: `task ${moment.states.find(isFailure)}`, detail: excerpt(moment.parts) };
}
