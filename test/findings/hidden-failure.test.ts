import { expect, test } from 'vitest';
import { call, execution, root, statusUpdate, task } from '../support/telemetry.js';
import {
  containing,
  findingsOf,
  hotels,
  modelSpan,
  planner,
  type TurnSpec,
  turn,
  user,
  verdictsOf,
  weather,
} from './exchanges.js';

const kind = 'hidden-failure';
const REASON = 'No station near Lyon';

test.each([
  ['Traceback (most recent call last):\n  File "agent.py", line 3\nKeyError: \'city\'', "“KeyError: 'city'”"],
  ["TypeError: Cannot read properties of undefined (reading 'x')", 'TypeError'],
  ["Error code: 500 - {'error': {'type': 'server_error'}}", 'Error code: 500'],
])('an answer that is an error is blamed where it began: %s', async (says, summary) => {
  const outer = turn(user, planner, { at: 0, tookMs: 500, says });
  const inner = turn(planner, weather, { at: 100, under: outer.server, says });
  expect(await findingsOf(outer, inner)).toMatchObject([
    { kind, agent: 'weather', confidence: 'suspected', summary: containing(summary) },
  ]);
});

test.each([
  [{ 'error.type': 'APIConnectionError' }, 'failed: “APIConnectionError”'],
  [{ 'gen_ai.response.finish_reasons': ['length'] }, 'was cut short (length)'],
])('a task that completes after its last model span went wrong is found: %j', async (attributes, summary) => {
  const send = turn(user, weather, { at: 0 });
  expect(await findingsOf(send, modelSpan(send.server, attributes))).toMatchObject([
    { kind, summary: containing(summary) },
  ]);
});

function swallowing(parent: Partial<TurnSpec>, nextText?: string) {
  const outer = turn(user, planner, { at: 0, tookMs: 900, ...parent });
  const inner = turn(planner, weather, { at: 100, under: outer.server, state: 'failed', says: REASON });
  return [outer, inner, ...(nextText ? [turn(planner, hotels, { at: 300, under: outer.server, text: nextText })] : [])];
}

test.each([
  ['says nothing of it', () => swallowing({ says: 'Your trip is planned.' }), 'suspected'],
  ['gives it as the result', () => swallowing({ says: `The weather: ${REASON}` }), 'confirmed'],
  ['hands it to another agent', () => swallowing({}, `Find a hotel for this weather: ${REASON}`), 'confirmed'],
])(
  "a parent that completes after its child's failure and %s is a consequence of that failure",
  async (_, traffic, confidence) => {
    const findings = (await findingsOf(...traffic())).toSorted((a, b) => a.kind.localeCompare(b.kind));
    expect(findings).toMatchObject([
      { kind, agent: 'planner', confidence, causeId: findings[1]?.id },
      { kind: 'task-failed', agent: 'weather' },
    ]);
  },
);

test.each([
  ['admits a partial result', { says: `I could not get the weather (${REASON}), but here is a hotel.` }],
  ['cannot be read', { hidden: true }],
])('a parent that %s gets a note', async (_, parent) => {
  expect(await verdictsOf(...swallowing(parent))).toMatchObject({
    findings: [{ kind: 'task-failed' }],
    notes: [{ kind }],
  });
});

test('a captured route that hides a failure is found', async () => {
  const route = root(planner, 0, 500, { 'a2ascope.response.body': JSON.stringify({ answer: REASON }) });
  const findings = await findingsOf(
    route,
    turn(planner, weather, { at: 100, under: route, state: 'failed', says: REASON }),
  );
  expect(findings.map((finding) => `${finding.kind} ${finding.agent}`).sort()).toEqual([
    'hidden-failure planner',
    'task-failed weather',
  ]);
});

test('nobody hid the failure of a task that was left to itself', async () => {
  const outer = turn(user, planner, { at: 0, tookMs: 300 });
  const inner = call({ from: planner, to: weather, at: 100, under: outer.server, taskId: 't1', state: 'submitted' });
  const run = execution(inner.server, [statusUpdate('t1', 'working'), statusUpdate('t1', 'failed')], {
    endMs: inner.server.endMs + 2000,
    attributes: { 'a2ascope.task.state': 'failed' },
  });
  expect(await findingsOf(outer, inner, run)).toMatchObject([{ kind: 'task-failed' }]);
});

test('an empty result is suspected only where such a request has been answered', async () => {
  const answered = () => turn(user, weather, { at: 0, text: 'Forecast for Lyon' });
  const empty = (text: string) => turn(user, weather, { at: 500, text, says: '' });
  expect(await findingsOf(answered(), empty('Forecast for Nice'))).toMatchObject([
    { kind, summary: containing('no content at all') },
  ]);
  expect(await verdictsOf(answered(), empty('Reset the gauge'))).toMatchObject({ findings: [], notes: [{ kind }] });
  expect(await verdictsOf(empty('Forecast for Nice'))).toEqual({ findings: [], notes: [] });
});

test('an explained error, data, a file and content that is off are results', async () => {
  const withPart = (at: number, part: object) =>
    turn(user, weather, {
      at,
      taskId: `t${at}`,
      reply: task(`t${at}`, 'completed', { artifacts: [{ artifactId: 'a', parts: [part] }] }),
    });
  expect(
    await verdictsOf(
      turn(user, weather, { at: 0 }),
      turn(user, weather, {
        at: 200,
        text: 'What does KeyError: city mean?',
        says: 'KeyError: city means that the key is absent.',
      }),
      withPart(400, { data: { status: 'canceled', error: 'Error: none' } }),
      withPart(600, { url: 'https://files.example/map.png' }),
      turn(user, weather, { at: 800, hidden: true }),
    ),
  ).toEqual({ findings: [], notes: [] });
});
