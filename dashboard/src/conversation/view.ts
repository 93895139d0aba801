import type { Moment } from './moments';

/** What each view of a conversation is given. */
export interface ViewProps {
  moments: Moment[];
  startedAt: string;
  /** What to call whoever is not an agent. */
  outsider: string;
  /** The number of each call that is evidence of a finding. */
  evidence: ReadonlyMap<string, number>;
  selected: Moment | null;
  onSelect(momentId: string): void;
  onOpenRaw(callId: string): void;
}
