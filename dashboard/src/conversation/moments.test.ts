import { describe, expect, it } from 'vitest';
import type { Moment } from '../../../collector/src/story/moments';
import type { Call } from '../api/types';
import { continues } from './passages';
import { call, exchange, story } from './story.test-support';

const outline = (moments: Moment[]) =>
  moments.map(({ kind, callId, states, folded }) =>
    [kind, folded.map(({ id }) => id).join('+') || callId, ...states].join(' '),
  );

const poll = (id: string, rest: Partial<Call> = {}) => call(id, 'a', 'b', { method: 'GetTask', taskId: 't', ...rest });

describe('routine calls', () => {
  it('folds the polls of a task across other traffic, and keeps the news that they brought', () => {
    const last = poll('p3');
    const moments = story(
      ...exchange(poll('p1')),
      ...exchange(call('other', 'a', 'c')),
      ...exchange(poll('p2')),
      ['request', last],
      ['state', last, 'completed'],
      ['reply', last, 'completed'],
    );
    expect(outline(moments)).toEqual(['routine p1+p2+p3', 'request other', 'reply other', 'state p3 completed']);
  });

  it('keeps the polls of different tasks apart', () => {
    const polls = [poll('p1'), poll('q1', { taskId: 'u' }), poll('p2')];
    expect(outline(story(...polls.flatMap(exchange)))).toEqual(['routine p1+p2', 'routine q1']);
  });

  it('never folds a poll that failed', () => {
    const failed = poll('p2', { error: { layer: 'rpc', type: 'TASK_NOT_FOUND', message: '' } });
    const moments = story(...[poll('p1'), failed, poll('p3')].flatMap(exchange));
    expect(outline(moments)).toEqual(['routine p1', 'request p2', 'reply p2', 'routine p3']);
  });

  it('starts a new run with each turn of the task', () => {
    const moments = story(...[poll('p1'), call('turn', 'a', 'b', { taskId: 't' }), poll('p2')].flatMap(exchange));
    expect(outline(moments)).toEqual(['routine p1', 'request turn', 'reply turn', 'routine p2']);
  });
});

describe('states', () => {
  const send = call('s', 'a', 'b');

  it('share a row, and leave the last to the reply that reports it', () => {
    const moments = story(
      ['request', send],
      ['state', send, 'submitted'],
      ['state', send, 'working'],
      ['state', send, 'completed'],
      ['reply', send, 'completed'],
    );
    expect(outline(moments)).toEqual(['request s', 'state s submitted working', 'reply s completed']);
  });

  it('are shown with the words that came with them, before or after', () => {
    const moments = story(
      ['state', send, 'working'],
      ['message', send, null, 'Looking'],
      ['message', send, null, 'No luck'],
      ['state', send, 'failed'],
      ['reply', send, 'failed'],
    );
    expect(moments).toMatchObject([
      { kind: 'state', states: ['working'], parts: [{ text: 'Looking' }] },
      { kind: 'reply', states: ['failed'], parts: [{ text: 'No luck' }] },
    ]);
  });

  it('do not go backwards when a reply is overtaken by news', () => {
    const moments = story(['state', send, 'working'], ['reply', send, 'submitted']);
    expect(outline(moments)).toEqual(['state s working', 'reply s']);
  });

  it('keep their row selected as it grows', () => {
    const [before] = story(['state', send, 'submitted']);
    const [after] = story(['state', send, 'submitted'], ['state', send, 'working']);
    expect(after?.id).toBe(before?.id);
  });
});

it('ends open and lost calls with a row each, innermost first', () => {
  const moments = story(
    ['request', call('outer', 'a', 'b', { open: true })],
    ['request', call('inner', 'b', 'c', { lost: true })],
  );
  expect(outline(moments).slice(2)).toEqual(['unfinished inner', 'unfinished outer']);
  expect(moments[2]).toMatchObject({ from: 'c', to: 'b' });
});

it('keeps the reply of a call whose work was lost afterwards', () => {
  const moments = story(...exchange(call('s', 'a', 'b', { lost: true, state: 'submitted' })));
  expect(outline(moments)).toEqual(['request s', 'reply s submitted', 'unfinished s']);
});

it("shows an exception in the background where its task is seen to fail, not at the send's reply", () => {
  const send = call('s', 'a', 'b', { taskId: 't', exception: { type: 'Error', message: 'boom', stack: '' } });
  const last = poll('p');
  const moments = story(...exchange(send), ['request', last], ['state', last, 'failed'], ['reply', last]);
  expect(outline(moments.filter(({ exception }) => exception))).toEqual(['state p failed']);
});

it('reads what a callee says without interruption as one passage', () => {
  const [one, two] = [call('1', 'a', 'b'), call('2', 'a', 'c')];
  const moments = story(['request', one], ['request', two], ['artifact', one], ['reply', one], ['reply', two]);
  expect(outline(moments.filter((moment, index) => continues(moments[index - 1], moment)))).toEqual(['reply 1']);
});
