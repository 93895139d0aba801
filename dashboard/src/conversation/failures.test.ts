import { expect, it } from 'vitest';
import { failuresOf } from './failures';
import { call, exchange, story } from './story.test-support';

it('lists a fault before its consequence, and a failed task once', () => {
  const outer = call('outer', 'a', 'b', { taskId: 't1' });
  const inner = call('inner', 'b', 'c', {
    taskId: 't2',
    exception: { type: 'RangeError', message: 'boom', stack: '' },
  });
  const moments = story(
    ['request', outer],
    ['request', inner],
    ['reply', inner, 'failed'],
    ['state', outer, 'failed', 'c let me down'],
    ['reply', outer, 'failed'],
  );
  expect(failuresOf(moments)).toMatchObject([
    { agent: 'c', what: 'threw RangeError', detail: 'boom', count: 1 },
    { agent: 'b', what: 'task failed', detail: 'c let me down', count: 1 },
  ]);
});

it('counts repeats of one error', () => {
  const error = { layer: 'http', type: '429', message: 'Slow down' } as const;
  const moments = story(...['1', '2', '3'].flatMap((id) => exchange(call(id, 'a', 'b', { error }))));
  expect(failuresOf(moments)).toMatchObject([{ agent: 'b', what: 'HTTP 429', count: 3 }]);
});

it('takes a lost call for a failure, but not an open or canceled one', () => {
  const moments = story(
    ['request', call('open', 'a', 'b', { open: true })],
    ['request', call('lost', 'a', 'c', { lost: true, seenBy: ['client', 'server'] })],
    ...exchange(call('canceled', 'a', 'd', { state: 'canceled' })),
  );
  expect(failuresOf(moments)).toMatchObject([{ agent: 'c', what: 'SendMessage lost' }]);
});

it('names the caller when only it reported the call that was lost', () => {
  const moments = story(['request', call('lost', 'a', 'b', { lost: true, seenBy: ['client'] })]);
  expect(failuresOf(moments)).toMatchObject([{ agent: 'a' }]);
});
