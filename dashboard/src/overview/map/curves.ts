import type { MapEdge } from './graph';
import type { Box, Layout, Point } from './layout';

export interface Curve {
  path: string;
  label: Point;
}

const at = ({ x, y }: Point) => `${x.toFixed(1)} ${y.toFixed(1)}`;

/** Where an edge is drawn; null while one of its ends has no place yet. */
export function curveOf({ boxes, routes }: Layout, edge: MapEdge): Curve | null {
  const [from, to] = [boxes.get(edge.from), boxes.get(edge.to)];
  if (!from || !to) return null;
  if (from === to) return loop(from);

  const route = routes.get(edge.id);
  if (!route && Math.abs(from.x - to.x) < from.width) return bow(from, to);
  const forwards = from.x < to.x;
  // A call back runs under the call out, and not along it.
  const drop = route || forwards ? 0 : 24;
  const between = route?.points.slice(1, -1) ?? [];
  const start = port(from, forwards, between[0]?.y ?? middleOf(from) + drop);
  const end = port(to, !forwards, between.at(-1)?.y ?? middleOf(to) + drop);
  const label = route?.label ?? { x: (start.x + end.x) / 2, y: (start.y + end.y) / 2 + drop };
  return { path: smooth([start, ...(drop ? [label] : between), end]), label };
}

const middleOf = (box: Box) => box.y + box.height / 2;

/** A point on a box's side, leaning towards where the edge goes, so that arrowheads do not pile up. */
function port(box: Box, right: boolean, towardsY: number): Point {
  const reach = box.height / 2 - 8;
  const lean = Math.max(-reach, Math.min(reach, (towardsY - middleOf(box)) / 2));
  return { x: box.x + (right ? box.width : 0), y: middleOf(box) + lean };
}

/** Level at each point, as it passes through them all. */
function smooth(points: Point[]): string {
  return points
    .map((point, index) => {
      const previous = points[index - 1];
      if (!previous) return `M${at(point)}`;
      const x = (previous.x + point.x) / 2;
      return `C${at({ x, y: previous.y })} ${at({ x, y: point.y })} ${at(point)}`;
    })
    .join('');
}

/** Between two boxes of one column: downwards on the right, and upwards on the left. */
function bow(from: Box, to: Box): Curve {
  const right = from.y < to.y;
  const [start, end] = [port(from, right, to.y), port(to, right, from.y)];
  const x = start.x + (right ? 26 : -26);
  return {
    path: `M${at(start)}C${at({ x, y: start.y })} ${at({ x, y: end.y })} ${at(end)}`,
    label: { x, y: (start.y + end.y) / 2 },
  };
}

function loop(box: Box): Curve {
  const x = box.x + box.width;
  return {
    path: `M${at({ x: x - 14, y: box.y })}c0 -20 -30 -20 -30 0`,
    label: { x: x - 88, y: box.y - 11 },
  };
}
