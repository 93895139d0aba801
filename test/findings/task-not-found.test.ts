import { expect, test } from 'vitest';
import { openPipeline } from '../collector/pipeline.js';
import { heartbeatExport } from '../support/otlp-json.js';
import { type CallSpec, call, EPOCH_MS } from '../support/telemetry.js';
import { containing, findingsOf, headers, hotels, planner, turn, user, verdictsOf, weather } from './exchanges.js';

const error = { layer: 'rpc', type: 'TASK_NOT_FOUND', message: 'Task not found: t1' };
const create = (more: Partial<CallSpec> = {}) =>
  turn(user, weather, { at: 0, taskId: 't1', state: 'input-required', ...more });
const get = (at: number, more: Partial<CallSpec> = {}) =>
  call({ from: user, to: weather, at, method: 'GetTask', taskId: 't1', ...more });
const miss = (at: number, more: Partial<CallSpec> = {}) => get(at, { error, ...more });
const secondInstance = { ...weather, instance: 'weather-2' };

test.each([
  ['the A2A code', { error }],
  [
    "Python's wording under -32602",
    { error: { layer: 'rpc', type: '-32602', message: 'Task t1 was specified but does not exist' } },
  ],
  ['gRPC', { error: { layer: 'rpc', type: 'NOT_FOUND', message: '' } }],
  [
    'a bare REST 404',
    { error: { layer: 'http', type: '404', message: '' }, attributes: { 'a2ascope.binding': 'HTTP+JSON' } },
  ],
])("another agent's id, refused with %s, is blamed on the caller", async (_, refusal) => {
  expect(await findingsOf(create(), get(500, { to: hotels, ...refusal }))).toMatchObject([
    {
      kind: 'task-not-found',
      agent: 'user',
      confidence: 'confirmed',
      summary: containing("hotels the id of weather's task t1"),
    },
  ]);
});

test('ids that a caller makes up are one finding, with the failure that they lead to', async () => {
  const outer = turn(user, planner, { at: 0, tookMs: 1000, state: 'failed' });
  const sends = [100, 300].map((at) =>
    turn(planner, weather, { at, under: outer.server, taskId: `mine-${at}`, continues: true, error }),
  );
  const findings = await findingsOf(outer, ...sends);
  expect(findings).toMatchObject([
    { kind: 'task-not-found', agent: 'planner', summary: containing('no agent was seen to issue') },
  ]);
  expect(findings[0]?.evidence).toHaveLength(3);
});

test.each([
  [
    'a new instance',
    () => [create(), miss(500, { to: secondInstance }), miss(900, { to: secondInstance })],
    'in a restart',
  ],
  [
    'two instances',
    () => [create(), miss(500, { to: secondInstance }), get(900, { state: 'input-required' })],
    'do not share',
  ],
  [
    'answers by turns, seen from outside',
    () => [
      create({ seenBy: 'client' }),
      miss(200, { seenBy: 'client' }),
      get(400, { state: 'input-required', seenBy: 'client' }),
      miss(600, { seenBy: 'client' }),
    ],
    'on some calls and not on others',
  ],
  ['one instance that forgets', () => [create(), miss(500)], 'was not seen to finish'],
  [
    'a subscription that fails where a get works',
    () => [
      create({ state: 'working' }),
      miss(200, { method: 'SubscribeToTask' }),
      get(400, { state: 'working' }),
      get(600, { state: 'completed' }),
    ],
    'has no execution',
  ],
])('a task that is lost is explained by %s', async (_, traffic, summary) => {
  expect(await findingsOf(...traffic())).toMatchObject([
    { kind: 'task-not-found', agent: 'weather', summary: containing(summary) },
  ]);
});

test('an outage, seen from outside, is the cause of the loss', async () => {
  const refused = get(200, { error: { layer: 'connection', type: 'ECONNREFUSED' } });
  const findings = await findingsOf(create({ seenBy: 'client' }), refused, miss(600, { seenBy: 'client' }));
  findings.sort((a, b) => a.kind.localeCompare(b.kind));
  expect(findings).toMatchObject([
    { kind: 'agent-unreachable' },
    { kind: 'task-not-found', agent: 'weather', causeId: findings[0]?.id, summary: containing('it stopped answering') },
  ]);
});

test('an instance that is younger than the task shows a restart, though the old one reported nothing', async () => {
  const pipeline = openPipeline();
  await pipeline.ingest(
    heartbeatExport(secondInstance, 0, { 'a2ascope.started_at': EPOCH_MS + 3000, 'a2ascope.exit': 'goodbye' }),
  );
  await pipeline.send(create({ seenBy: 'client' }).spans, miss(5000, { to: secondInstance }).spans);
  expect((await pipeline.verdicts()).findings).toMatchObject([
    { kind: 'task-not-found', summary: containing('in a restart') },
  ]);
});

test('a gateway that passes on a miss is not blamed for it', async () => {
  const outer = turn(user, planner, { at: 0, tookMs: 300, taskId: 't1', state: 'input-required' });
  const inner = turn(planner, weather, { at: 50, under: outer.server, taskId: 't1', state: 'input-required' });
  const asked = miss(500, { to: planner, tookMs: 300 });
  const passedOn = miss(550, { from: planner, to: secondInstance, under: asked.server });
  expect(await findingsOf(outer, inner, asked, passedOn)).toMatchObject([{ kind: 'task-not-found', agent: 'weather' }]);
});

test.each([
  ['a finished task that was purged', () => [create({ state: 'completed' }), miss(500)]],
  ['a task from long ago', () => [create(), miss(3_600_000, { to: secondInstance })]],
  [
    'a second cancel',
    () => [
      create(),
      get(200, { method: 'CancelTask', state: 'canceled' }),
      miss(500, { method: 'CancelTask', to: secondInstance }),
    ],
  ],
  [
    'another user',
    () => [
      create({ attributes: headers({ authorization: 'Bearer [redacted]' }) }),
      miss(500, { from: planner, to: secondInstance, attributes: headers({ authorization: 'Bearer [redacted]' }) }),
    ],
  ],
  [
    'a subscription to a task that has just ended',
    () => [create({ state: 'working' }), miss(200, { method: 'SubscribeToTask' }), get(400, { state: 'completed' })],
  ],
  ['a store that lags behind a write', () => [create(), miss(110), get(400, { state: 'input-required' })]],
  ['the first dialect', () => [create(), miss(500, { to: hotels, attributes: { 'a2a.protocol.version': '0.1' } })]],
  [
    'a missing push configuration',
    () => [
      create(),
      get(500, {
        method: 'GetTaskPushNotificationConfig',
        error: { ...error, message: 'Push notification config not found for task t1.' },
      }),
    ],
  ],
  [
    "an application's own use of the code",
    () => [create(), get(500, { error: { ...error, message: 'Account suspended' } })],
  ],
  [
    'a reference to a task elsewhere',
    () => [create({ state: 'completed' }), turn(user, hotels, { at: 500, ids: { referenceTaskIds: ['t1'] } })],
  ],
])('%s is no finding', async (_, traffic) => {
  expect(await findingsOf(...traffic())).toEqual([]);
});

test('a task that may be older than the capture gets a note', async () => {
  expect(await verdictsOf(miss(0))).toMatchObject({
    findings: [],
    notes: [{ kind: 'task-not-found', summary: containing('cause is unknown') }],
  });
});
