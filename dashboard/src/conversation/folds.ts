import type { Moment } from '../../../collector/src/story/moments';
import type { CallNode } from './call-tree';
import type { Pattern } from './patterns';

/** Retries or rounds of a loop that take one row of the diagram. */
export interface Fold {
  id: string;
  label: string;
  pattern: Pattern;
  /** In order. */
  moments: Moment[];
}

/** The largest first, so that a fold comes before those inside it. */
export function foldsOf(moments: Moment[], tree: ReadonlyMap<string, CallNode>, patterns: Pattern[]): Fold[] {
  const folds = patterns.flatMap((pattern) => {
    if (!pattern.fold) return [];
    const own = pattern.fold.nodes.flatMap((node) => node.moments).sort((a, b) => a - b);
    // What the caller reports of its progress between the rounds goes with them.
    const parent = tree.get(pattern.sends[0]?.call.parentId ?? '');
    const [start = 0, end = 0] = [own[0], own.at(-1)];
    const progress = parent?.moments.filter((at) => at > start && at < end && moments[at]?.kind !== 'reply') ?? [];
    const indexes = [...own, ...progress].sort((a, b) => a - b);
    const { id, fold } = pattern;
    return { id: `fold:${id}`, label: fold.label, pattern, moments: indexes.flatMap((at) => moments[at] ?? []) };
  });
  return folds.sort((a, b) => b.moments.length - a.moments.length);
}
