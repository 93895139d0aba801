import type { InnerAgent } from '../../../collector/src/api/schemas/conversations';
import type { Moment } from '../../../collector/src/story/moments';
import type { Conversation } from '../api/types';

export type { InnerAgent };

/** The start or the end of an inner agent's run. */
export interface RunEdge {
  id: string;
  edge: 'start' | 'end';
  agent: InnerAgent;
  run: InnerAgent['runs'][number];
  /** The index of the moment that it comes before. */
  before: number;
}

/** In the order in which they are drawn. A run that has not ended has no end. */
export function runEdgesOf(
  { innerAgents, steps }: Pick<Conversation, 'innerAgents' | 'steps'>,
  moments: Moment[],
): RunEdge[] {
  if (innerAgents.length === 0) return [];
  // Several steps may share one moment, which has the id of the first.
  const ids = new Set(moments.map(({ id }) => id));
  const momentsBefore = [0];
  for (const { id } of steps) momentsBefore.push((momentsBefore.at(-1) ?? 0) + Number(ids.has(id)));

  const edges = innerAgents.flatMap((agent) =>
    agent.runs.flatMap((run) => {
      const at = (edge: RunEdge['edge'], stepsBefore: number, afterMs: number) => ({
        ...{ id: `${run.id}:${edge}`, edge, agent, run },
        before: momentsBefore[stepsBefore] ?? moments.length,
        ms: run.offsetMs + afterMs,
      });
      const start = at('start', run.stepsBeforeStart, 0);
      return run.stepsBeforeEnd === null ? [start] : [start, at('end', run.stepsBeforeEnd, run.durationMs ?? 0)];
    }),
  );
  return edges.sort((a, b) => a.before - b.before || a.ms - b.ms);
}
