/** What the kinds that span conversations are given. */

import { type Call, isCall, type Root } from '../../../model/calls.js';
import type { OpenExecution } from '../../../model/unfinished.js';
import { reach, type Vertex, type WaitGraph } from '../../../model/wait-graph.js';
import type { Evidence } from '../../finding.js';
import type { Present } from '../../present.js';

export interface Outlook {
  present: Present;
  graph: WaitGraph;
  /** The latest sign of life: its own progress or, while it has not started, a move of the queue ahead of it. */
  movedMs(execution: OpenExecution): number;
  /** The moment up to which all about it has been reported. */
  knownUntilMs(execution: OpenExecution): number;
  /** How long it may be silent before that means something. */
  patienceMs(execution: OpenExecution): number;
  /** A call that was in the graph at the last look, if there has been news of its conversation since. */
  latest(callId: string): Call | undefined;
}

/** How long an execution that waits on nothing is known to have been silent, while the collector was listening. */
export function silenceMs(outlook: Outlook, execution: OpenExecution): number {
  const sinceMs = Math.max(outlook.movedMs(execution), outlook.present.listeningSinceMs);
  return outlook.knownUntilMs(execution) - Math.max(sinceMs, execution.work.length > 0 ? 0 : execution.askedMs);
}

/** Whether a task that it sent without waiting is still running, and does not itself wait on it. */
export function hasLiveDelegate({ graph }: Outlook, vertex: Vertex): boolean {
  const delegates = vertex.execution?.delegatedIds.flatMap((id) => graph.byId.get(id) ?? []) ?? [];
  return delegates.some((delegate) => !reach([delegate], 'out').has(vertex));
}

/** The calls that cannot end until these vertices do: their own, and then those that wait on them. */
export function heldUpBy(vertices: Iterable<Vertex>): Evidence[] {
  return [...reach(vertices, 'in')].flatMap(({ execution, in: edges }) => [
    ...(execution ? withAncestors(execution.exchange) : []),
    ...edges.flatMap(({ wait }) => (wait?.by === 'call' ? wait.call : [])),
  ]);
}

function withAncestors(exchange: Call | Root): Evidence[] {
  const chain = [];
  for (let link: Call | Root | null = exchange; link; link = isCall(link) ? link.parent : null) chain.push(link);
  return chain;
}
