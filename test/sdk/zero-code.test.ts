import { describe, expect, test } from 'vitest';
import { type AgentFile, send } from '../agents/index.js';
import { freePort } from '../support/processes.js';
import { listen, ownAgent, runScript, startEcho } from './harness.js';
import { type Json, startSink } from './sink.js';

const SDKS = {
  '1.0': { file: 'official-1.mjs', module: '@a2a-js/sdk', shapes: 'v1' },
  '0.3': { file: 'official-0.3.mjs', module: 'a2a-sdk-0.3', shapes: 'v03' },
} as const;

const connect = (dialect: keyof typeof SDKS, url: string) => `
  import { ClientFactory } from '${SDKS[dialect].module}/client';
  const shapes = ${SDKS[dialect].shapes};
  const client = await new ClientFactory().createFromUrl('${url}');
  const say = (text, configuration) => ({ message: shapes.message('user', text), configuration });
`;

describe.each(['1.0', '0.3'] as const)('the official SDK, dialect %s', (dialect) => {
  const { file } = SDKS[dialect];

  test.each(['JSONRPC', 'HTTP+JSON'])('records both sides and the execution over %s', async (binding) => {
    const sink = await startSink();
    const agent = await ownAgent(file, { endpoint: sink.url, name: 'Weather', env: { AGENT_BINDING: binding } });
    const output = await runScript(
      `${connect(dialect, agent.url)}
      await client.sendMessage(say('say sunny'));
      for await (const event of client.sendMessageStream(say('chunks 3'))) {}
      await client.getTask({ id: 'nobody' }).catch(() => {});`,
      { endpoint: sink.url, env: { A2ASCOPE_NAME: 'asker' } },
    );
    await agent.stop();
    expect(output).toBe('');

    const client = await sink.one({ name: 'SendMessage', side: 'client' });
    const server = await sink.one({ name: 'SendMessage', side: 'server' });
    const execution = await sink.one({ role: 'execution', parentSpanId: server.spanId });
    expect(server).toMatchObject({ traceId: client.traceId, parentSpanId: client.spanId, agent: 'Weather' });
    expect(client.attributes).toMatchObject({ 'a2ascope.entry': true, 'a2ascope.agent.name_source': 'explicit' });
    expect(server.attributes).toMatchObject({ 'a2ascope.agent.name_source': 'card', 'client.address': '127.0.0.1' });
    expect(server.attributes).not.toHaveProperty(['a2ascope.entry']);
    for (const { attributes } of [client, server]) {
      expect(attributes).toMatchObject({
        'a2a.protocol.version': dialect,
        'a2ascope.binding': binding,
        'a2a.message.id': execution.attributes['a2a.message.id'],
        'a2a.task.id': execution.attributes['a2a.task.id'],
        'gen_ai.conversation.id': execution.attributes['gen_ai.conversation.id'],
        'a2a.task.state': 'TASK_STATE_COMPLETED',
        'gen_ai.agent.name': 'Weather',
        'gen_ai.agent.version': '2.1.0',
        'server.port': Number(new URL(agent.url).port),
        'a2ascope.request.body': expect.stringContaining('say sunny'),
        'a2ascope.response.body': expect.stringContaining('"sunny"'),
      });
    }
    expect(execution.attributes['a2ascope.execution.span_id']).toBe(server.spanId);
    expect(sink.chunks(execution)).toHaveLength(4);

    for (const side of ['client', 'server']) {
      const stream = await sink.one({ name: 'SendStreamingMessage', side });
      expect(sink.chunks(stream)).toHaveLength(6);
      expect(stream.attributes).toMatchObject({ 'a2ascope.chunk.count': 6, 'a2ascope.task.state': 'completed' });
      expect(stream.attributes).not.toHaveProperty(['a2a.task.state']);
      expect(stream.attributes).not.toHaveProperty(['a2ascope.closed_by']);
      expect(await sink.one({ name: 'GetTask', side })).toMatchObject({
        failed: true,
        attributes: {
          'error.type': 'TASK_NOT_FOUND',
          'a2ascope.error.layer': 'rpc',
          'a2ascope.request.task_id': 'nobody',
        },
      });
      expect((await sink.one({ name: 'GetAgentCard', side })).attributes['gen_ai.agent.name']).toBe('Weather');
    }
    expect(sink.select({ role: 'root' })).toEqual([]);
  });

  test('keeps what the executor threw, and calls a failed task an error', async () => {
    const sink = await startSink();
    const agent = await ownAgent(file, { endpoint: sink.url });
    await (await send(agent, 'throw', { dialect })).text();

    const execution = await sink.one({ role: 'execution' });
    expect(execution.failed).toBe(true);
    expect(execution.events.find((event) => event.name === 'exception')?.attributes).toEqual({
      'exception.type': 'OutOfCheese',
      'exception.message': 'no cheese left',
      'exception.stacktrace': expect.stringContaining('script.mjs'),
    });
    const { attributes } = await sink.one({ role: 'call' });
    expect(attributes).toMatchObject({ 'error.type': 'TASK_FAILED', 'http.response.status_code': 200 });
    expect(attributes).not.toHaveProperty(['a2ascope.error.layer']);
  });

  test("follows work that outlives its response, and puts a cancel's push in the task's trace", async () => {
    const sink = await startSink();
    const webhook = await startEcho();
    const agent = await ownAgent(file, { endpoint: sink.url, name: 'Slow' });
    await runScript(
      `${connect(dialect, agent.url)}
      const task = await client.sendMessage(say('wait go', { ...shapes.doNotWait, ...shapes.pushTo('${webhook.url}', 'hush-hush') }));
      await client.cancelTask({ id: task.id });`,
      { endpoint: sink.url },
    );
    const server = await sink.one({ name: 'SendMessage', side: 'server' });
    expect(server.attributes['a2a.operation.return_immediately']).toBe(true);
    const pushes = () => sink.select({ name: 'PushNotification' });
    await expect.poll(() => pushes().map((push) => push.attributes['a2ascope.task.state'])).toContain('canceled');
    for (const push of pushes()) expect(push).toMatchObject({ traceId: server.traceId, agent: 'Slow', side: 'client' });
    expect(sink.select({ role: 'execution' })).toEqual([]);

    await agent.release('go');
    expect(JSON.stringify(sink.chunks(await sink.one({ role: 'execution' })))).toMatch(/canceled/i);
    expect(sink.everything()).not.toMatch(/hush-hush|heard/);
  });

  test('ends a stream that its reader breaks out of', async () => {
    const sink = await startSink();
    const agent = await ownAgent(file, { endpoint: sink.url });
    await runScript(
      `${connect(dialect, agent.url)}
      for await (const event of client.sendMessageStream(say('wait never'))) break;
      process.exit(0);`,
      { endpoint: sink.url },
    );
    for (const side of ['client', 'server']) {
      const stream = await sink.one({ name: 'SendStreamingMessage', side });
      expect(stream).toMatchObject({ failed: false, attributes: { 'a2ascope.closed_by': 'caller' } });
    }
  });
});

