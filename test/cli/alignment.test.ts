import { expect, test } from 'vitest';
import { diffConversations } from '../../collector/src/diff/align.js';
import { describeParting } from '../../collector/src/format/differences.js';
import { chat, inside } from '../collector/host-spans.js';
import { conversationsOf, openPipeline } from '../collector/pipeline.js';
import {
  type CallSpec,
  call,
  execution,
  message,
  root,
  statusUpdate,
  type TestSpan,
  task,
} from '../support/telemetry.js';

const [user, planner, hotels, trains] = ['user', 'planner', 'hotels', 'trains'].map((name) => ({ name }));
type Child = Partial<CallSpec>;

let runs = 0;
/** The planner is asked, and makes these calls one after another. */
function run(children: Child[], entry: Child = {}): TestSpan[] {
  const at = ++runs * 10_000;
  const asked = call({ from: user, to: planner, at, tookMs: 5000, taskId: `t${at}`, state: 'completed', ...entry });
  const made = children.flatMap((child, index) => {
    const ids = child.error ? {} : { taskId: `t${at}-${index}`, state: 'completed' };
    const times = { at: at + (child.at ?? 200 * (index + 1)) };
    return call({ from: planner, to: hotels, under: asked.server, ...ids, ...child, ...times }).spans;
  });
  return [...asked.spans, ...made];
}

async function compare(a: TestSpan[], b: TestSpan[]) {
  const [first, second] = await conversationsOf(a, b);
  const diff = diffConversations(first, second);
  return { ...diff, changes: diff.rows.map(({ a, b, changes }) => [(a ?? b).callee, ...changes].join(' ')) };
}

test('runs that differ only in fresh ids, polls, card fetches and progress are the same', async () => {
  const progress = (id: string, said: string[]) => ({
    taskId: id,
    chunks: [
      ...said.map((text) => statusUpdate(id, 'working', message(text, text))),
      statusUpdate(id, 'completed', message('end', 'Booked')),
    ],
  });
  const poll = { method: 'GetTask', taskId: 'x', state: 'completed' };
  const diff = await compare(
    run([
      { method: 'GetAgentCard', taskId: undefined, state: undefined },
      { ...progress('x', ['Looking']), text: 'Order 0b7bf804-550c-4b4d-a72c-b1228def11f6 of 2026-01-01T10:00:00Z' },
      poll,
      poll,
    ]),
    run([
      {
        ...progress('y', []),
        method: 'SendStreamingMessage',
        text: 'Order 4bf92f35-77b3-4da6-a3ce-929d0e0e4736 of 2026-02-02T11:30:00Z',
      },
    ]),
  );
  expect(diff).toMatchObject({ same: true, firstDifference: null, changes: ['planner', 'hotels'] });
  expect(diff.rows[1].a.reply).toBe('Booked');
});

test('they part at the call that failed, and not at the caller that it failed or the call that then never came', async () => {
  const diff = await compare(
    run([{}, { to: trains }]),
    run([{ error: { layer: 'http', type: '429' } }], { state: 'failed' }),
  );
  expect(diff.changes).toEqual(['planner state', 'hotels state error', 'trains missing']);
  expect(describeParting(diff, diff.firstDifference)).toBe(
    'SendMessage from planner to hotels is completed in A, and HTTP 429 in B',
  );
  expect(diff.same).toBe(false);
});

test('one more call in a fan-out shifts none of the others', async () => {
  const diff = await compare(
    run([{ text: 'Rome' }, { text: 'Oslo' }]),
    run([{ text: 'Rome' }, { text: 'Bern' }, { text: 'Oslo' }]),
  );
  expect(diff.changes).toEqual(['planner', 'hotels', 'hotels added', 'hotels']);
  expect(diff.rows[2].b.request).toBe('Bern');
});

test('order counts for calls that follow one another, and not for those that run side by side', async () => {
  expect((await compare(run([{}, { to: trains }]), run([{ to: trains }, {}]))).changes).toEqual([
    'planner',
    'hotels',
    'trains order',
  ]);
  const racing = await compare(
    run([{ at: 100 }, { to: trains, at: 110 }]),
    run([{ at: 110 }, { to: trains, at: 100 }]),
  );
  expect(racing.same).toBe(true);
});

test('text is told apart from outcomes, and time and tokens part nothing', async () => {
  const answer = (id: string, text: string) => ({
    taskId: id,
    reply: task(id, 'completed', { says: message(id, text) }),
  });
  const worded = await compare(run([answer('p', 'Sunny'), { to: trains }]), run([answer('q', 'Fair')]));
  expect([worded.firstDifference, worded.firstOutcomeDifference]).toEqual([
    { row: 1, change: 'reply' },
    { row: 2, change: 'missing' },
  ]);

  const spend = (spans: TestSpan[], tokens: number) => {
    const executed = execution(spans[3], []);
    return [...spans, executed, inside(executed, chat('gpt-4o', tokens, 10))];
  };
  const costly = await compare(spend(run([{}]), 100), spend(run([{ tookMs: 900 }], { tookMs: 5400 }), 700));
  expect(costly).toMatchObject({ same: true, changes: ['planner', 'hotels time tokens'] });
  expect([costly.rows[1].a.tokens, costly.rows[1].b.tokens]).toEqual([110, 710]);
});

test('a replay aligns with its original, though it has no root, another caller and another callee', async () => {
  const prompt = root(user, 0, 9000);
  const original = [prompt, ...run([{}], { under: prompt, at: 10 })];
  const diff = await compare(original, run([{}], { from: { name: 'a2ascope-replay' }, to: { name: 'planner-v2' } }));
  expect(diff).toMatchObject({ same: true, changes: ['planner', 'hotels'] });
});

test('findings are paired by kind and agent', async () => {
  const pipeline = openPipeline();
  const [bad, good] = [run([], { state: 'failed' }), run([])];
  await pipeline.send(bad, good);
  await pipeline.verdicts();
  const diff = await pipeline.query('getDiff', bad[0].traceId, good[0].traceId);
  expect(diff.findings).toMatchObject([{ kind: 'task-failed', agent: 'planner', a: { kind: 'task-failed' }, b: null }]);
  expect((await pipeline.query('getDiff', bad[0].traceId, bad[0].traceId)).same).toBe(true);
  expect(await pipeline.query('getDiff', bad[0].traceId, 'f'.repeat(32))).toBeNull();
});
