import { expect, test } from 'vitest';
import { containing, findingsOf, hotels, modelSpan, planner, turn, user, weather } from './exchanges.js';

const failed = { state: 'failed', says: 'No station near Lyon' };

test.each(['client', 'server'] as const)('a failed task is named when only its %s is seen', async (seenBy) => {
  expect(await findingsOf(turn(user, weather, { at: 0, ...failed, seenBy }))).toMatchObject([
    { kind: 'task-failed', agent: 'weather', status: 'open', summary: containing('“No station near Lyon”') },
  ]);
});

test.each([
  ['a rejection', { state: 'rejected', says: 'Not my job' }, 'rejected its task for user: “Not my job”'],
  ['no message', { state: 'failed', says: '' }, 'no reason was recorded'],
  [
    'a bare internal error',
    { error: { layer: 'rpc', type: '-32603', message: 'Internal error' } },
    'no reason was recorded',
  ],
  ['content that is off', { ...failed, hidden: true }, 'because content is not recorded'],
])('%s is told as such', async (_, spec, summary) => {
  expect(await findingsOf(turn(user, weather, { at: 0, ...spec }))).toMatchObject([
    { kind: 'task-failed', summary: containing(summary) },
  ]);
});

test("a model's error stands in for a reason that the agent left out", async () => {
  const send = turn(user, weather, { at: 0, state: 'failed', says: '' });
  const model = modelSpan(send.server, { 'error.type': 'APIError' }, { thrown: 'The model is retired' });
  expect(await findingsOf(send, model)).toMatchObject([{ summary: containing('The model is retired') }]);
});

test('failed retries, and the failure that they lead to, are one finding under clock skew', async () => {
  const outer = turn(user, planner, { at: 0, tookMs: 1000, state: 'failed', says: 'Sorry' });
  const tries = [100, 300, 700].map((at) =>
    turn(planner, { ...weather, skewMs: -90_000 }, { at, under: outer.server, ...failed }),
  );
  const findings = await findingsOf(outer, ...tries);
  expect(findings).toMatchObject([{ kind: 'task-failed', agent: 'weather' }]);
  expect(findings[0]?.evidence).toHaveLength(4);
});

test('a substitute that succeeds, a prompt retry and a cancel are no failure', async () => {
  const outer = turn(user, planner, { at: 0, tookMs: 1000 });
  expect(
    await findingsOf(
      outer,
      turn(planner, weather, { at: 100, under: outer.server, ...failed }),
      turn(planner, hotels, { at: 300, under: outer.server }),
      turn(user, weather, { at: 2000, contextId: 'c', ...failed }),
      turn(user, weather, { at: 2500, contextId: 'c' }),
      turn(user, hotels, { at: 3000, state: 'canceled' }),
    ),
  ).toEqual([]);
});

test('a success in a much later turn resolves the finding', async () => {
  const turns = [
    turn(user, weather, { at: 0, contextId: 'c', ...failed }),
    turn(user, weather, { at: 60_000, contextId: 'c' }),
  ];
  expect(await findingsOf(...turns)).toMatchObject([{ kind: 'task-failed', status: 'resolved' }]);
});

test('the depth guard on a chain with no loop is blamed on the agent that refused', async () => {
  const outer = turn(user, planner, { at: 0, tookMs: 1000, state: 'failed' });
  const refused = turn(planner, weather, {
    at: 100,
    under: outer.server,
    error: { layer: 'connection', type: 'DEPTH_LIMIT' },
  });
  expect(await findingsOf(outer, refused)).toMatchObject([
    { kind: 'task-failed', agent: 'planner', fix: containing('A2ASCOPE_MAX_DEPTH') },
  ]);
});
