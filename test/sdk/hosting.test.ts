// Heartbeats begin when an agent is up, before anybody has called it.
import { expect, test } from 'vitest';
import { ownAgent, runScript } from './harness.js';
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
