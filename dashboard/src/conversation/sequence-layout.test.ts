import { expect, it } from 'vitest';
import { layOutSequence } from './sequence-layout';
import { call, exchange, story } from './story.test-support';

it('puts the outsider first, then agents as they appear', () => {
  const moments = story(...exchange(call('1', 'z', 'a')), ...exchange(call('2', null, 'm')));
  expect(layOutSequence(moments).lanes).toEqual([null, 'z', 'a', 'm']);
});

it('draws messages as arrows, bare states as notes and self-calls as loops', () => {
  const [send, self] = [call('1', 'a', 'b'), call('2', 'b', 'b')];
  const { rows } = layOutSequence(
    story(['request', send], ['state', send, 'working'], ...exchange(self), ['reply', send]),
  );
  expect(rows.map((row) => row.type === 'moment' && `${row.shape} ${row.fromLane}>${row.toLane}`)).toEqual([
    'arrow 0>1',
    'note 1>1',
    'loop 1>1',
    'loop 1>1',
    'arrow 1>0',
  ]);
});

it('stands parallel calls side by side, and reuses a place once it is free', () => {
  const [one, two, three] = [call('1', 'a', 'b'), call('2', 'a', 'b'), call('3', 'a', 'b')];
  const { bars } = layOutSequence(
    story(['request', one], ['request', two], ['reply', one], ...exchange(three), ['reply', two]),
  );
  expect(bars).toMatchObject([
    { lane: 1, level: 0, firstRow: 0, lastRow: 2 },
    { lane: 1, level: 1, firstRow: 1, lastRow: 5 },
    { lane: 1, level: 0, firstRow: 3, lastRow: 4 },
  ]);
});

it("runs an open call's bar to the end", () => {
  const { bars, rows } = layOutSequence(
    story(['request', call('1', 'a', 'b', { open: true })], ...exchange(call('2', 'b', 'c'))),
  );
  expect(bars[0]).toMatchObject({ open: true, lastRow: rows.length - 1 });
});

it('runs a bar past the reply while the task goes on', () => {
  const send = call('1', 'a', 'b');
  const { bars } = layOutSequence(story(...exchange(send), ['artifact', send], ['state', send, 'completed']));
  expect(bars).toMatchObject([{ firstRow: 0, lastRow: 3 }]);
});
