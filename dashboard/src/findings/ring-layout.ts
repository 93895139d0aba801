export interface Point {
  x: number;
  y: number;
}

export interface RingEdge {
  /** From the edge of one member's box to the edge of the next one's. */
  points: Point[];
  label: Point & { anchor: 'start' | 'middle' | 'end' };
}

export interface RingLayout {
  width: number;
  height: number;
  /** The centre of each member's box, clockwise from the top. */
  nodes: Point[];
  edges: RingEdge[];
}

export const NODE = { width: 164, height: 46 };

const CLEARANCE = 5;
const LEVEL_HEIGHT = 92;
const MIN_RADIUS = { x: 136, y: 62 };
const LABEL_ROOM = 96;
const SAMPLES = 120;

/** Members sit on an ellipse at even heights, so that a long ring grows taller and no two boxes meet. */
export function layOutRing(count: number): RingLayout {
  const angleOf = (index: number): number =>
    index <= count / 2 ? Math.acos(1 - (4 * index) / count) : 2 * Math.PI - angleOf(count - index);
  const angles = Array.from({ length: count + 1 }, (_, index) => angleOf(index));
  const narrowest = count < 3 ? 1 : Math.sin(angleOf(1));
  const lowestPair = count < 3 || count % 2 === 0 ? 1 : Math.sin(angleOf((count - 1) / 2));
  const radius = {
    x: Math.max(MIN_RADIUS.x, (NODE.width / 2 + 24) / Math.min(narrowest, lowestPair)),
    y: Math.max(MIN_RADIUS.y, (LEVEL_HEIGHT * count) / 4),
  };
  const centre = { x: radius.x + LABEL_ROOM, y: radius.y + NODE.height / 2 + 1 };
  const at = (angle: number, outset = 0): Point => ({
    x: centre.x + (radius.x + outset) * Math.sin(angle),
    y: centre.y - (radius.y + outset) * Math.cos(angle),
  });
  const nodes = angles.slice(0, count).map((angle) => at(angle));
  const isClear = ({ x, y }: Point) =>
    nodes.every(
      (node) => Math.abs(x - node.x) > NODE.width / 2 + CLEARANCE || Math.abs(y - node.y) > NODE.height / 2 + CLEARANCE,
    );

  const edges = nodes.map((_, index): RingEdge => {
    const [from = 0, to = 0] = angles.slice(index);
    const visible = Array.from({ length: SAMPLES }, (_, step) => from + ((to - from) * step) / SAMPLES).filter(
      (angle) => isClear(at(angle)),
    );
    const middle = visible[Math.floor(visible.length / 2)] ?? from;
    const side = Math.sin(middle);
    const anchor = Math.abs(side) < 0.2 ? 'middle' : side > 0 ? 'start' : 'end';
    return { points: visible.map((angle) => at(angle)), label: { ...at(middle, 11), anchor } };
  });
  return { width: 2 * centre.x, height: 2 * centre.y, nodes, edges };
}
