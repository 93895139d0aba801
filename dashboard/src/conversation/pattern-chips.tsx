import { ArrowLeftRight, type LucideIcon, MoveRight, Network, Repeat, RotateCw, Split } from 'lucide-react';
import { formatCount } from '../format/quantities';
import { PATTERN_TITLES, type Pattern, type PatternKind } from './patterns';
import './summary.css';

export const PATTERN_ICONS: Record<PatternKind, LucideIcon> = {
  sequential: MoveRight,
  supervisor: Network,
  parallel: Split,
  'writer-critic': ArrowLeftRight,
  loop: Repeat,
  retries: RotateCw,
};

/** One chip for each kind of pattern, which leads to its first call. */
export function PatternChips({ patterns, onSelectCall }: { patterns: Pattern[]; onSelectCall(id: string): void }) {
  if (patterns.length === 0) return null;
  return (
    <section className="strip" aria-label="Shape">
      <h2 className="strip-title">Shape</h2>
      {Object.entries(PATTERN_ICONS).map(([kind, Icon]) => {
        const [first, ...others] = patterns.filter((pattern) => pattern.kind === kind);
        if (!first) return null;
        return (
          <button
            key={kind}
            type="button"
            className="chip chip-wide chip-pattern"
            title={first.summary}
            data-pattern={kind}
            onClick={() => first.sends[0] && onSelectCall(first.sends[0].call.id)}
          >
            <Icon />
            {PATTERN_TITLES[first.kind]}
            <bdi className="chip-note truncate">{first.summary}</bdi>
            {others.length > 0 && <span className="chip-note">+{formatCount(others.length)} more</span>}
          </button>
        );
      })}
    </section>
  );
}
