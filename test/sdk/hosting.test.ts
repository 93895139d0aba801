// Heartbeats begin when an agent is up, before anybody has called it.
import { expect, test, vi } from 'vitest';
import { listen, ownAgent, runScript } from './harness.js';
import { startSink } from './sink.js';

test.each([
  { file: 'official-1.mjs', options: {}, hosted: 'Official' },
  { file: 'official-0.3.cjs', options: {}, hosted: 'Official' },
  { file: 'wrapped.mjs', options: { nodeArgs: [] as string[] }, hosted: 'Official' },
  { file: 'grpc.mjs', options: { nodeArgs: [] as string[] }, hosted: 'Grpc' },
  { file: 'plain.mjs', options: { env: { A2ASCOPE_NAME: 'given' } }, hosted: 'given' },
] as const)('$file is heard as $hosted before its first call', async ({ file, options, hosted }) => {
  const sink = await startSink();
  await ownAgent(file, { endpoint: sink.url, ...options });
  await expect
    .poll(() => sink.heartbeats()[0])
    .toMatchObject({ 'a2ascope.sequence': 0, 'a2ascope.hosted': [hosted], 'a2ascope.served': [] });
});

const HANDLER = `
  import { DefaultRequestHandler, InMemoryTaskStore } from 'a2a-sdk-0.3/server';
  import { wrapHandler } from 'a2ascope';
  const handler = (name) => new DefaultRequestHandler(v03.card(name, [['JSONRPC', 'http://127.0.0.1/rpc']]), new InMemoryTaskStore(), {});`;
const listenWith = (module: string) =>
  `const { createServer } = await import('${module}');
  await new Promise((resolve) => createServer().listen(0, '127.0.0.1', resolve).unref());`;

test('handlers that are built before the server listens are each named as their spans will be', async () => {
  const sink = await startSink();
  await runScript(
    `${HANDLER} wrapHandler(handler('One')); wrapHandler(handler('Two'), { name: 'second' }); ${listenWith('node:http')}`,
    { endpoint: sink.url },
  );
  expect(sink.heartbeats().at(-1)?.['a2ascope.hosted']).toEqual(['One', 'second']);
});

test.each([
  { how: 'the preload', module: '@a2a-js/sdk', shapes: 'v1', options: {}, first: '' },
  { how: 'start', module: 'a2a-sdk-0.3', shapes: 'v03', options: { nodeArgs: [] }, first: 'start();' },
])('a handler that is mounted as its module loads is found by $how', async ({ module, shapes, options, first }) => {
  const sink = await startSink();
  const output = await runScript(
    `import { DefaultRequestHandler, InMemoryTaskStore } from '${module}/server';
    import { agentCardHandler } from '${module}/server/express';
    import { start } from 'a2ascope';
    import express from 'express';
    ${first}
    const card = ${shapes}.card('Early', [['JSONRPC', 'http://127.0.0.1/rpc']]);
    const agentCardProvider = new DefaultRequestHandler(card, new InMemoryTaskStore(), {});
    const server = express().use(agentCardHandler({ agentCardProvider })).listen(0, '127.0.0.1');
    do await new Promise((resolve) => setTimeout(resolve, 10));
    while (!server.listening || !String(Function.prototype.bind).includes('[native code]'));
    server.close();`,
    { endpoint: sink.url, ...options },
  );
  expect(output).toBe('');
  expect(sink.heartbeats().at(-1)?.['a2ascope.hosted']).toEqual(['Early']);
});

test.each([
  { what: 'a server with no name and no handler', source: listenWith('node:http'), name: '' },
  { what: 'a named process with a server that is not HTTP', source: listenWith('node:net'), name: 'given' },
  { what: 'a named handler with no server', source: `${HANDLER} wrapHandler(handler('One'));`, name: 'given' },
])('$what stays silent', async ({ source, name }) => {
  const sink = await startSink();
  await runScript(source, { endpoint: sink.url, env: { A2ASCOPE_NAME: name } });
  expect(sink.requests).toEqual([]);
});

test('a name is taken back once a card renames the only call under it', async () => {
  const sink = await startSink();
  const served = () => sink.heartbeats().at(-1)?.['a2ascope.served'];
  const gate = await listen(async (_, response) => {
    await vi.waitUntil(() => served()?.length > 0, 30_000);
    response.end();
  });
  await runScript(
    `import { createServer } from 'node:http';
    const json = { 'content-type': 'application/json' };
    const server = createServer(async (request, response) => {
      if (request.method === 'GET') return response.writeHead(200, json).end(JSON.stringify(v03.card('Late', [['JSONRPC', url]])));
      await request.toArray();
      await fetch('${gate}');
      await (await fetch(url + '.well-known/agent-card.json')).text();
      response.writeHead(200, json).end(JSON.stringify({ jsonrpc: '2.0', id: 1, result: v03.message('agent', 'Hi') }));
    });
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
    const url = 'http://127.0.0.1:' + server.address().port + '/';
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'message/send', params: { message: v03.message('user', 'Hello') } });
    await (await fetch(url, { method: 'POST', headers: json, body })).text();
    process.exit(0);`,
    { endpoint: sink.url },
  );
  const names = sink.heartbeats().flatMap((beat) => beat['a2ascope.served']);
  expect(new Set(names).size).toBe(2);
  expect(served()).toEqual(['Late']);
});
