import {
  Ban,
  CircleCheck,
  CircleDashed,
  CircleDot,
  CircleHelp,
  CirclePause,
  CircleX,
  KeyRound,
  type LucideIcon,
  PowerOff,
  TriangleAlert,
  Unplug,
} from 'lucide-react';
import type { ReactNode } from 'react';
import type { ConversationStatus, Health, Instance, TaskState } from '../api/types';
import { formatCount, NONE } from '../format/quantities';
import './badges.css';

export type Tone = 'neutral' | 'good' | 'warn' | 'bad' | 'busy';

type Word = TaskState | ConversationStatus | Health | Instance['state'];

const LOOKS: Record<Word, [Tone, LucideIcon]> = {
  unknown: ['neutral', CircleHelp],
  submitted: ['neutral', CircleDashed],
  working: ['busy', CircleDot],
  active: ['busy', CircleDot],
  'input-required': ['warn', CirclePause],
  'auth-required': ['warn', KeyRound],
  waiting: ['warn', CirclePause],
  completed: ['good', CircleCheck],
  canceled: ['neutral', Ban],
  failed: ['bad', CircleX],
  rejected: ['bad', Ban],
  healthy: ['good', CircleCheck],
  degraded: ['warn', TriangleAlert],
  failing: ['bad', CircleX],
  down: ['bad', PowerOff],
  running: ['good', CircleDot],
  stopped: ['neutral', PowerOff],
  crashed: ['bad', CircleX],
  lost: ['bad', Unplug],
};

const lookOf = (word: string) => (Object.hasOwn(LOOKS, word) ? LOOKS[word as Word] : LOOKS.unknown);

export const toneOf = (word: string): Tone => lookOf(word)[0];
export const iconOf = (word: string): LucideIcon => lookOf(word)[1];

export function Badge(props: { tone?: Tone; icon?: LucideIcon; title?: string; children: ReactNode }) {
  return (
    <span className="badge" data-tone={props.tone ?? 'neutral'} title={props.title}>
      {props.icon && <props.icon />}
      <span className="truncate">{props.children}</span>
    </span>
  );
}

/** A task's state, a conversation's status or an agent's health: always a word and a shape as well as a colour. */
export function StateBadge({ state }: { state: string }) {
  const [tone, icon] = lookOf(state);
  return (
    <Badge tone={tone} icon={icon}>
      {state}
    </Badge>
  );
}

export function ErrorCount({ count }: { count: number }) {
  if (count === 0) return <span className="faint">{NONE}</span>;
  return (
    <span className="error-count">
      <TriangleAlert />
      {formatCount(count)}
    </span>
  );
}
