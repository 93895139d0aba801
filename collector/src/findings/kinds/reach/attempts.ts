/** Turns failed attempts into verdicts: one for each fault, once no retry has made up for it. */

import { type Call, isCall } from '../../../model/calls.js';
import { addTo, groupBy, keyOf, unique } from '../../../model/collections.js';
import type { Activity } from '../../../model/conversation.js';
import { failedAncestors, firstAfter, hasFailed, mayStillRetry, perActivity, recoveryOf } from '../../failures.js';
import type { Scene, Verdict } from '../../rule.js';
import { gotThrough, jobOf, jobsDoneBy, nextSuccessMs } from './contacts.js';

/** What a rule makes of one call, before anyone asks whether it was tried again. */
export interface Fault extends Pick<Verdict, 'variant' | 'agent' | 'summary' | 'fix'> {
  call: Call;
  level?: 'confirmed' | 'suspected';
  /** Further evidence, such as the fetch of the card that misled the caller. */
  related?: Call[];
  /** How long a caller that serves nobody is given to try again, where that is longer than usual. */
  patienceMs?: number;
  /** What to say if a retry did make up for it. By default, nothing. */
  note?: string;
  /** Only a fallback within the same execution or request makes up for it. Any other success just ends it. */
  lasting?: boolean;
  /** Its cause is known to have been removed since. */
  over?: boolean;
}

/** A caller that is still trying after this many failures is not waited for any longer. */
const PERSISTENT_ATTEMPTS = 6;

type Standing = 'mended' | 'pending' | 'suspected' | 'confirmed' | 'resolved';

/** `faults` are in the order of their calls. */
export function judgeAttempts(scene: Scene, faults: Fault[], retryWaitMs: number): Verdict[] {
  const repeats = groupBy(faults, ({ call, variant, agent }) => keyOf(call.caller, call.callee, variant, agent));
  return [...repeats.values()].flatMap((group) => {
    const standings = standingsOf(scene, group, retryWaitMs);
    const unmended = group.filter((fault) => standings.get(fault) !== 'mended');
    const found = new Set(standings.values());
    const [first] = unmended;
    if (!first) return asNote(group[0] as Fault);
    if (!found.has('confirmed') && !found.has('suspected') && !found.has('resolved')) return [];

    const { variant, agent, summary, fix, level = 'confirmed', related = [] } = first;
    return {
      ...{ variant, agent, summary, fix },
      evidence: [first.call, ...unmended.slice(1).map((fault) => fault.call), ...related],
      level: found.has('confirmed') || found.has('resolved') ? level : 'suspected',
      resolved: unmended.every((fault) => fault.over || standings.get(fault) === 'resolved'),
    };
  });
}

function asNote({ call, variant, agent, note, fix }: Fault): Verdict[] {
  return note ? [{ evidence: [call], variant, agent, level: 'note', summary: note, fix }] : [];
}

/** From the last to the first, because an attempt that was soon repeated stands as that repeat does. */
function standingsOf(scene: Scene, group: Fault[], retryWaitMs: number): Map<Fault, Standing> {
  const standings = new Map<Fault, Standing>();
  let next: { fault: Fault; outermost: Call; count: number } | undefined;
  for (const fault of group.toReversed()) {
    const attempts = [fault.call, ...failedAncestors(scene.activity, fault.call)];
    const outermost = attempts.at(-1) as Call;
    const waitMs = Math.max(retryWaitMs, outermost === fault.call ? (fault.patienceMs ?? 0) : 0);
    const isRepeated =
      next !== undefined &&
      jobOf(next.fault.call) === jobOf(fault.call) &&
      next.outermost.parent === outermost.parent &&
      (outermost.parent !== null || next.outermost.startMs - endOf(outermost) <= waitMs);
    const count = next && isRepeated ? next.count + 1 : 1;
    const own = standingOf(scene, fault, attempts, waitMs, isRepeated);
    const standing = own ?? standings.get(next?.fault as Fault) ?? 'pending';
    standings.set(fault, standing === 'pending' && count >= PERSISTENT_ATTEMPTS ? 'suspected' : standing);
    // Asking holds back a generic finding on this attempt as well as on the last.
    if (!own && standing === 'pending') scene.waited(outermost, Number.POSITIVE_INFINITY);
    next = { fault, outermost, count };
  }
  return standings;
}

/** Undefined when that depends on the repeat. */
function standingOf(
  scene: Scene,
  { lasting }: Fault,
  attempts: Call[],
  waitMs: number,
  isRepeated: boolean,
): Standing | undefined {
  const { activity, memory } = scene;
  const outermost = attempts.at(-1) as Call;
  const retries = attempts.map((attempt) => retryOf(activity, attempt));
  if (retries.some((retry, index) => retry?.parent && retry.parent === attempts[index]?.parent)) return 'mended';

  // With no request around it, a retry has a trace of its own and may be in another conversation.
  const isAlone = attempts.length === 1 && outermost.parent === null;
  const elsewhereMs = isAlone ? nextSuccessMs(memory, jobOf(outermost), endOf(outermost) - 1) : undefined;
  const startsMs = unique([...retries.map((retry) => retry?.startMs), elsewhereMs]);
  if (!lasting && startsMs.some((startMs) => startMs - endOf(outermost) <= waitMs)) return 'mended';
  if (isRepeated) return undefined;
  if (elsewhereMs !== undefined || retries.some((retry) => retry && !retry.open)) return 'resolved';

  if (mayStillRetry(activity, outermost)) {
    return scene.waited(outermost, Number.POSITIVE_INFINITY) ? 'suspected' : 'pending';
  }
  return outermost.parent !== null || scene.waited(outermost, waitMs) ? 'confirmed' : 'pending';
}

/** For each job, the calls that got through, and those together with the ones whose task then failed. */
const callsByJob = perActivity((activity) => {
  const [through, admitted] = [new Map<string, Call[]>(), new Map<string, Call[]>()];
  for (const call of activity.calls) {
    const isThrough = gotThrough(activity, call);
    if (!isThrough && (call.error || !hasFailed(activity, call))) continue;
    for (const job of jobsDoneBy(call)) {
      addTo(admitted, job, call);
      if (isThrough) addTo(through, job, call);
    }
  }
  return { through, admitted };
});

/** The next call that got past what stopped `call`, or is on its way to. */
export function retryOf(activity: Activity, call: Call): Call | undefined {
  const { through, admitted } = callsByJob(activity);
  const later = (call.error && !call.execution ? admitted : through).get(jobOf(call)) ?? [];
  const retry = firstAfter(later, Math.max(call.startMs, endOf(call) - 1));
  return retry ?? (call.method === 'GetAgentCard' ? undefined : recoveryOf(activity, call));
}

export function endOf(call: Call): number {
  return call.endMs ?? call.startMs;
}

/** The call that its caller was serving, if it was serving one. */
export function servedCall({ parent }: Call): Call | undefined {
  return parent && isCall(parent) ? parent : undefined;
}
