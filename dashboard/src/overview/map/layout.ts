import dagre from '@dagrejs/dagre';
import { type Graph, groupsOf, type MapEdge, type MapNode } from './graph';

export interface Point {
  x: number;
  y: number;
}

export interface Box extends Point {
  width: number;
  height: number;
}

export interface Route {
  points: Point[];
  label: Point;
}

export interface Layout {
  width: number;
  height: number;
  boxes: Map<string, Box>;
  /** Of the edges that were given room. The others go straight from box to box. */
  routes: Map<string, Route>;
}

const AGENT = { width: 148, height: 48 };
const USER = { width: 26, height: 26 };
const LABEL = { width: 76, height: 24 };
const COMPACT = { width: 128, height: 26, rowGap: 7, columnGap: 22 };
const COMPACT_ROWS = 14;
const MARGIN = 24;
const GRID_GAP = 14;
const GROUP_GAP = { x: 56, y: 32 };

/** Past these, full nodes and labelled edges no longer fit a screen, and routing them takes too long. */
const ROOMY_LIMITS = { agents: 24, edges: 48 };

export function isCrowded({ nodes, edges }: Graph): boolean {
  return nodes.filter(({ name }) => name !== null).length > ROOMY_LIMITS.agents || edges.length > ROOMY_LIMITS.edges;
}

/** Callers on the left and callees on the right, with unrelated groups side by side as far as `width` allows. */
export function layOut(graph: Graph, width: number, compact: boolean): Layout {
  const groups = groupsOf(graph).sort((a, b) => b.nodes.length - a.nodes.length);
  const room = width - 2 * MARGIN;
  const isAlone = ({ nodes }: Graph) => nodes.length === 1;
  const parts = groups
    .filter((group) => !isAlone(group))
    .map(({ nodes, edges, tree }) => (compact ? inColumns(nodes, tree, room) : inRanks(nodes, edges)));

  const alone = groups.filter(isAlone).flatMap(({ nodes }) => nodes);
  const size = compact ? COMPACT : AGENT;
  const beside = room - (parts[0]?.width ?? room) - GROUP_GAP.x;
  if (alone.length > 0) parts.push(inGrid(alone, size, beside >= 2 * size.width + GRID_GAP ? beside : room));
  return pack(parts, room);
}

/** Whether a layout can go on serving. Traffic that comes and goes within a group moves nothing. */
export function stillFits(laidOut: Graph, graph: Graph): boolean {
  const groupOf = new Map(groupsOf(laidOut).flatMap(({ nodes }, index) => nodes.map(({ id }) => [id, index] as const)));
  return (
    graph.nodes.every(({ id }) => groupOf.has(id)) &&
    graph.edges.every(({ from, to }) => groupOf.get(from) === groupOf.get(to))
  );
}

function inRanks(nodes: MapNode[], edges: MapEdge[]): Layout {
  const graph = new dagre.graphlib.Graph().setGraph({ rankdir: 'LR', nodesep: 18, edgesep: 28, ranksep: 72 });
  const routed = edges.filter(({ from, to }) => from !== to);
  for (const { id, name } of nodes) graph.setNode(id, { ...(name === null ? USER : AGENT) });
  for (const { from, to } of routed) graph.setEdge(from, to, { ...LABEL, labelpos: 'c' });
  dagre.layout(graph);

  const boxes = nodes.map(({ id }): [string, Box] => {
    const { x, y, width, height } = graph.node(id);
    return [id, { x: x - width / 2, y: y - height / 2, width, height }];
  });
  const routes = routed.map(({ id, from, to }): [string, Route] => {
    const { points, x, y } = graph.edge(from, to);
    return [id, { points, label: { x, y } }];
  });
  // Dagre's own height has room for nodes that it has since removed.
  const bottoms = [
    ...boxes.map(([, box]) => box.y + box.height),
    ...routes.map(([, { label }]) => label.y + LABEL.height),
  ];
  return {
    width: graph.graph().width ?? 0,
    height: Math.max(...bottoms),
    boxes: new Map(boxes),
    routes: new Map(routes),
  };
}