test.each<[AgentFile, '0.3' | '1.0', string[]]>([
  ['official-1.cjs', '1.0', ['--require', 'a2ascope/register']],
  ['official-0.3.cjs', '0.3', ['--import', 'a2ascope/register']],
  ['official-0.3.mjs', '0.3', ['--require', 'a2ascope/register']],
  ['official-tsx.mts', '1.0', ['--import', 'tsx', '--import', 'a2ascope/register']],
])('finds the executor of %s (%s) under %j', async (file, dialect, nodeArgs) => {
  const sink = await startSink();
  const agent = await ownAgent(file, { endpoint: sink.url, nodeArgs });
  await (await send(agent, 'ask', { dialect })).text();
  expect((await sink.one({ role: 'execution' })).attributes['a2ascope.task.state']).toBe('input-required');
});

test.each<[AgentFile, Record<string, string>]>([
  ['plain.mjs', {}],
  ['plain.mjs', { AGENT_GZIP: '1' }],
  ['fastify.mjs', {}],
])('records %s %j, which has no SDK, and its calls over node:http', async (file, env) => {
  const sink = await startSink();
  const peer = await startEcho();
  const agent = await ownAgent(file, { endpoint: sink.url, name: 'Homemade', env });
  await (await fetch(`${agent.url}/.well-known/agent-card.json`)).text();
  await (await send(agent, `call ${peer.url} hello`)).text();
  await (await send(agent, 'chunks 2', { stream: true })).text();

  const served = await sink.one({ name: 'SendMessage', side: 'server' });
  const made = await sink.one({ name: 'SendMessage', side: 'client' });
  expect(served).toMatchObject({ agent: 'Homemade', attributes: { 'a2ascope.entry': true } });
  expect(served.attributes['a2ascope.response.body']).toContain('heard');
  expect(made).toMatchObject({ agent: 'Homemade', traceId: served.traceId, parentSpanId: served.spanId });
  expect(made.attributes['a2ascope.response.body']).toContain('heard');
  expect(peer.received[0]?.headers.traceparent).toEqual([`00-${made.traceId}-${made.spanId}-01`]);
  expect(sink.chunks(await sink.one({ name: 'SendStreamingMessage' }))).toHaveLength(4);
});

