import { expect, test } from 'vitest';
import { call } from '../support/telemetry.js';
import {
  containing,
  findingsOf,
  hotels,
  planner,
  type TurnSpec,
  turn,
  user,
  verdictsOf,
  weather,
} from './exchanges.js';

const kind = 'context-lost';
const asks = { state: 'input-required', says: 'Which city?' };
const question = (more: Partial<TurnSpec> = {}) =>
  turn(user, weather, { at: 0, text: 'Forecast, please', taskId: 't1', contextId: 'c', ...asks, ...more });
const reply = (more: Partial<TurnSpec> = {}) =>
  turn(user, weather, { at: 500, text: 'Lyon', ids: { contextId: 'c' }, ...more });

/** One user's turns with planner, which makes one send in each. */
function relayed(...turns: [outer: Partial<TurnSpec>, inner: Partial<TurnSpec>][]) {
  return turns.flatMap(([outerSpec, innerSpec], n) => {
    const outer = turn(user, planner, { at: n * 1000, tookMs: 500, ids: { contextId: 'chat' }, ...outerSpec });
    return [
      outer,
      turn(planner, weather, { at: n * 1000 + 100, under: outer.server, contextId: `w${n}`, ...innerSpec }),
    ];
  });
}

test.each([
  ['is asked again', asks, 'confirmed', 'asked again: “Which city?”'],
  [
    'only refers to the task',
    { ids: { contextId: 'c', referenceTaskIds: ['t1'] } },
    'confirmed',
    'only referred to that task',
  ],
  ['leaves the task parked', {}, 'suspected', 'the first still waits'],
  ['has content off', { ...asks, hidden: true }, 'suspected', 'the first still waits'],
])('an answer with no task id that %s is found', async (_, spec, confidence, summary) => {
  expect(await findingsOf(question(), reply(spec))).toMatchObject([
    { kind, agent: 'user', confidence, summary: containing(summary) },
  ]);
});

test('an orchestrator that relays the answer with no ids is one finding', async () => {
  const traffic = relayed(
    [
      { ...asks, taskId: 'p' },
      { text: 'Forecast', ...asks },
    ],
    [
      { ...asks, taskId: 'p', continues: true },
      { text: 'Lyon', ...asks },
    ],
  );
  expect(await findingsOf(...traffic)).toMatchObject([{ kind, agent: 'planner', confidence: 'confirmed' }]);
});

test('an answer with no ids at all is suspected from the same instance', async () => {
  const stray = { ...asks, ids: undefined, contextId: 'd' };
  expect(await findingsOf(question(), reply(stray))).toMatchObject([
    { kind, confidence: 'suspected', summary: containing('with no ids') },
  ]);
  expect(
    await findingsOf(question(), turn({ ...user, instance: 'another' }, weather, { at: 500, text: 'Lyon', ...stray })),
  ).toEqual([]);
  expect(await findingsOf(question(), reply({ ...stray, text: 'Forecast for Monday' }))).toEqual([]);
  expect(await findingsOf(question(), reply({ ...stray, at: 600_000 }))).toEqual([]);
});

test('a parent that completes over a question is found, unless its answer asks it', async () => {
  expect(await findingsOf(...relayed([{}, asks]))).toMatchObject([
    { kind, agent: 'planner', summary: containing('still waits for input') },
  ]);
  expect(await verdictsOf(...relayed([{ says: 'Where are you going?' }, asks]))).toMatchObject({
    findings: [],
    notes: [{ kind }],
  });
});

test('a dropped context is a note, until the agent asks for what it was told', async () => {
  const told: Parameters<typeof relayed>[0] = [{}, { text: 'My city is Lyon' }];
  expect(await verdictsOf(...relayed(told, [{}, { text: 'Any news?' }]))).toMatchObject({
    findings: [],
    notes: [{ kind }],
  });
  expect(await findingsOf(...relayed(told, [asks, { text: 'Will it rain?', ...asks }]))).toMatchObject([
    { kind, agent: 'planner', summary: containing('no longer knew what it had been told') },
  ]);
});

test('a question that was answered, and comes back in a new context, is found', async () => {
  const traffic = relayed(
    [
      { ...asks, taskId: 'p' },
      { text: 'Forecast', taskId: 't1', ...asks },
    ],
    [
      { taskId: 'p', continues: true },
      { text: 'Lyon', taskId: 't1', continues: true, contextId: 'w0' },
    ],
    [asks, { text: 'And tomorrow?', ...asks }],
  );
  expect(await findingsOf(...traffic)).toMatchObject([
    { kind, agent: 'planner', summary: containing('“Which city?”') },
  ]);
});

test('a reply in another context is blamed on the callee', async () => {
  expect(await findingsOf(reply({ contextId: 'other' }))).toMatchObject([
    { kind, agent: 'weather', summary: containing('replied in context other') },
  ]);
});

test('a task with the wrong context is blamed on the caller', async () => {
  const error = { layer: 'rpc', type: '-32602', message: 'contextId mismatch' };
  expect(
    await findingsOf(question(), reply({ taskId: 't1', continues: true, ids: { contextId: 'x' }, error })),
  ).toMatchObject([{ kind, agent: 'user', summary: containing('belongs to context c') }]);
});

test('an edge whose contexts all have one turn gets one hint', async () => {
  const jobs = Array.from({ length: 25 }, (_, n) => turn(user, weather, { at: n * 200, contextId: `c${n}` }));
  expect(await verdictsOf(...jobs)).toMatchObject({
    findings: [],
    notes: [{ kind, summary: containing('each context has one turn') }],
  });
});

function fanOut() {
  const outer = turn(user, planner, { at: 0, tookMs: 900, ...asks });
  const jobs = [weather, weather, hotels].map((to, n) =>
    turn(planner, to, { at: 100 + n * 200, under: outer.server, contextId: `c${n}`, text: `${'abc'[n]} job`, ...asks }),
  );
  return [outer, ...jobs];
}

test.each([
  ['a person who takes long', () => [question()]],
  [
    'an answer with the task id alone',
    () => [question(), reply({ taskId: 't1', continues: true, ids: undefined, contextId: 'c' })],
  ],
  ['a side question before the answer', () => [question(), reply(), reply({ at: 900, taskId: 't1', continues: true })]],
  [
    'a canceled question',
    () => [
      question(),
      call({ from: user, to: weather, at: 200, method: 'CancelTask', taskId: 't1', state: 'canceled' }),
      reply(),
    ],
  ],
  ['a parallel request', () => [question(), reply({ at: 20 })]],
  ['authorisation out of band', () => [question({ state: 'auth-required' }), reply()]],
  ['a parent that passes several questions up', fanOut],
  [
    'a stateless agent that is sent the history',
    () => relayed([{}, { text: 'My city is Lyon.' }], [asks, { text: 'My city is Lyon. And hers?', ...asks }]),
  ],
])('%s loses nothing', async (_, traffic) => {
  expect(await verdictsOf(...traffic())).toEqual({ findings: [], notes: [] });
});
