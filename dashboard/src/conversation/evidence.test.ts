import { expect, it } from 'vitest';
import { callIdsOf, momentOfCall, numberEvidence, unexplained } from './evidence';
import { call, exchange, story } from './story.test-support';
import { waitsOf } from './waits';

const send = call('send', 'a', 'b', { taskId: 't' });
const polls = ['poll-1', 'poll-2'].map((id) => call(id, 'a', 'b', { method: 'GetTask', taskId: 't' }));
const refused = call('refused', 'a', 'c', { error: { layer: 'http', type: '401', message: '' } });
const moments = story(...[send, ...polls, refused].flatMap(exchange));

it('numbers evidence as the views show it, folded calls included', () => {
  const citing = (...ids: string[]) => ({
    evidence: ids.map((callId) => ({ callId, traceId: '', conversationId: null, caller: null, callee: null })),
  });
  const numbers = numberEvidence(
    [citing('refused', 'elsewhere'), citing('poll-2', 'refused')],
    moments.flatMap(callIdsOf),
  );
  expect([...numbers]).toEqual([
    ['poll-2', 1],
    ['refused', 2],
  ]);
});

it("leads to a call's failure, or else to its request or its fold", () => {
  const kinds = ['refused', 'send', 'poll-2', 'absent'].map((id) => momentOfCall(moments, id)?.kind);
  expect(kinds).toEqual(['reply', 'request', 'routine', undefined]);
});

it('leaves to the list of errors only what the evidence does not account for', () => {
  const outer = call('outer', null, 'a');
  const all = story(...[outer, { ...send, parentId: 'outer' }, ...polls, refused].flatMap(exchange));
  const left = unexplained(all, new Map([['send', 1]]));
  expect([...new Set(left.map(({ callId }) => callId))]).toEqual(['refused']);
});

it('counts a send and the polls of its task as one wait, and a lost call as none', () => {
  const waiting = [send, ...polls, { ...refused, lost: true }].map((one) => ({ ...one, waiting: true }));
  expect(waitsOf([call('ended', 'a', 'd'), ...waiting]).map(({ id }) => id)).toEqual(['send']);
});
