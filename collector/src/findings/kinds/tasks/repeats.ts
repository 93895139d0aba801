import { groupBy, keyOf, unique } from '../../../model/collections.js';
import type { Verdict } from '../../rule.js';

/** Makes one verdict of those that are the same fault. The first of them speaks for the rest. */
export function mergeRepeats(verdicts: Verdict[]): Verdict[] {
  const groups = groupBy(verdicts, ({ variant, agent, level, evidence: [first] }) => {
    const edge = 'callee' in first && 'caller' in first ? `${first.caller} ${first.callee}` : null;
    return keyOf(variant, agent, edge, String(level === 'note'));
  });
  return [...groups.values()].map((repeats) => ({
    ...(repeats[0] as Verdict),
    evidence: unique(repeats.flatMap((verdict) => verdict.evidence)) as Verdict['evidence'],
    ...(repeats.some((verdict) => verdict.level === 'confirmed') && { level: 'confirmed' }),
    resolved: repeats.every((verdict) => verdict.resolved),
  }));
}
