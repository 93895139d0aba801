import { diffWordsWithSpace } from 'diff';

export interface Run {
  text: string;
  /** The other text lacks it. */
  differs: boolean;
}

/** Past this many changed words, two texts are simply different. */
const MAX_EDITS = 300;
const KEPT_BEFORE = 80;

/** Each text in runs. A long start that they share is cut, so that the first difference is in view. */
export function compareWords(a: string, b: string): [Run[], Run[]] {
  const changes = diffWordsWithSpace(a, b, { maxEditLength: MAX_EDITS });
  if (!changes) return [[{ text: a, differs: true }], [{ text: b, differs: true }]];
  const runsWithout = (other: 'added' | 'removed'): Run[] =>
    changes.flatMap((change, index) => {
      if (change[other]) return [];
      const { value } = change;
      const differs = change.added || change.removed;
      const isCut = index === 0 && !differs && changes.length > 1 && value.length > 2 * KEPT_BEFORE;
      return { text: isCut ? `…${value.slice(-KEPT_BEFORE).replace(/^\p{Cs}/u, '')}` : value, differs };
    });
  return [joined(runsWithout('added')), joined(runsWithout('removed'))];
}

/** Two texts share their spaces by chance, and marks that stop at each would look like confetti. */
function joined(runs: Run[]): Run[] {
  const kept: Run[] = [];
  for (const [index, run] of runs.entries()) {
    const last = kept.at(-1);
    const isGap = !/[\p{L}\p{N}]/u.test(run.text) && runs[index + 1]?.differs;
    if (last?.differs && (run.differs || isGap)) last.text += run.text;
    else kept.push(run);
  }
  return kept;
}
