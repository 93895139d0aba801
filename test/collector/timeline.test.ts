import { expect, test } from 'vitest';
import type { Timeline } from '../../collector/src/api/schemas/timeline.js';
import { progressExport } from '../support/otlp-json.js';
import { call, EPOCH_MS, execution, root, span, statusUpdate, task } from '../support/telemetry.js';
import { chat, copied, hostServer, inside, TOOL } from './host-spans.js';
import { openPipeline } from './pipeline.js';

const [planner, maps] = [{ name: 'planner' }, { name: 'maps' }];
const outline = ({ rows }: Timeline) =>
  rows.map(
    ({ depth, kind, agent, offsetMs, durationMs }) => `${'-'.repeat(depth)}${kind} ${agent} ${offsetMs}+${durationMs}`,
  );

test.each([0, 60_000])(
  'spans sit under their agent, and its time is divided, with a clock %i ms ahead',
  async (skewMs) => {
    const writer = { name: 'writer', skewMs };
    const prompt = root(planner, 0, 1200, { 'http.response.status_code': 502 });
    const sent = call({
      from: planner,
      to: writer,
      at: 100,
      tookMs: 1002,
      under: prompt,
      taskId: 't',
      state: 'completed',
    });
    const chunks = [task('t', 'submitted'), statusUpdate('t', 'working')].map((item, index) => ({
      item,
      atMs: EPOCH_MS + 102 + 99 * index,
    }));
    const executed = execution(sent.server, [], { chunks });
    const model = inside(executed, copied(chat('gpt-4o', 1000, 0)), [250, 450]);
    const tool = inside(
      executed,
      copied({ ...TOOL, 'error.type': 'Timeout', 'a2ascope.error.message': 'too slow' }),
      [400, 900],
    );
    const asked = call({
      from: writer,
      to: maps,
      at: 500,
      tookMs: 300,
      under: executed,
      attributes: { 'a2ascope.within': [tool.spanId] },
    });
    const server = hostServer(sent.server);
    const pipeline = openPipeline();
    await pipeline.send(prompt, sent.spans, executed, model, tool, asked.spans, server, inside(server, {}, [950, 960]));
    await pipeline.send(inside(model, copied({ 'http.request.method': 'POST' }), [260, 440]));

    const timeline = await pipeline.query('getConversationTimeline', prompt.traceId);
    expect(outline(timeline)).toEqual([
      'root planner 0+1200',
      '-call writer 100+1002',
      '--http writer 101+1000',
      '---other writer 950+10',
      '--model writer 250+200',
      '---http writer 260+180',
      '--tool writer 400+500',
      '---call maps 500+300',
    ]);
    const [conversation] = await pipeline.conversations();
    const [top, row] = timeline.rows;
    expect(conversation.errorCount).toBe(1);
    expect(top).toMatchObject({ id: conversation.roots[0].id, error: { type: '502' } });
    expect(row).toMatchObject({ id: conversation.calls[0].id, parentId: top.id, error: null });
    expect(row.call).toMatchObject({
      caller: 'planner',
      queueMs: 100,
      execution: { offsetMs: 101.5, durationMs: 999 },
    });
    expect(timeline.rows[4]).toMatchObject({ callId: row.id, usage: { model: 'gpt-4o', costUsd: 0.0025 } });
    expect(timeline.rows[6].error).toEqual({ type: 'Timeout', message: 'too slow' });
    expect(timeline.agents).toEqual([
      { agent: 'planner', totalMs: 1200, queueMs: 0, modelMs: 0, toolMs: 0, waitingMs: 1002, ownMs: 198 },
      { agent: 'writer', totalMs: 1000, queueMs: 100, modelMs: 200, toolMs: 150, waitingMs: 300, ownMs: 250 },
      { agent: 'maps', totalMs: 298, queueMs: 0, modelMs: 0, toolMs: 0, waitingMs: 0, ownMs: 298 },
    ]);
  },
);

test('the time between polls is waiting, and an execution counts after its call has returned', async () => {
  const prompt = root(planner, 0, 1000);
  const about = { from: planner, to: maps, under: prompt, tookMs: 10, taskId: 't' };
  const sent = call({ ...about, at: 100, state: 'working' });
  const polls = [400, 700].map((at) =>
    call({ ...about, at, method: 'GetTask', state: at > 600 ? 'completed' : 'working' }),
  );
  const pipeline = openPipeline();
  await pipeline.send(
    prompt,
    sent.spans,
    execution(sent.server, [task('t', 'working')], { endMs: EPOCH_MS + 601 }),
    ...polls.map(({ spans }) => spans),
  );
  expect((await pipeline.query('getConversationTimeline', prompt.traceId)).agents).toMatchObject([
    { agent: 'planner', waitingMs: 610, ownMs: 390 },
    { agent: 'maps', totalMs: 500 },
  ]);
});

test("a callee with only its own OpenTelemetry has its spans and tokens, and the Python SDK's queues are plumbing", async () => {
  const sent = call({ from: planner, to: { name: 'py', card: 'Py Agent' }, at: 0, seenBy: 'client' });
  const handler = inside(sent.client, {}, [5, 95], {
    emitter: { name: 'py' },
    kind: 'server',
    scope: 'a2a-python-sdk',
    name: 'DefaultRequestHandler.on_message_send',
  });
  const queue = inside(handler, { 'error.type': 'QueueShutDown' }, [6, 7], {
    kind: 'server',
    scope: 'a2a-python-sdk',
    name: 'EventQueue.dequeue_event',
  });
  const pipeline = openPipeline();
  await pipeline.send(
    sent.spans,
    handler,
    queue,
    inside(handler, {}, [8, 9], { name: 'our queue' }),
    inside(handler, chat('gpt-4o', 7, 0), [10, 60]),
  );
  const timeline = await pipeline.query('getConversationTimeline', sent.client.traceId);
  expect(outline(timeline)).toEqual([
    'call Py Agent 0+100',
    '-other Py Agent 5+90',
    '--plumbing Py Agent 6+1',
    '--other Py Agent 8+1',
    '--model Py Agent 10+50',
  ]);
  expect(timeline.rows[2].error).toBeNull();
  expect(timeline.agents).toMatchObject([{ agent: 'Py Agent', modelMs: 50 }]);
  expect(await pipeline.conversations()).toMatchObject([{ calls: [{ usage: { inputTokens: 7 } }] }]);
});

test('an open call runs to the present', async () => {
  const pipeline = openPipeline();
  const { client } = call({ from: planner, to: maps, at: 0 });
  await pipeline.ingest(progressExport(client), Date.now() - 5000);
  const { rows, durationMs } = await pipeline.query('getTraceTimeline', client.traceId);
  expect(rows).toMatchObject([{ kind: 'call', open: true, durationMs, error: null }]);
  expect(durationMs).toBeGreaterThanOrEqual(5000);
});

test('any trace has a timeline, with every span once, though its parents form a ring or a very long chain', async () => {
  const first = span(planner);
  const chain = [first];
  while (chain.length < 3000) chain.push(inside(chain.at(-1), {}, [1, 2]));
  first.parentSpanId = chain.at(-1).spanId;
  const pipeline = openPipeline();
  await pipeline.send(chain);
  const { rows } = await pipeline.query('getTraceTimeline', first.traceId);
  expect(rows.map(({ spanId, depth }) => [spanId, depth])).toEqual(chain.map(({ spanId }, depth) => [spanId, depth]));
  expect(await pipeline.query('getConversationTimeline', first.traceId)).toBeNull();
  expect(await pipeline.query('getTraceTimeline', 'nonsense')).toBeNull();
});
