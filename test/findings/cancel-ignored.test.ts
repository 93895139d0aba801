import { test } from 'vitest';
import { artifactUpdate, EPOCH_MS, execution, span, statusUpdate } from '../support/telemetry.js';
import { ask, checksFor, poll, timed, unfinished, writer } from './delivery.js';

const { finds, notes, passes } = checksFor('cancel-ignored');

const send = ask({ state: 'working' });
const cancel = (state?: string, spec = {}) => ask({ method: 'CancelTask', at: 1000, state, ...spec }).spans;

/** The executor's events, by when they were published. */
function run(events: Record<number, unknown>) {
  const times = [5, ...Object.keys(events).map(Number)];
  const items = [statusUpdate('t1', 'working'), ...Object.values(events)];
  return timed(execution(send.server, items, { endMs: EPOCH_MS + Math.max(...times) + 1 }), times);
}
const canceled = { 1010: statusUpdate('t1', 'canceled') };
const under = (parent, at: number, attributes: object) =>
  span(writer, { traceId: parent.traceId, parentSpanId: parent.spanId, startMs: EPOCH_MS + at, attributes });

test('a task that runs on is found by its executor, or by polls', async () => {
  await finds([send.spans, unfinished(run({})), cancel('working')], 'is still working after planner canceled it', {
    agent: 'writer',
  });
  await finds([send.client, cancel('working'), poll(40_000, 'working')], 'is still working');
});

test('a cancel that is never answered is found', () =>
  finds([send.spans, unfinished(run({})), ...cancel().map(unfinished)], 'the cancel has had no answer'));

test('without either, the outcome is unknown', () => notes([send.client, cancel('working')], 'was not observed'));

test('a cancel that is held until the task completes was ignored', () => {
  const held = cancel(undefined, { tookMs: 44_000, error: { layer: 'rpc', type: 'TASK_NOT_CANCELABLE' } });
  return finds([send.spans, run({ 44900: statusUpdate('t1', 'completed') }), held], 'ran on for 44 s', {
    status: 'resolved',
  });
});

test('a canceled task that begins new things is found, with what they were', () => {
  const executor = run({ ...canceled, 9000: artifactUpdate('t1', 'more') });
  const child = ask({
    from: writer,
    to: { name: 'reviewer' },
    at: 8000,
    taskId: 't2',
    state: 'completed',
    under: executor,
  });
  const model = under(executor, 7000, { 'gen_ai.operation.name': 'chat' });
  const words = 'sent 1 message to reviewer, began 1 model call and published 1 artifact chunk';
  return finds([send.spans, executor, child.spans, model, cancel('canceled'), cancel('canceled', { at: 2000 })], words);
});

test('several late requests are suspected, and one is taken for cleaning up', async () => {
  const executor = run(canceled);
  const [first, second] = [7000, 9000].map((at) => under(executor, at, { 'a2ascope.kind': 'work' }));
  await passes([send.spans, executor, cancel('canceled'), first]);
  await finds([send.spans, executor, cancel('canceled'), first, second], 'made 2 requests', {
    confidence: 'suspected',
  });
});

test.each(
  Object.entries({
    'a completion that raced with it': [run({ 1020: statusUpdate('t1', 'completed') }), cancel('working')],
    'a refusal on a finished task': [
      run({ 500: statusUpdate('t1', 'completed') }),
      cancel(undefined, { error: { layer: 'rpc', type: 'TASK_NOT_CANCELABLE' } }),
    ],
    'a short wind-down': [run({ ...canceled, 1900: artifactUpdate('t1', 'so far') }), cancel('canceled')],
    'a slow stop': [run({ 9000: statusUpdate('t1', 'canceled') }), cancel('working')],
    'a repeated cancel': [run(canceled), cancel('canceled'), cancel('canceled', { at: 50_000 })],
    'a poll long afterwards': [cancel('working'), poll(600_000, 'canceled')],
  }),
)('nothing is found in %s', (_, traffic) => passes([send.spans, ...traffic]));
