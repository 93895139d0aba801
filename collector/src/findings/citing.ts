/** How findings are identified, and how they refer to calls. */

import { hash } from 'node:crypto';
import { type Call, formerIdOf, spansOf } from '../model/calls.js';
import { keyOf, largest } from '../model/collections.js';
import type { Citation, Evidence, Finding } from './finding.js';

/** The same parts give the same id, so that judging again never raises a second finding. */
export function idOf(...parts: (string | number | null)[]): string {
  return hash('sha256', keyOf(...parts)).slice(0, 16);
}

export function isCallEvidence(evidence: Evidence): evidence is Call {
  return 'method' in evidence;
}

export function cite(evidence: Evidence): Citation {
  const { id, traceId } = evidence;
  const { caller = null, callee, agent } = evidence as { caller?: string | null; callee?: string; agent?: string };
  return { id, traceId, caller, callee: callee ?? agent ?? null, lost: false };
}

/** Each once, in the place where it came first. */
export function distinct<Item extends Evidence>(evidence: Item[]): Item[] {
  const seen = new Set<string>();
  return evidence.filter(({ id }) => !seen.has(id) && seen.add(id));
}

/** `known` in its order, then what is new in `evidence`. */
export function citeAlso(known: Citation[], evidence: Evidence[]): Citation[] {
  const renamed = new Map(evidence.filter(isCallEvidence).map((call) => [formerIdOf(call), call]));
  const kept = known.map((citation) => {
    const call = renamed.get(citation.id);
    return call ? { ...cite(call), lost: citation.lost, formerId: citation.id } : citation;
  });
  return distinct([...kept, ...evidence.map(cite)]);
}

/** When the latest news of a call arrived, by the collector's clock. */
export function arrivalOf(call: Call): number {
  return largest(spansOf(call).map((side) => side.arrivedMs));
}

type Particulars = Pick<Finding, 'id' | 'kind' | 'confidence' | 'agent' | 'summary' | 'fix' | 'signature' | 'evidence'>;

export function raise(particulars: Particulars & Partial<Finding>, nowMs: number): Finding {
  const unset = { causeId: null, endedMs: null, clearedBy: null, ring: null, intervention: null, death: null };
  return { isNote: false, status: 'open', raisedMs: nowMs, ...unset, ...particulars };
}

export function end(finding: Finding, status: 'resolved' | 'withdrawn', nowMs: number): Finding {
  return { ...finding, status, endedMs: finding.endedMs ?? nowMs };
}
