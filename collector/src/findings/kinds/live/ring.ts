/** A deadlock's ring in words, and the choice of where to break it. */

import { unique } from '../../../model/collections.js';
import type { Finding, Intervention, RingMember } from '../../finding.js';
import { listOf } from '../../wording.js';

/** `booking → billing → booking`. A queued member and the one that holds its worker are one stop. */
export function ringPath(ring: RingMember[]): string {
  const stops = ring.filter(({ waitsBy }) => waitsBy !== 'queue').map(({ agent }) => agent);
  return [...stops, stops[0]].join(' → ');
}

/** `isSure` is false when a member may have started without showing it. */
export function describeRing(ring: RingMember[], isSure: boolean): Pick<Finding, 'summary' | 'fix'> {
  const agents = unique(ring.map(({ agent }) => agent));
  const jammed = unique(ring.filter(({ waitsBy }) => waitsBy === 'queue').map(({ agent }) => agent));
  const who = agents.length === 1 ? `${agents[0]} waits on itself` : `${listOf(agents)} wait on each other`;
  const opening = `${who} (${ringPath(ring)})`;
  if (jammed.length === 0) {
    return {
      summary: `${opening}: each task waits for the next to finish first, and none makes progress.`,
      fix: 'Let one of these tasks finish without waiting for the other, or ask through input-required. Give every poll and subscription a deadline.',
    };
  }
  const [calls, have] = jammed.length === 1 ? ['the call to', 'has'] : ['the calls to', 'have'];
  const why = isSure
    ? 'cannot start, because every worker there is'
    : `${have} shown no sign of starting, and every worker there may be`;
  return {
    summary: `${opening}: ${calls} ${listOf(jammed)} ${why} held by a task that is itself waiting.`,
    fix:
      agents.length === 1
        ? `Have ${agents[0]} do this step in place, or refuse to delegate to itself. Put a deadline on the call.`
        : `Have ${listOf(jammed)} release the worker or lock before calling out, or have ${ring[0]?.agent} ask through input-required in place of a new blocking call. Put a deadline on each hop.`,
  };
}

/** The youngest wait that its agent lets a2ascope abort: it has the least work to lose. */
export function chooseIntervention(
  { ring, status }: Finding,
  by: Intervention['by'],
  atMs: number,
): Intervention | null {
  if (status !== 'open') return null;
  const [youngest] = (ring ?? []).filter((member) => member.breakable).sort((a, b) => b.sinceMs - a.sinceMs);
  return youngest?.breakable ? { by, atMs, agent: youngest.agent, ...youngest.breakable } : null;
}
