import type { AgentHistory } from '../api/agent-queries';
import type { Series } from '../api/types';
import type { Steps } from './plots';

/** Events of one kind, counted for each step. They are not calls, so they stand above a chart and never add to it. */
export interface Marks {
  label: string;
  color: string;
  shape: 'diamond' | 'triangle' | 'square' | 'cross';
  counts: number[];
}

export type AgentEvent = AgentHistory['marks'][number];

export const EVENT_LOOKS: Record<AgentEvent['kind'], Omit<Marks, 'counts'>> = {
  start: { label: 'Start', color: 'var(--text-faint)', shape: 'triangle' },
  restart: { label: 'Restart', color: 'var(--warn)', shape: 'triangle' },
  crash: { label: 'Crash', color: 'var(--bad)', shape: 'cross' },
  card: { label: 'Card change', color: 'var(--busy)', shape: 'square' },
};

const occurs = ({ counts }: Marks) => counts.some(Boolean);

export function deadlockMarks({ points }: Series): Marks[] {
  const counts = points.map(({ deadlocks }) => deadlocks);
  return [{ label: 'Deadlock', color: 'var(--text)', shape: 'diamond', counts } as const].filter(occurs);
}

export function eventMarks(events: AgentEvent[], { starts, stepMs }: Steps): Marks[] {
  const firstMs = Date.parse(starts[0] ?? '');
  const stepOf = ({ at }: AgentEvent) => Math.floor((Date.parse(at) - firstMs) / stepMs);
  return Object.entries(EVENT_LOOKS)
    .map(([kind, look]) => {
      const steps = events.filter((event) => event.kind === kind).map(stepOf);
      return { ...look, counts: starts.map((_, index) => steps.filter((step) => step === index).length) };
    })
    .filter(occurs);
}
