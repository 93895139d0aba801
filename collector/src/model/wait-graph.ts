/** Executions, and the waits between them, across all conversations. */

import { isSettled } from '#sdk/wire/model';
import { groupBy, keyOf } from './collections.js';
import type { OpenExecution, OpenWait } from './unfinished.js';

export interface Vertex {
  /** Undefined for the workers of an instance: a queued execution waits on them, and they on all that is running. */
  execution?: OpenExecution;
  out: Edge[];
  in: Edge[];
}

export interface Edge {
  from: Vertex;
  to: Vertex;
  /** Undefined for the edges to and from workers. */
  wait?: OpenWait;
  /** False for polling, and where it is unknown whether the execution has started. */
  isFirm: boolean;
  sinceMs: number;
}

export interface WaitGraph {
  vertices: Vertex[];
  byId: Map<string, Vertex & { execution: OpenExecution }>;
  /** By former id. */
  renamed: Map<string | undefined, string>;
  /** The waits, with the execution that each is for. */
  waits: { wait: OpenWait; on: OpenExecution }[];
  /** Still `submitted`, on an agent that is known to publish `working`. */
  queued: Set<OpenExecution>;
}

export function buildWaitGraph(
  executions: OpenExecution[],
  waits: OpenWait[],
  publishesWorking: (agent: string) => boolean,
): WaitGraph {
  const graph: WaitGraph = { vertices: [], byId: new Map(), renamed: new Map(), waits: [], queued: new Set() };
  const byTask = new Map<string | undefined, Vertex & { execution: OpenExecution }>();
  const add = (execution: OpenExecution): Vertex & { execution: OpenExecution } => {
    const vertex = { execution, out: [], in: [] };
    graph.vertices.push(vertex);
    graph.byId.set(execution.id, vertex);
    graph.renamed.set(execution.formerId, execution.id);
    if (execution.taskId !== null && !isSettled(execution.state)) byTask.set(execution.taskKey, vertex);
    return vertex;
  };
  for (const execution of executions) add(execution);

  for (const wait of waits) {
    // A task may be polled from a conversation other than the one that created it.
    const to = graph.byId.get(wait.target.id) ?? byTask.get(wait.target.taskKey) ?? add(wait.target);
    graph.waits.push({ wait, on: to.execution });
    const from = graph.byId.get(wait.waiterId ?? '');
    if (from) link({ from, to, wait, isFirm: wait.by === 'call', sinceMs: wait.sinceMs });
  }

  for (const own of groupBy(executions, ({ instanceId }) => instanceId ?? undefined).values()) {
    const unstarted = own.filter(({ hasStarted }) => !hasStarted);
    const isQueued = ({ state, agent }: OpenExecution): boolean => state === 'submitted' && publishesWorking(agent);
    for (const execution of unstarted.filter(isQueued)) graph.queued.add(execution);
    queue(
      graph,
      unstarted,
      own.filter(({ hasStarted }) => hasStarted),
    );
  }
  return graph;
}

/** Where it is unknown whether an execution has started, only its own agent is taken to be in its way. */
function queue(graph: WaitGraph, unstarted: OpenExecution[], running: OpenExecution[]): void {
  const vertexOf = ({ id }: OpenExecution): Vertex => graph.byId.get(id) as Vertex;
  const unknown = unstarted.filter((execution) => !graph.queued.has(execution));
  // One of those may hold a worker, and free it without a sign.
  const firmUntilMs = unknown.reduce((leastMs, { startMs }) => Math.min(leastMs, startMs), Number.POSITIVE_INFINITY);
  for (const waiting of groupBy(unstarted, (one) => keyOf(graph.queued.has(one) ? null : one.agent)).values()) {
    const [first] = waiting as [OpenExecution];
    const isQueued = graph.queued.has(first);
    const holders = running.filter(({ agent }) => isQueued || agent === first.agent);
    if (holders.length === 0) continue;
    const workers: Vertex = { out: [], in: [] };
    graph.vertices.push(workers);
    for (const holder of holders) link({ from: workers, to: vertexOf(holder), isFirm: true, sinceMs: holder.startMs });
    for (const one of waiting) {
      link({ from: vertexOf(one), to: workers, isFirm: isQueued && one.startMs < firmUntilMs, sinceMs: one.startMs });
    }
  }
}

export function currentId({ renamed }: WaitGraph, id: string): string {
  return renamed.get(id) ?? id;
}

function link(edge: Edge): void {
  edge.from.out.push(edge);
  edge.to.in.push(edge);
}

/** `starts`, and all that they wait on (`out`) or that waits on them (`in`), nearest first. */
export function reach(starts: Iterable<Vertex>, direction: 'out' | 'in', within?: ReadonlySet<Vertex>): Set<Vertex> {
  const reached = new Set(starts);
  for (const vertex of reached) {
    for (const edge of vertex[direction]) {
      const next = direction === 'out' ? edge.to : edge.from;
      if (within?.has(next) ?? true) reached.add(next);
    }
  }
  return reached;
}

/** The groups of vertices in which each waits, directly or not, on all the others. */
export function findKnots(vertices: Iterable<Vertex>): Set<Vertex>[] {
  const core = new Set(vertices);
  for (const direction of ['out', 'in'] as const) peel(core, direction);
  const knots: Set<Vertex>[] = [];
  for (const vertex of core) {
    const knot = reach([vertex], 'in', reach([vertex], 'out', core));
    for (const member of knot) core.delete(member);
    if (vertex.out.some((edge) => knot.has(edge.to))) knots.push(knot);
  }
  return knots;
}

/** Removes what cannot lie on a cycle, because nothing that remains lies in that direction from it. */
function peel(core: Set<Vertex>, direction: 'out' | 'in'): void {
  const ends = (edge: Edge): [near: Vertex, far: Vertex] =>
    direction === 'out' ? [edge.from, edge.to] : [edge.to, edge.from];
  const degrees = new Map(
    [...core].map((vertex) => [vertex, vertex[direction].filter((edge) => core.has(ends(edge)[1])).length]),
  );
  const loose = [...core].filter((vertex) => degrees.get(vertex) === 0);
  for (const vertex of loose) {
    core.delete(vertex);
    for (const edge of vertex[direction === 'out' ? 'in' : 'out']) {
      const [near] = ends(edge);
      if (!core.has(near)) continue;
      degrees.set(near, (degrees.get(near) as number) - 1);
      if (degrees.get(near) === 0) loose.push(near);
    }
  }
}

/** The edges of a shortest cycle through `start`, which must be in the knot. */
export function shortestCycle(start: Vertex, knot: ReadonlySet<Vertex>): Edge[] {
  const arrivals = new Map<Vertex, Edge>();
  for (const vertex of reach([start], 'out', knot)) {
    for (const edge of vertex.out) if (knot.has(edge.to) && !arrivals.has(edge.to)) arrivals.set(edge.to, edge);
  }
  const cycle = [arrivals.get(start) as Edge];
  for (let { from } = cycle[0] as Edge; from !== start; { from } = cycle[0] as Edge)
    cycle.unshift(arrivals.get(from) as Edge);
  return cycle;
}