/** The agents that had no calls with any other. */
function inGrid(nodes: MapNode[], { width, height }: Pick<Box, 'width' | 'height'>, room: number): Layout {
  const across = Math.min(nodes.length, Math.max(1, Math.floor((room + GRID_GAP) / (width + GRID_GAP))));
  const boxes = nodes.map(({ id }, index): [string, Box] => [
    id,
    { x: (index % across) * (width + GRID_GAP), y: Math.floor(index / across) * (height + GRID_GAP), width, height },
  ]);
  return {
    width: across * (width + GRID_GAP) - GRID_GAP,
    height: Math.ceil(nodes.length / across) * (height + GRID_GAP) - GRID_GAP,
    boxes: new Map(boxes),
    routes: new Map(),
  };
}

/** A column for each step away from where calls begin. A long one wraps, so that a hub's callees fit a screen. */
function inColumns(nodes: MapNode[], tree: MapEdge[], room: number): Layout {
  const steps = new Map([[tree[0]?.from ?? nodes[0]?.id ?? '', 0]]);
  for (const { from, to } of tree) {
    if (steps.has(from)) steps.set(to, (steps.get(from) ?? 0) + 1);
    else steps.set(from, (steps.get(to) ?? 0) - 1);
  }
  const ranks = [...new Set(steps.values())]
    .sort((a, b) => a - b)
    .map((step) => [...steps.keys()].filter((id) => steps.get(id) === step));

  const leastPitch = COMPACT.width + COMPACT.columnGap;
  const fitting = Math.max(ranks.length, Math.floor((room + COMPACT.columnGap) / leastPitch));
  let rows = COMPACT_ROWS;
  while (ranks.reduce((sum, rank) => sum + Math.ceil(rank.length / rows), 0) > fitting) rows++;
  const columns = ranks.flatMap((rank) => {
    const count = Math.ceil(rank.length / rows);
    const each = Math.ceil(rank.length / count);
    return Array.from({ length: count }, (_, index) => rank.slice(index * each, (index + 1) * each));
  });

  const rowPitch = COMPACT.height + COMPACT.rowGap;
  const pitch = Math.min(leastPitch + 70, Math.max(leastPitch, (room - COMPACT.width) / (columns.length - 1 || 1)));
  const tallest = Math.max(...columns.map((column) => column.length));
  const boxes = columns.flatMap((column, across) =>
    column.map((id, down): [string, Box] => [
      id,
      {
        x: across * pitch,
        y: (down + (tallest - column.length) / 2) * rowPitch,
        width: COMPACT.width,
        height: COMPACT.height,
      },
    ]),
  );
  return {
    width: (columns.length - 1) * pitch + COMPACT.width,
    height: tallest * rowPitch - COMPACT.rowGap,
    boxes: new Map(boxes),
    routes: new Map(),
  };
}

/** Puts each part at the highest place that has room for it. */
function pack(parts: Layout[], room: number): Layout {
  const gap = GROUP_GAP;
  const whole: Layout = { width: 0, height: 0, boxes: new Map(), routes: new Map() };
  const limit = Math.max(room, ...parts.map(({ width }) => width));
  const placed: Box[] = [];
  for (const part of parts) {
    const corners = [0, ...placed.map(({ x, width }) => x + width + gap.x)]
      .filter((x) => x + part.width <= limit)
      .map((x) => {
        const above = placed.filter((box) => box.x < x + part.width + gap.x && x < box.x + box.width + gap.x);
        return { x, y: Math.max(0, ...above.map(({ y, height }) => y + height + gap.y)) };
      });
    const corner = corners.reduce((best, next) => (next.y < best.y ? next : best));
    placed.push({ ...corner, width: part.width, height: part.height });

    const move = <At extends Point>(at: At) => ({ ...at, x: at.x + corner.x + MARGIN, y: at.y + corner.y + MARGIN });
    for (const [id, box] of part.boxes) whole.boxes.set(id, move(box));
    for (const [id, { points, label }] of part.routes) {
      whole.routes.set(id, { points: points.map(move), label: move(label) });
    }
    whole.width = Math.max(whole.width, corner.x + part.width + 2 * MARGIN);
    whole.height = Math.max(whole.height, corner.y + part.height + 2 * MARGIN);
  }
  return whole;
}
