import { join } from 'node:path';
import { build } from 'esbuild';
import { expect, onTestFinished, test } from 'vitest';
import { agentPath, PRELOAD, send, whenListening } from '../agents/index.js';
import { launch, repoRoot } from '../support/processes.js';
import { ownAgent, ownTempDir, runScript, startEcho } from './harness.js';
import { type Sink, startSink } from './sink.js';

const outline = (sink: Sink) => sink.spans.map(({ side, name }) => `${side} ${name}`).sort();

test.each([
  ['1.0', '@a2a-js/sdk', 'v1'],
  ['0.3', 'a2a-sdk-0.3', 'v03'],
])('gRPC is recorded through the wrappers, in dialect %s', async (dialect, module, shapes) => {
  const sink = await startSink();
  const agent = await ownAgent('grpc.mjs', { endpoint: sink.url, nodeArgs: [], env: { AGENT_SDK: dialect } });
  await runScript(
    `import { ClientFactory } from '${module}/client';
    import { GrpcTransportFactory } from '${module}/client/grpc';
    import { wrapClient } from 'a2ascope';
    const factory = new ClientFactory({ transports: [new GrpcTransportFactory()] });
    const client = wrapClient(await factory.createFromAgentCard(${shapes}.card('Grpc', [['GRPC', '${agent.url}']])), { name: 'asker' });
    await client.sendMessage({ message: ${shapes}.message('user', 'say sunny') });
    for await (const event of client.sendMessageStream({ message: ${shapes}.message('user', 'chunks 2') })) {}
    await client.getTask({ id: 'nobody' }).catch(() => {});
    process.exit(0);`,
    { endpoint: sink.url, nodeArgs: [] },
  );
  await agent.stop();

  expect(sink.spans).toHaveLength(8);
  const client = await sink.one({ name: 'SendMessage', side: 'client', agent: 'asker' });
  const server = await sink.one({ name: 'SendMessage', side: 'server', agent: 'Grpc' });
  await sink.one({ role: 'execution', parentSpanId: server.spanId });
  // The 0.3 handler is not shown the metadata, so its side is matched by message id.
  expect(server.parentSpanId).toBe(dialect === '1.0' ? client.spanId : undefined);
  for (const { side, attributes } of [client, server]) {
    expect(attributes).toMatchObject({
      'a2ascope.binding': 'GRPC',
      'a2a.protocol.version': dialect,
      'a2a.message.id': client.attributes['a2a.message.id'],
      'gen_ai.agent.name': 'Grpc',
      'a2ascope.task.state': 'completed',
      'a2ascope.response.body': expect.stringContaining('"text":"sunny"'),
    });
    expect(sink.chunks(await sink.one({ name: 'SendStreamingMessage', side }))).toHaveLength(5);
    expect((await sink.one({ name: 'GetTask', side })).attributes['error.type']).toBe('TASK_NOT_FOUND');
  }
});

test('wrappers and the preload together record each call once', async () => {
  const sink = await startSink();
  const agent = await ownAgent('wrapped.mjs', { endpoint: sink.url });
  await runScript(
    `import { ClientFactory } from '@a2a-js/sdk/client';
    import { wrapClient } from 'a2ascope';
    const client = wrapClient(wrapClient(await new ClientFactory().createFromUrl('${agent.url}')), { name: 'asker' });
    await client.sendMessage({ message: v1.message('user', 'hello') });
    for await (const event of client.sendMessageStream({ message: v1.message('user', 'hello') })) {}`,
    { endpoint: sink.url },
  );
  await agent.stop();

  const methods = ['GetAgentCard', 'SendMessage', 'SendStreamingMessage'];
  expect(outline(sink)).toEqual([
    ...methods.map((method) => `client ${method}`),
    'internal execute',
    'internal execute',
    ...methods.map((method) => `server ${method}`),
  ]);
  const client = await sink.one({ name: 'SendMessage', side: 'client' });
  expect(client).toMatchObject({ agent: 'asker', attributes: { 'http.response.status_code': 200 } });
  await sink.one({ name: 'SendMessage', parentSpanId: client.spanId });
});

test.each([
  { format: 'cjs', nodeArgs: [] },
  { format: 'esm', nodeArgs: PRELOAD },
] as const)('an agent bundled into one $format file is recorded once under $nodeArgs', async ({ format, nodeArgs }) => {
  const sink = await startSink();
  const folder = ownTempDir();
  const outfile = join(folder, format === 'cjs' ? 'agent.cjs' : 'agent.mjs');
  const esmRequire = `import { createRequire as bundleRequire } from 'node:module'; const require = bundleRequire(import.meta.url);`;
  await build({
    entryPoints: [agentPath('wrapped.mjs')],
    outfile,
    format,
    bundle: true,
    minify: true,
    keepNames: true,
    platform: 'node',
    banner: { js: format === 'esm' ? esmRequire : '' },
  });
  const env = { A2ASCOPE_ENDPOINT: sink.url };
  const running = launch(process.execPath, [...nodeArgs, outfile], { env, cwd: nodeArgs.length ? repoRoot : folder });
  onTestFinished(() => running.stop('SIGKILL'));
  await (await send(await whenListening(running), 'hello', { dialect: '1.0' })).text();
  await running.stop();

  expect(running.output()).not.toContain('a2ascope:');
  expect(outline(sink)).toEqual(['internal execute', 'server SendMessage']);
  expect(sink.heartbeats().at(-1)?.['a2ascope.exit']).toBe('goodbye');
});

