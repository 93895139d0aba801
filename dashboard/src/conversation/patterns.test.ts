import { describe, expect, it } from 'vitest';
import type { Moment } from '../../../collector/src/story/moments';
import type { Call } from '../api/types';
import { callTreeOf } from './call-tree';
import { foldsOf } from './folds';
import { patternsOf } from './patterns';
import { layOutSequence } from './sequence-layout';
import { type Beat, call, exchange, story } from './story.test-support';

const top = call('top', 'user', 'boss');
const ask = (id: string, callee: string, rest: Partial<Call> = {}) =>
  call(id, 'boss', callee, { parentId: 'top', ...rest });
const serving = (...beats: Beat[]) => story(['request', top], ...beats, ['reply', top]);
const inTurn = (callees: string) => serving(...[...callees].flatMap((name, n) => exchange(ask(`${name}${n}`, name))));
const nested = (calls: Call[]) =>
  story(...calls.map((one): Beat => ['request', one]), ...calls.toReversed().map((one): Beat => ['reply', one]));

const described = (moments: Moment[]) =>
  patternsOf(callTreeOf(moments)).map(({ kind, summary }) => `${kind}: ${summary}`);

function draw(moments: Moment[], open = false) {
  const tree = callTreeOf(moments);
  const patterns = patternsOf(tree);
  const layout = layOutSequence(moments, { patterns, folds: foldsOf(moments, tree, patterns), isOpen: () => open });
  const lines = layout.rows.map((row) => {
    if (row.type === 'moment') return `${row.moment.kind} ${row.moment.callId}`;
    if (row.type === 'run') return row.id;
    return row.type === 'fold' ? row.fold.label : row.pattern.kind;
  });
  return { ...layout, lines };
}

describe('patterns', () => {
  it.each([
    ['abc', ['sequential: boss → a → b → c']],
    ['abac', ['supervisor: boss directs a, b, c']],
    ['ababcdefghijklmnopqrstuvw', ['supervisor: boss directs a, b, c, d and 19 more']],
    ['wcwc', ['writer-critic: 2 rounds of w ⇄ c']],
    ['wcwcw', ['writer-critic: 3 rounds of w ⇄ c']],
    ['aaaa', ['loop: 4 rounds of a']],
    ['abcabc', ['loop: 2 rounds of a, b, c']],
    ['rwcwc', ['supervisor: boss directs r, w, c', 'writer-critic: 2 rounds of w ⇄ c']],
  ])('names calls made in the order %s', (order, expected) => {
    expect(described(inTurn(order))).toEqual(expected);
  });

  it('names no pattern in one call, or in the turns of a chat', () => {
    expect(described(serving())).toEqual([]);
    const turns = ['1', '2', '3', '4'].map((id) => call(id, 'user', 'bot', { traceId: id }));
    expect(described(story(...turns.flatMap(exchange)))).toEqual([]);
  });

  it('takes tasks for parallel while they run together, though their sends did not', () => {
    const [a, b] = [ask('1', 'a', { state: 'working' }), ask('2', 'b', { state: 'working' })];
    const [doneA, doneB]: [Beat, Beat] = [
      ['state', a, 'completed'],
      ['state', b, 'completed'],
    ];
    expect(described(serving(...exchange(a), ...exchange(b), doneA, doneB))).toEqual(['parallel: 2 calls to a, b']);
    expect(described(serving(...exchange(a), doneA, ...exchange(b), doneB))).toEqual(['sequential: boss → a → b']);
  });
});

describe('the diagram', () => {
  it('frames a loop, and folds the rounds between its first and last with what was done in them', () => {
    const rounds = ['1', '2', '3', '4'].flatMap((id): Beat[] => {
      const send = ask(id, 'a');
      return [
        ['request', send],
        ...(id === '2' ? exchange(call('deep', 'a', 'z', { parentId: id })) : []),
        ['reply', send],
      ];
    });
    const { lines, frames } = draw(serving(...rounds));
    expect(lines).toEqual([
      'request top',
      'loop',
      'request 1',
      'reply 1',
      '2 more rounds',
      'request 4',
      'reply 4',
      'reply top',
    ]);
    expect(frames).toMatchObject([{ firstRow: 1, lastRow: 6, firstLane: 1, lastLane: 2 }]);
    expect(draw(serving(...rounds), true).lines).toEqual(
      expect.arrayContaining(['2 more rounds', 'request deep', 'reply 3']),
    );
  });

  it('folds retries, and does not take them for a loop', () => {
    const attempts = ['1', '2', '3', '4'].map((id) => ask(id, 'a', { retryOf: id === '1' ? null : '1' }));
    expect(draw(serving(...attempts.flatMap(exchange))).lines).toEqual([
      'request top',
      '3 earlier attempts',
      'request 4',
      'reply 4',
      'reply top',
    ]);
  });

  it('folds work that is handed back and forth, however deep', () => {
    const chain = Array.from({ length: 5000 }, (_, n) =>
      call(`${n}`, n % 2 ? 'b' : 'a', n % 2 ? 'a' : 'b', { parentId: n ? `${n - 1}` : null }),
    );
    const moments = nested(chain);
    expect(described(moments)).toEqual(['loop: 2,500 rounds of b → a → b']);
    expect(draw(moments).lines.slice(0, 6)).toEqual([
      'loop',
      'request 0',
      'request 1',
      '2,498 more rounds',
      'request 4998',
      'request 4999',
    ]);
  });
});
