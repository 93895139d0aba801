import { describe, expect, test } from 'vitest';
import { artifactUpdate, call, EPOCH_MS, execution, message, root, statusUpdate, task } from '../support/telemetry.js';
import { conversationsOf } from './pipeline.js';

const [user, planner, writer] = [{ name: 'user' }, { name: 'planner' }, { name: 'writer' }];
const lines = ({ steps }) =>
  steps.map(({ kind, from, state, parts }) =>
    [from, kind, state, ...parts.map((part) => part.text ?? part.kind)].filter(Boolean).join(' '),
  );

const work = [
  task('t', 'submitted'),
  statusUpdate('t', 'working', message('note', 'thinking')),
  artifactUpdate('t', 'Grüße '),
  artifactUpdate('t', 'aus 東京', true),
  statusUpdate('t', 'completed'),
];
const finished = task('t', 'completed', {
  history: [message('note', 'thinking')],
  artifacts: [{ artifactId: 'answer', parts: [{ text: 'Grüße ' }, { text: 'aus 東京' }] }],
});
const news = [
  'writer state submitted',
  'writer state working',
  'writer message thinking',
  'writer artifact Grüße aus 東京',
  'writer state completed',
];

describe('steps', () => {
  test('a stream seen by the client, the server and the executor is told once', async () => {
    const stream = call({
      from: user,
      to: writer,
      at: 0,
      method: 'SendStreamingMessage',
      taskId: 't',
      state: 'completed',
      chunks: work,
    });
    const [conversation] = await conversationsOf(stream.spans, execution(stream.server, work));
    expect(lines(conversation)).toEqual(['user request hello', ...news, 'writer reply completed']);
    expect(conversation.calls[0]).toMatchObject({ chunkCount: 5, firstChunkMs: 18 });
  });

  test('polls and pushes repeat nothing, and a stale push does not turn the task back', async () => {
    const about = { from: user, to: writer, taskId: 't', tookMs: 10 };
    const send = call({ ...about, at: 0, state: 'submitted' });
    const poll = call({ ...about, at: 2000, method: 'GetTask', state: 'completed', reply: finished });
    const push = call({ ...about, from: writer, to: user, at: 3000, method: 'PushNotification', state: 'working' });
    const executed = execution(send.server, work, { endMs: EPOCH_MS + 1000 });
    const [conversation] = await conversationsOf(send.spans, executed, poll.spans, push.spans);
    expect(lines(conversation).filter((line) => !/request|reply/.test(line))).toEqual(news);
    expect(conversation).toMatchObject({ status: 'completed', tasks: [{ agent: 'writer', state: 'completed' }] });
  });

  test('an artifact is rebuilt from pushes where nothing else was seen', async () => {
    const send = call({ from: user, to: writer, at: 0, taskId: 't', state: 'submitted', tookMs: 10 });
    const pushes = work.flatMap(
      (reply, index) =>
        call({
          from: writer,
          to: user,
          at: 100 * (index + 1),
          tookMs: 10,
          method: 'PushNotification',
          taskId: 't',
          reply,
        }).spans,
    );
    const [conversation] = await conversationsOf(send.spans, pushes);
    expect(lines(conversation).filter((line) => !/request|reply/.test(line))).toEqual(news);
  });

  test('a second turn shows only what is new', async () => {
    const question = message('q', 'which city?');
    const about = { from: user, to: writer, taskId: 't' };
    const first = call({
      ...about,
      at: 0,
      state: 'input-required',
      reply: task('t', 'input-required', { says: question }),
    });
    expect(await conversationsOf(first.spans)).toMatchObject([{ status: 'waiting' }]);
    const reply = task('t', 'completed', { history: [question], says: message('a', 'sunny') });
    const second = call({ ...about, at: 1000, text: 'Lyon', continues: true, state: 'completed', reply });
    const [conversation] = await conversationsOf(first.spans, second.spans);
    expect(conversation.status).toBe('completed');
    expect(lines(conversation)).toEqual([
      ...[
        'user request hello',
        'writer message which city?',
        'writer state input-required',
        'writer reply input-required',
      ],
      ...['user request Lyon', 'writer message sunny', 'writer state completed', 'writer reply completed'],
    ]);
  });

  test("a captured route shows the person's question and the final answer", async () => {
    const bodies = { 'a2ascope.request.body': '{"prompt":"Rain?","units":"C"}', 'a2ascope.response.body': 'No.' };
    const prompt = root(planner, 0, 500, bodies);
    const ask = call({ from: planner, to: writer, at: 10, under: prompt, reply: { message: message('r', 'dry') } });
    const [conversation] = await conversationsOf(prompt, ask.spans);
    expect(conversation.title).toBe('Rain?');
    expect(lines(conversation)).toEqual([
      'request Rain? data',
      'planner request hello',
      'writer reply dry',
      'planner reply No.',
    ]);
  });

  test.each([-3_600_000, -50, 50, 3_600_000])('a clock that is %i ms off changes no order', async (skewMs) => {
    const outer = call({ from: user, to: { ...planner, skewMs }, at: 0, taskId: 'p', state: 'completed' });
    const inner = call({
      ...{ from: outer.server.emitter, to: { ...writer, skewMs: -skewMs }, at: 10, tookMs: 60, under: outer.server },
      ...{ method: 'SendStreamingMessage', taskId: 't', state: 'completed', chunks: work },
    });
    const [conversation] = await conversationsOf(outer.spans, inner.spans, execution(inner.server, work));
    expect(lines(conversation)).toEqual([
      ...['user request hello', 'planner request hello', ...news, 'writer reply completed'],
      ...['planner state completed', 'planner reply completed'],
    ]);
    expect(conversation.durationMs).toBe(100);
  });
});