test('decodes a compressed stream that node:http hands over raw', async () => {
  const sink = await startSink();
  const agent = await ownAgent('plain.mjs', { endpoint: sink.url, nodeArgs: [], env: { AGENT_GZIP: '1' } });
  await runScript(
    `import { request } from 'node:http';
    const body = rpc('chunks 2', 'message/stream');
    const outgoing = request('${agent.url}/rpc', JSON_POST, (response) => response.resume());
    outgoing.write(body.slice(0, 60));
    outgoing.end(body.slice(60));`,
    { endpoint: sink.url },
  );
  const call = await sink.one({ name: 'SendStreamingMessage' });
  expect(sink.chunks(call)).toHaveLength(4);
  expect(JSON.parse(call.attributes['a2ascope.request.headers']).traceparent).toContain(call.spanId);
});

test.each([
  ['fetch', (url: string) => `await post('${url}', 'hi').then((response) => response.text()).catch(() => {});`],
  [
    'node:http',
    (url: string) => `await new Promise((done) =>
      request('${url}/rpc', JSON_POST, (response) => response.resume()).on('error', () => {}).on('close', done).end(rpc('hi')));`,
  ],
])('tells the layer of each failure on %s', async (_, callTo) => {
  const sink = await startSink();
  const closed = `http://127.0.0.1:${await freePort()}`;
  const refusing = await listen((_, response) => response.writeHead(401).end('{"message":"Who are you?"}'));
  const cutting = await listen((request, response) =>
    request.resume().on('end', () => response.write('{"jsonrpc":', () => response.destroy())),
  );
  const script = `import { request } from 'node:http'; ${[closed, refusing, cutting].map(callTo).join('\n')}`;
  await runScript(script, { endpoint: sink.url });

  expect(sink.spans.map((span) => span.attributes)).toMatchObject([
    { 'a2ascope.error.layer': 'connection', 'error.type': 'ECONNREFUSED' },
    { 'a2ascope.error.layer': 'http', 'error.type': '401', 'a2ascope.error.message': 'Who are you?' },
    { 'a2ascope.error.layer': 'connection', 'a2ascope.closed_by': 'callee' },
  ]);
});

test('counts latency, errors, messages, calls in flight and what it cannot decode', async () => {
  const sink = await startSink();
  const agent = await ownAgent('official-1.mjs', { endpoint: sink.url, name: 'Counted' });
  for (const text of ['reply hello', 'say hello', 'fail']) await (await send(agent, text, { dialect: '1.0' })).text();
  const headers = { 'content-type': 'application/json', 'a2a-version': '1.0' };
  await (await fetch(`${agent.url}/rpc`, { method: 'POST', headers, body: '{"jsonrpc' })).text();
  const waiting = send(agent, 'wait never', { dialect: '1.0' }).catch(() => {});
  await agent.running.waitFor(/waiting at never/);
  await agent.stop();
  await waiting;

  const total = (name: string, labels: Json = {}) =>
    (sink.metrics.get(name) ?? [])
      .filter((point) => Object.entries(labels).every(([key, value]) => point.attributes[key] === value))
      .reduce((sum, point) => sum + (point.asInt ?? point.count), 0);
  const sends = { 'a2a.method.name': 'SendMessage', 'a2ascope.agent.name': 'Counted' };
  expect(total('a2a.server.operation.duration', sends)).toBe(3);
  expect(total('a2a.server.operation.active', sends)).toBe(1);
  expect(total('a2ascope.errors', { 'error.type': 'TASK_FAILED' })).toBe(1);
  expect(total('a2ascope.messages.received')).toBe(3);
  expect(total('a2ascope.messages.sent')).toBe(2);
  expect(total('a2ascope.undecoded')).toBe(1);
});

test('a 0.3 REST poll that comes before any card or send is recorded once', async () => {
  const sink = await startSink();
  const agent = await ownAgent('official-0.3.mjs', { endpoint: sink.url });
  await (await fetch(`${agent.url}/rest/v1/tasks/nobody`)).text();
  await agent.stop();
  expect(sink.spans).toMatchObject([
    { name: 'GetTask', agent: 'Official', attributes: { 'a2ascope.binding': 'HTTP+JSON' } },
  ]);
});
