import { expect, it } from 'vitest';
import { layOutRing, NODE, type Point } from './ring-layout';

const within = (a: Point, b: Point, share: number, margin = 0) =>
  Math.abs(a.x - b.x) < share * NODE.width + margin && Math.abs(a.y - b.y) < share * NODE.height + margin;

it.each([1, 2, 3, 4, 5, 8, 21])('joins a ring of %i in order, with every box apart and on the sheet', (count) => {
  const { nodes, edges, width, height } = layOutRing(count);
  expect([nodes.length, edges.length]).toEqual([count, count]);
  for (const [index, node] of nodes.entries()) {
    expect(nodes.filter((other) => within(node, other, 1))).toEqual([node]);
    expect(Math.min(node.x, width - node.x)).toBeGreaterThan(NODE.width / 2);
    expect(Math.min(node.y, height - node.y)).toBeGreaterThan(NODE.height / 2);

    const points = edges[index]?.points ?? [];
    expect(points.length).toBeGreaterThan(1);
    expect(within(points[0] as Point, node, 0.5, 14)).toBe(true);
    expect(within(points.at(-1) as Point, nodes[(index + 1) % count] as Point, 0.5, 14)).toBe(true);
  }
});
