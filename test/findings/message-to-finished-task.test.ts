import { expect, test } from 'vitest';
import { call, statusUpdate } from '../support/telemetry.js';
import { containing, findingsOf, type TurnSpec, turn, user, verdictsOf, weather } from './exchanges.js';

const kind = 'message-to-finished-task';
const error = { layer: 'rpc', type: '-32602', message: 'Task t1 is in terminal state: completed' };
const first = (more: Partial<TurnSpec> = {}) => turn(user, weather, { at: 0, taskId: 't1', contextId: 'c', ...more });
const again = (more: Partial<TurnSpec> = {}) =>
  turn(user, weather, { at: 500, taskId: 't1', continues: true, ...more });

test.each(['-32602', '-32600', 'UNSUPPORTED_OPERATION'])(
  'history decides, whatever the words of the refusal %s',
  async (type) => {
    const refusal = { error: { layer: 'rpc', type, message: 'No.' } };
    const findings = await findingsOf(first(), again(refusal), again({ ...refusal, at: 900 }));
    expect(findings).toMatchObject([
      { kind, agent: 'user', status: 'open', summary: containing('it was completed, and it was refused') },
    ]);
    expect(findings[0]?.evidence).toHaveLength(2);
  },
);

test.each([
  ['with content off', { hidden: true }],
  ['from the client alone', { seenBy: 'client' as const }],
  ['from the server alone', { seenBy: 'server' as const }],
])('it is found %s', async (_, view) => {
  expect(await findingsOf(first(view), again({ error, ...view }))).toMatchObject([{ kind }]);
});

test('an end that a poll delivered counts', async () => {
  const poll = call({ from: user, to: weather, at: 200, method: 'GetTask', taskId: 't1', state: 'completed' });
  expect(await findingsOf(first({ state: 'working' }), poll, again({ error }))).toMatchObject([{ kind }]);
});

test.each([
  ['completed', "only the task's old state"],
  ['input-required', 'weather reopened the task'],
])('a server that accepts the message and answers %s is named too', async (state, summary) => {
  expect(await findingsOf(first(), again({ state }))).toMatchObject([{ kind, summary: containing(summary) }]);
});

test('a caller that then sends without the id has resolved it', async () => {
  const mended = turn(user, weather, { at: 700, ids: { contextId: 'c' } });
  expect(await findingsOf(first(), again({ error }), mended)).toMatchObject([{ kind, status: 'resolved' }]);
});

test('a send that raced with the end is a note', async () => {
  const chunks = [statusUpdate('t1', 'working'), statusUpdate('t1', 'completed')];
  const stream = first({ method: 'SendStreamingMessage', tookMs: 900, chunks, reply: undefined });
  expect(await verdictsOf(stream, again({ error }))).toMatchObject({ findings: [], notes: [{ kind }] });
});

test.each([
  [
    'the same context and a reference',
    () => [first(), turn(user, weather, { at: 500, ids: { contextId: 'c', referenceTaskIds: ['t1'] } })],
  ],
  ['an answer to a question', () => [first({ state: 'input-required' }), again()]],
  [
    'a repeat of the last answer',
    () => [first({ state: 'input-required' }), again({ messageId: 'm' }), again({ at: 900, messageId: 'm' })],
  ],
  ['the first dialect', () => [first(), again({ attributes: { 'a2a.protocol.version': '0.1' } })]],
])('%s is no finding', async (_, traffic) => {
  expect(await findingsOf(...traffic())).toEqual([]);
});
