import { describe, expect, it } from 'vitest';
import { mermaidOf } from '../../../collector/src/story/mermaid';
import { layOutPlan, STEP_SIZE } from './plan-layout';
import { findMoments, parseSearch, splitAtMatches } from './search';
import { call, story } from './story.test-support';
import { layOutTasks } from './task-layout';
import { blocksOf, isMarkdown, windowOf } from './text-layout';

describe('search', () => {
  const marked = (text: string, q: string) =>
    splitAtMatches(text, parseSearch(q))
      .map((piece) => (piece.match ? `[${piece.text}]` : piece.text))
      .join('');

  it('marks what the collector would match', () => {
    expect(marked('Café, CAFE and cafeteria', 'cafe')).toBe('[Café], [CAFE] and cafeteria');
    expect(marked('a late, late parcel', '"late parcel"')).toBe('a late, [late parcel]');
    expect(marked('週末に京都へ', '京都')).toBe('週末に[京都]へ');
  });

  it("finds words, and a call's ids at its request", () => {
    const send = call('1', 'a', 'b', { taskId: 'task-7' });
    const moments = story(['request', send, null, 'Where is it?'], ['reply', send, null, 'In Kyoto']);
    const kinds = (q: string) => findMoments(moments, parseSearch(q)).map(({ kind }) => kind);
    expect([kinds('kyoto'), kinds('task-7'), kinds('osaka'), kinds('')]).toEqual([['reply'], ['request'], [], []]);
  });
});

describe('long text', () => {
  const text = `${'A line of words.\n'.repeat(5000)}needle${' and more'.repeat(5000)}`;

  it('shows its start, or the passage around a match', () => {
    expect(windowOf(text, -1).start).toBe(0);
    const { start, end } = windowOf(text, text.indexOf('needle'));
    expect(text.slice(start, end)).toContain('needle');
    expect(end - start).toBeLessThan(2000);
    expect(windowOf('Short.\n', -1)).toEqual({ start: 0, end: 7 });
  });

  it('is split into blocks that lose nothing, and no half of a character', () => {
    for (const whole of [text, `x${'😀'.repeat(9000)}`]) {
      const blocks = blocksOf(whole).map((block) => block.text);
      expect(blocks.join('')).toBe(whole);
      expect(blocks.filter((block) => block.length > 4000 || /\p{Cs}/u.test(block))).toEqual([]);
    }
  });

  it('is not parsed as Markdown where that could hang the page', () => {
    expect(isMarkdown('Some **bold** words')).toBe(true);
    for (const costly of ['> '.repeat(5000), '*a '.repeat(5000), `**x** ${text}`])
      expect(isMarkdown(costly)).toBe(false);
  });
});

it("writes Mermaid in which an agent's words cannot begin a statement", () => {
  const send = call('1', 'a;b', 'end');
  expect(
    mermaidOf(story(['request', send, null, 'Hi;\n%%{x}%% <b>'], ['reply', send, 'failed', 'No']), 'User').split(
      '\n  ',
    ),
  ).toEqual([
    'sequenceDiagram',
    'participant a0 as a#59;b',
    'participant a1 as end',
    'a0->>a1: Hi#59; #37;#37;#123;x#125;#37;#37; #60;b#62;',
    'a1--xa0: failed · No',
  ]);
});

it("runs a task's last state to the end only if the task goes on", () => {
  const at = (seconds: number) => new Date(seconds * 1000).toISOString();
  const tasks = (['completed', 'input-required'] as const).map((state) => ({
    ...{ id: state, agent: 'a', contextId: null, state, callIds: [] },
    states: [
      { state: 'working' as const, at: at(1) },
      { state, at: at(4) },
    ],
  }));
  const rows = layOutTasks({ tasks, calls: [], startedAt: at(0), durationMs: 10_000 });
  expect(rows.map(({ stretches }) => stretches.map(({ durationMs }) => durationMs))).toEqual([
    [3000, 0],
    [3000, 6000],
  ]);
});

it('puts the steps of a plan under those they depend on, with a place for one that was never declared', () => {
  const step = (id: string, ...dependsOn: string[]) => ({ id, dependsOn, blocked: false, callIds: [] });
  const { nodes, edges } = layOutPlan([
    step('a'),
    step('__proto__'),
    step('c', 'a', '__proto__', 'ghost'),
    step('d', 'd'),
  ]);
  const topOf = (id: string) => nodes.find((node) => node.id === id)?.top ?? Number.NaN;
  expect(topOf('__proto__')).toBe(topOf('a'));
  expect(topOf('c')).toBeGreaterThan(topOf('a') + STEP_SIZE.height);
  expect(nodes.filter(({ step }) => !step).map(({ id }) => id)).toEqual(['ghost']);
  expect(edges.filter(({ blocked }) => blocked).map(({ from }) => from)).toEqual(['ghost']);
});
