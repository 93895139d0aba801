import dagre from '@dagrejs/dagre';
import type { Plan } from '../api/types';

export const STEP_SIZE = { width: 176, height: 58 };

type Step = Plan['steps'][number];

export interface PlanLayout {
  width: number;
  height: number;
  /** `step` is missing where others depend on an id that is not among the steps. */
  nodes: { id: string; step: Step | undefined; left: number; top: number }[];
  edges: { from: string; to: string; blocked: boolean; points: { x: number; y: number }[] }[];
}

/** From top to bottom, each step under those that it depends on. */
export function layOutPlan(steps: Step[]): PlanLayout {
  const stepById = new Map(steps.map((step) => [step.id, step]));
  const ids = [...new Set([...stepById.keys(), ...steps.flatMap(({ dependsOn }) => dependsOn)])];
  // Ids come from an agent, and the library keeps its nodes in plain objects.
  const keys = new Map(ids.map((id, index) => [id, `n${index}`]));
  const keyOf = (id: string) => keys.get(id) ?? '';
  const links = [...stepById.values()].flatMap(({ id, dependsOn }) =>
    [...new Set(dependsOn)].map((from) => ({ from, to: id, blocked: stepById.get(from)?.blocked ?? true })),
  );

  const graph = new dagre.graphlib.Graph().setGraph({ nodesep: 24, ranksep: 44, marginx: 16, marginy: 16 });
  for (const id of ids) graph.setNode(keyOf(id), { ...STEP_SIZE });
  for (const { from, to } of links) graph.setEdge(keyOf(from), keyOf(to), {});
  if (ids.length > 0) dagre.layout(graph);

  const { width = 0, height = 0 } = graph.graph();
  return {
    width,
    height,
    nodes: ids.map((id) => {
      const { x, y } = graph.node(keyOf(id));
      return { id, step: stepById.get(id), left: x - STEP_SIZE.width / 2, top: y - STEP_SIZE.height / 2 };
    }),
    edges: links.map((link) => ({ ...link, points: graph.edge(keyOf(link.from), keyOf(link.to)).points })),
  };
}