describe('status', () => {
  const send = (at, state, more = {}) =>
    call({ from: user, to: planner, at, contextId: 'c', taskId: `t${at}`, state, ...more });

  test.each([
    ['working', 'active'],
    ['input-required', 'waiting'],
    ['auth-required', 'waiting'],
    ['canceled', 'canceled'],
    ['failed', 'failed'],
    ['rejected', 'failed'],
  ])('a task left %s makes it %s, with no error below the task', async (state, status) => {
    expect(await conversationsOf(send(0, state).spans)).toMatchObject([{ status, calls: [{ state, error: null }] }]);
  });

  test('a failure further down is counted, but the outermost call decides', async () => {
    const outer = send(0, 'completed');
    const inner = call({
      from: planner,
      to: writer,
      at: 10,
      tookMs: 20,
      under: outer.server,
      taskId: 'w',
      state: 'failed',
    });
    expect(await conversationsOf(outer.spans, inner.spans)).toMatchObject([{ status: 'completed', errorCount: 1 }]);
  });

  test('a later turn replaces a failed one, but a call beside it does not', async () => {
    expect(await conversationsOf(send(0, 'failed').spans, send(500, 'completed').spans)).toMatchObject([
      { status: 'completed' },
    ]);
    expect(await conversationsOf(send(0, 'failed').spans, send(50, 'completed').spans)).toMatchObject([
      { status: 'failed' },
    ]);
  });

  test('a route that answers 500 has failed, whatever its calls did', async () => {
    const prompt = root(user, 0, 500, { 'http.response.status_code': 500 });
    expect(await conversationsOf(prompt, send(10, 'completed', { under: prompt }).spans)).toMatchObject([
      { status: 'failed' },
    ]);
  });

  test('an executor that throws after its reply has failed, though its task stays working', async () => {
    const { spans, server } = send(0, 'working');
    const thrown = execution(server, [task('t0', 'working')], { endMs: EPOCH_MS + 900, thrown: 'no model' });
    expect(await conversationsOf(spans, thrown)).toMatchObject([
      { status: 'failed', errorCount: 1, calls: [{ exception: { type: 'TypeError', message: 'no model' } }] },
    ]);
  });
});
