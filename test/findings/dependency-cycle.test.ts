import { expect, test } from 'vitest';
import { EPOCH_MS, span, type TestSpan } from '../support/telemetry.js';
import { containing, findingsOf, planner, turn, user } from './exchanges.js';

const kind = 'dependency-cycle';

/** `b:a,c` is the step b, which depends on a and c. */
function plan(text: string, under?: TestSpan, at = 10) {
  const steps = text.split(' ').map((step) => ({ id: step.split(':')[0], dependsOn: step.split(':')[1]?.split(',') }));
  return span(planner, {
    ...{ name: 'plan', startMs: EPOCH_MS + at, ...(under && { traceId: under.traceId, parentSpanId: under.spanId }) },
    attributes: { 'a2ascope.kind': 'plan', 'a2ascope.plan.name': 'trip', 'a2ascope.plan.steps': JSON.stringify(steps) },
  });
}

test.each([
  ['a d:c b:a,c c:b', 'the dependencies form a ring (c → b → c), so d, b and c can never start'],
  ['a:a', 'the dependencies form a ring (a → a), so a can never start'],
  ['a b:z c:b', 'b depends on z, which is not a step, so b and c can never start'],
  [
    'a:z,b b:a',
    'the dependencies form a ring (a → b → a) and a depends on z, which is not a step, so a and b can never start',
  ],
])('the plan %s is found though it makes no call', async (steps, fault) => {
  expect(await findingsOf(plan(steps))).toMatchObject([
    { kind, agent: 'planner', summary: `In planner's plan trip, ${fault}.` },
  ]);
});

test('it explains the failure of the task that it was made for', async () => {
  const send = turn(user, planner, { at: 0, state: 'failed' });
  expect(await findingsOf(send, plan('a:b b:a', send.server))).toMatchObject([{ kind, status: 'open' }]);
});

test('a corrected plan resolves it', async () => {
  const send = turn(user, planner, { at: 0 });
  expect(await findingsOf(send, plan('a:b b:a', send.server), plan('a b:a', send.server, 20))).toMatchObject([
    { kind, status: 'resolved' },
  ]);
});

const steps = (count: number) => Array.from({ length: count }, (_, n) => `s${n}:s${n + 1}`).join(' ');

test('a long ring is shortened', async () => {
  expect(await findingsOf(plan(`${steps(900)} s900:s0`))).toMatchObject([
    { summary: containing('s6 → … → s900 → s0') },
  ]);
});

test('a diamond, a step that is retried and a plan that was cut are sound', async () => {
  expect(await findingsOf(plan('a b:a c:a d:b,c'), plan('a b:a b:a'), plan(steps(1000)))).toEqual([]);
});
