import type { Agent, Finding, Pair, Stats } from '../../api/types';

export interface MapNode {
  id: string;
  /** Null for the people, or unobserved callers, behind one agent's calls. */
  name: string | null;
  agent?: Agent;
  inRing: boolean;
}

export interface MapEdge {
  id: string;
  from: string;
  to: string;
  caller: string | null;
  callee: string;
  stats?: Stats;
  wait?: Agent['doing']['waitingOn'][number];
  inRing: boolean;
}

export interface Graph {
  nodes: MapNode[];
  edges: MapEdge[];
}

export const agentId = (name: string) => `agent:${name}`;

const byId = (a: { id: string }, b: { id: string }) => (a.id < b.id ? -1 : 1);

/** The agents that a deadlock passes through. A wait in an agent's own queue stays inside its node. */
export function agentsInRing(finding: Pick<Finding, 'ring'>): string[] {
  const names = finding.ring?.map(({ agent }) => agent) ?? [];
  const distinct = names.filter((name, index) => name !== names[(index + 1) % names.length]);
  return distinct.length > 0 ? distinct : names.slice(0, 1);
}

/** Traffic, waits and rings as one graph, in an order that does not depend on the order of its sources. */
export function graphOf(agents: Agent[], pairs: Pair[], deadlocks: Pick<Finding, 'ring'>[]): Graph {
  const nodes = new Map<string, MapNode>();
  const edges = new Map<string, MapEdge>();

  function nodeOf(id: string, name: string | null): MapNode {
    const node = nodes.get(id) ?? { id, name, inRing: false };
    nodes.set(id, node);
    return node;
  }
  function edgeOf(caller: string | null, callee: string): MapEdge {
    // One node for all users would tie together agents that have nothing to do with each other.
    const from = nodeOf(caller === null ? `user:${callee}` : agentId(caller), caller).id;
    const to = nodeOf(agentId(callee), callee).id;
    const id = JSON.stringify([from, to]);
    const edge = edges.get(id) ?? { id, from, to, caller, callee, inRing: false };
    edges.set(id, edge);
    return edge;
  }

  for (const agent of agents) {
    nodeOf(agentId(agent.name), agent.name).agent = agent;
    for (const wait of agent.doing.waitingOn) edgeOf(agent.name, wait.agent).wait = wait;
  }
  // A forgotten agent's calls stay on record, and must not bring it back.
  const isKnown = (name: string | null) => name === null || nodes.has(agentId(name));
  for (const { caller, callee, stats } of pairs) {
    if (isKnown(caller) && isKnown(callee)) edgeOf(caller, callee).stats = stats;
  }
  for (const ring of deadlocks.map(agentsInRing)) {
    ring.forEach((name, index) => {
      edgeOf(name, ring[(index + 1) % ring.length] ?? name).inRing = true;
      nodeOf(agentId(name), name).inRing = true;
    });
  }
  return { nodes: [...nodes.values()].sort(byId), edges: [...edges.values()].sort(byId) };
}

/** One node with its callers and callees. */
export function around(graph: Graph, id: string): Graph {
  const edges = graph.edges.filter(({ from, to }) => from === id || to === id);
  const kept = new Set([id, ...edges.flatMap(({ from, to }) => [from, to])]);
  return { nodes: graph.nodes.filter((node) => kept.has(node.id)), edges };
}

export function withoutUsers({ nodes, edges }: Graph): Graph {
  return { nodes: nodes.filter(({ name }) => name !== null), edges: edges.filter(({ caller }) => caller !== null) };
}

/** The groups of nodes that call each other, and a tree of edges through each, outwards from where calls begin. */
export function groupsOf({ nodes, edges }: Graph): (Graph & { tree: MapEdge[] })[] {
  const touching = new Map(nodes.map(({ id }) => [id, [] as MapEdge[]]));
  for (const edge of edges) for (const end of [edge.from, edge.to]) touching.get(end)?.push(edge);
  const called = new Set(edges.filter(({ from, to }) => from !== to).map(({ to }) => to));

  const seen = new Set<string>();
  const groups = [];
  for (const { id: start } of nodes.toSorted((a, b) => Number(called.has(a.id)) - Number(called.has(b.id)))) {
    if (seen.has(start)) continue;
    const members = new Set([start]);
    const tree: MapEdge[] = [];
    const grow = (near: 'from' | 'to', far: 'from' | 'to') => {
      const before = members.size;
      for (const id of near === 'from' ? members : [...members]) {
        for (const edge of touching.get(id) ?? []) {
          if (edge[near] !== id || members.has(edge[far])) continue;
          members.add(edge[far]);
          tree.push(edge);
        }
      }
      return members.size > before;
    };
    do grow('from', 'to');
    while (grow('to', 'from'));
    for (const id of members) seen.add(id);
    groups.push({
      nodes: nodes.filter(({ id }) => members.has(id)),
      edges: edges.filter(({ from }) => members.has(from)),
      tree,
    });
  }
  return groups;
}