test('start finds an official SDK that was imported before it, and names each agent of the process', async () => {
  const sink = await startSink();
  await runScript(
    `import * as server from '@a2a-js/sdk/server';
    import * as express from '@a2a-js/sdk/server/express';
    import { ClientFactory } from '@a2a-js/sdk/client';
    import { start } from 'a2ascope';
    import { serve } from './test/agents/official.mjs';
    start();
    const urls = [];
    for (const name of ['One', 'Two']) {
      process.env.AGENT_CARD_NAME = name;
      urls.push(await serve({ ...server, ...express, ClientFactory, dialect: v1 }));
    }
    const client = await new ClientFactory().createFromUrl(urls[0]);
    await client.sendMessage({ message: v1.message('user', 'call ' + urls[1] + ' hello') });
    process.exit(0);`,
    { endpoint: sink.url, nodeArgs: [] },
  );
  expect(sink.select({ role: 'execution' }).map((span) => span.agent)).toEqual(['Two', 'One']);
  await sink.one({ name: 'SendMessage', side: 'client', agent: 'One' });
  expect(sink.heartbeats().at(-1)?.['a2ascope.served']).toEqual(['One', 'Two']);
});

test('an execution lasts until its last event, when the executor has returned before', async () => {
  const sink = await startSink();
  await runScript(
    `import { DefaultRequestHandler, InMemoryTaskStore } from 'a2a-sdk-0.3/server';
    import { wrapHandler } from 'a2ascope';
    const executor = {
      async execute({ taskId, contextId }, bus) {
        bus.publish({ kind: 'task', id: taskId, contextId, status: { state: 'working' } });
        setImmediate(() => bus.publish(v03.event('statusUpdate', { taskId, contextId, status: { state: 'completed' } })));
      },
    };
    const card = v03.card('Card name', [['JSONRPC', 'unused']]);
    const handler = wrapHandler(new DefaultRequestHandler(card, new InMemoryTaskStore(), executor), { name: 'chosen' });
    await handler.sendMessage({ message: v03.message('user', 'hello') });`,
    { endpoint: sink.url, nodeArgs: [] },
  );
  expect(await sink.one({ role: 'execution' })).toMatchObject({
    agent: 'chosen',
    attributes: { 'a2ascope.task.state': 'completed', 'a2ascope.chunk.count': 2 },
  });
});

test('traceCall records a hand-off, and what is done inside belongs to its callee', async () => {
  const sink = await startSink();
  const peer = await startEcho();
  const output = await runScript(
    `import { traceCall } from 'a2ascope';
    const plan = await traceCall({ caller: 'boss', callee: 'planner', message: 'plan a trip' }, async () => {
      await (await post('${peer.url}', 'weather?')).text();
      return { days: 3 };
    });
    try {
      traceCall({ callee: 'checker', message: plan }, () => { throw new RangeError('too long'); });
    } catch (error) {
      console.log(plan, error.message);
    }`,
    { endpoint: sink.url, nodeArgs: [] },
  );
  expect(output).toBe('{ days: 3 } too long\n');
  const handOff = await sink.one({ agent: 'boss' });
  expect(handOff.attributes).toMatchObject({
    'a2a.method.name': 'SendMessage',
    'a2ascope.binding': 'CUSTOM',
    'gen_ai.agent.name': 'planner',
    'a2ascope.request.body': expect.stringContaining('{"text":"plan a trip"}'),
    'a2ascope.response.body': expect.stringContaining('{"data":{"days":3}}'),
  });
  await sink.one({ agent: 'planner', parentSpanId: handOff.spanId });
  expect((await sink.one({ failed: true })).attributes).toMatchObject({
    'gen_ai.agent.name': 'checker',
    'error.type': 'RangeError',
    'a2ascope.error.message': 'too long',
  });
});

test('the public functions are these, for require as for import', async () => {
  const running = launch(process.execPath, ['--print', `Object.keys(require('a2ascope')).join(' ')`]);
  await running.exited;
  expect(running.output()).toContain(
    'declarePlan shutdown start traceCall withConversation wrapClient wrapExecutor wrapHandler\n',
  );
});
