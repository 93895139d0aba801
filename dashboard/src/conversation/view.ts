import type { Moment } from './moments';

/** What each view of a conversation is given. */
export interface ViewProps {
  moments: Moment[];
  startedAt: string;
  /** What to call whoever is not an agent. */
  outsider: string;
  selected: Moment | null;
  onSelect(momentId: string): void;
  onOpenRaw(callId: string): void;
}
