import type { Moment } from '../../../collector/src/story/moments';
import type { Target } from './selection';

/** What each view of a conversation is given. */
export interface ViewProps {
  moments: Moment[];
  startedAt: string;
  /** What to call whoever is not an agent. */
  outsider: string;
  /** The number of each call that is evidence of a finding. */
  evidence: ReadonlyMap<string, number>;
  /** The moments that the search found. */
  found: ReadonlySet<Moment>;
  selected: Moment | null;
  onSelect(momentId: string): void;
  /** Selects a moment, one of the calls that it stands for, or a span, and shows its details. */
  onInspect(target: Target): void;
}
