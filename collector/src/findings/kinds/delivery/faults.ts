import { type Call, isCall } from '../../../model/calls.js';
import { groupBy, keyOf, unique } from '../../../model/collections.js';
import type { Verdict } from '../../rule.js';

/** A verdict whose evidence is all calls. */
export interface Fault extends Verdict {
  evidence: [Call, ...Call[]];
}

/** Makes one verdict of the repeats of each fault between two agents. It speaks of the first of the surest. */
export function foldRepeats(faults: Fault[]): Verdict[] {
  const sameFault = ({ variant, level, evidence: [call] }: Fault): string =>
    keyOf(variant, call.caller, call.callee, String(level === 'note'));
  return [...groupBy(faults, sameFault).values()].map((repeats) => ({
    ...(repeats.find((fault) => fault.level === 'confirmed') ?? (repeats[0] as Fault)),
    evidence: unique(repeats.flatMap((fault) => fault.evidence)) as Fault['evidence'],
    resolved: repeats.every((fault) => fault.resolved),
  }));
}

/** Where a caller passed its callee's fault on, keeps the deepest, with the calls above it as further evidence. */
export function foldPassedOn(faults: Fault[]): Fault[] {
  const findings = faults.filter((fault) => fault.level !== 'note');
  const faulty = groupBy(findings, (fault) => fault.evidence[0]);
  const passedOn = new Set<Call>();
  const extended = faults.map((fault): Fault => {
    const above: Call[] = [];
    let { parent } = fault.evidence[0];
    for (; fault.level !== 'note' && parent && isCall(parent) && faulty.has(parent); parent = parent.parent) {
      above.push(parent);
      passedOn.add(parent);
    }
    return { ...fault, evidence: [...fault.evidence, ...above] };
  });
  return extended.filter((fault) => !passedOn.has(fault.evidence[0]));
}
