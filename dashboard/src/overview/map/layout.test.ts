import fc from 'fast-check';
import { expect, it } from 'vitest';
import { agent, pair } from '../../api/agent.test-support';
import type { Finding } from '../../api/types';
import { curveOf } from './curves';
import { agentId, around, graphOf } from './graph';
import { type Box, layOut, stillFits } from './layout';

/** From calls written as `caller>callee`. */
function graph(calls: string[], rings: string[][] = []) {
  const ends = calls.map((call) => call.split('>') as [string, string]);
  return graphOf(
    [...new Set(ends.flat())].filter(Boolean).map((name) => agent(name)),
    ends.map(([caller, callee]) => pair(caller || null, callee)),
    rings.map((names) => ({ ring: names.map((name) => ({ agent: name })) as Finding['ring'] })),
  );
}

const overlap = (a: Box, b: Box) =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

it.each([false, true])('gives every agent a place of its own, and every edge a curve (compact: %s)', (compact) => {
  const name = fc.integer({ min: 0, max: compact ? 60 : 11 }).map(String);
  const calls = fc.array(fc.tuple(fc.oneof(name, fc.constant('')), name), { maxLength: compact ? 120 : 24 });
  const holds = fc.property(calls, fc.constantFrom(360, 1400), (ends, width) => {
    const drawn = graph(ends.map((call) => call.join('>')));
    const layout = layOut(drawn, width, compact);
    const boxes = [...layout.boxes.values()];

    expect(boxes).toHaveLength(drawn.nodes.length);
    expect(boxes.filter((a) => boxes.some((b) => a !== b && overlap(a, b)))).toEqual([]);
    expect(boxes.filter((box) => box.x + box.width > layout.width || box.y + box.height > layout.height)).toEqual([]);
    for (const edge of drawn.edges) expect(curveOf(layout, edge)?.path).toMatch(/^[MCc\d. -]+$/);
  });
  fc.assert(holds, { seed: 1, numRuns: 150 });
});

it('puts callers left of their callees, in whatever order they are listed', () => {
  const calls = ['>desk', 'desk>writer', 'desk>critic', 'writer>search'];
  const layout = layOut(graph(calls), 1400, false);
  const xs = ['desk', 'writer', 'search'].map((name) => layout.boxes.get(agentId(name))?.x ?? 0);

  expect(xs).toEqual([...new Set(xs)].sort((a, b) => a - b));
  expect(layOut(graph(calls.toReversed()), 1400, false)).toEqual(layout);
});

it("wraps a hub's hundred callees into one screen", () => {
  const { width, height } = layOut(graph(Array.from({ length: 100 }, (_, n) => `hub>${n}`)), 1360, true);
  expect(width).toBeLessThanOrEqual(1360);
  expect(height).toBeLessThan(640);
});

it('is kept while traffic comes and goes, and not for a new agent or a call between groups', () => {
  const before = graph(['a>b', 'b>c', 'x>y']);
  const after = [['a>b'], ['a>b', 'c>a'], ['a>b', 'b>new'], ['a>b', 'c>x']];
  expect(after.map((calls) => stillFits(before, graph(calls)))).toEqual([true, true, false, false]);
});

it("picks out a ring's calls, leaving waits in a queue inside their node", () => {
  const ringed = (calls: string[], ring: string[]) =>
    graph(calls, [ring]).edges.flatMap(({ caller, callee, inRing }) => (inRing ? `${caller}>${callee}` : []));

  expect(ringed(['>a', 'a>b', 'b>a', 'b>c'], ['a', 'b', 'a'])).toEqual(['a>b', 'b>a']);
  expect(ringed(['>a'], ['a', 'a'])).toEqual(['a>a']);
});

it('narrows to one agent with its callers and callees', () => {
  const { nodes } = around(graph(['a>b', 'b>c', 'c>d']), agentId('b'));
  expect(nodes.map(({ name }) => name)).toEqual(['a', 'b', 'c']);
});

it('leaves out the calls of a forgotten agent', () => {
  expect(graphOf([agent('a')], [pair('a', 'gone')], [])).toMatchObject({ nodes: [{ name: 'a' }], edges: [] });
});
