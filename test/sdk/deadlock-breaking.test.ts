import { expect, test } from 'vitest';
import { listen, ownAgent, startScript } from './harness.js';
import { type Sink, startSink } from './sink.js';

const env = { A2ASCOPE_BREAK_DEADLOCKS: '1', A2ASCOPE_TOKEN: 'open-sesame' };
const BROKEN = {
  'error.type': 'DEADLOCK_BROKEN',
  'a2ascope.error.layer': 'connection',
  'a2ascope.closed_by': 'caller',
};

const abort = (spanId: string | undefined, message: string, taskId: string | null = null) => ({
  id: message,
  kind: 'abort',
  spanId,
  taskId,
  message,
});

async function openWait(sink: Sink, name: string): Promise<string | undefined> {
  const find = () =>
    sink
      .progress()
      .find(
        ({ attributes }) =>
          attributes['a2ascope.span.kind'] === 'client' &&
          attributes['a2ascope.request.body']?.includes(`wait ${name}"`),
      );
  await expect.poll(find).toBeDefined();
  return find()?.spanId;
}

test("a command aborts its wait however it was made, with the command's message, and no other", async () => {
  const [sink, elsewhere] = await Promise.all([startSink(), startSink()]);
  const [agent, grpc] = await Promise.all([
    ownAgent('official-0.3.mjs', { endpoint: elsewhere.url }),
    ownAgent('grpc.mjs', { endpoint: elsewhere.url }),
  ]);
  const ways = {
    fetch: `post('${agent.url}', text, { signal: AbortSignal.timeout(600_000) })`,
    'fetch-stream': `(await post('${agent.url}', text, { method: 'message/stream' })).text()`,
    http: `viaHttp(rpc(text))`,
    'http-stream': `(await viaHttp(rpc(text, 'message/stream'))).toArray()`,
    official: `official.sendMessage({ message: v03.message('user', text) })`,
    'official-stream': `drain(official.sendMessageStream({ message: v03.message('user', text) }))`,
    grpc: `grpc.sendMessage({ message: v1.message('user', text) })`,
    'grpc-stream': `drain(grpc.sendMessageStream({ message: v1.message('user', text) }))`,
    'hand-off': `traceCall({ callee: 'planner', message: text }, () => new Promise(() => {}))`,
  };
  const script = startScript(
    `import { request } from 'node:http';
    import { ClientFactory } from '@a2a-js/sdk/client';
    import { GrpcTransportFactory } from '@a2a-js/sdk/client/grpc';
    import { ClientFactory as OldFactory } from 'a2a-sdk-0.3/client';
    import { traceCall, wrapClient } from 'a2ascope';
    const official = wrapClient(await new OldFactory().createFromUrl('${agent.url}'));
    const factory = new ClientFactory({ transports: [new GrpcTransportFactory()] });
    const grpc = wrapClient(await factory.createFromAgentCard(v1.card('Grpc', [['GRPC', '${grpc.url}']])));
    const viaHttp = (body) => new Promise((resolve, reject) => request('${agent.url}/rpc', JSON_POST, resolve).on('error', reject).end(body));
    const drain = async (stream) => { for await (const _ of stream); };
    const attempt = (name, way) => way('wait ' + name).catch((error) => console.log(name, error.code, error.message));
    await Promise.all([
      ${Object.entries(ways).map(([name, way]) => `attempt('${name}', async (text) => ${way})`)},
      post('${agent.url}', 'wait spared').then((response) => response.text()),
    ]);
    process.exit(0);`,
    { endpoint: sink.url, env },
  );
  const names = Object.keys(ways);
  const spanIds = await Promise.all(names.map((name) => openWait(sink, name)));
  const spared = await openWait(sink, 'spared');
  sink.commands.items = [
    null,
    { ...abort(spared, 'from the future'), kind: 'pause' },
    ...names.map((name, at) => abort(spanIds[at], `ring of ${name}`)),
  ];
  await expect
    .poll(() => script.output().trim().split('\n').sort())
    .toEqual(names.map((name) => `${name} DEADLOCK_BROKEN ring of ${name}`).sort());
  await expect
    .poll(() => elsewhere.spans.filter((span) => span.attributes['a2ascope.closed_by'] === 'caller').length)
    .toBeGreaterThanOrEqual(6);

  await agent.release('spared');
  expect(await script.exited).toEqual({ code: 0, signal: null });
  for (const spanId of spanIds) expect((await sink.one({ spanId })).attributes).toMatchObject(BROKEN);
  const { failed, resource } = await sink.one({ spanId: spared });
  expect(failed).toBe(false);
  expect(sink.heartbeats().at(-1)?.['a2ascope.abortable']).toBe(true);
  expect(sink.commands.asked[0]).toMatchObject({
    path: `/api/v1/instances/${resource['service.instance.id']}/commands`,
    headers: { authorization: 'Bearer open-sesame' },
  });
});

test('a command for a poll that has ended fails the next poll of that task, once', async () => {
  const sink = await startSink();
  const result = { kind: 'task', id: 'any', contextId: 'c', status: { state: 'working' } };
  const peer = await listen((_, response) => {
    response
      .writeHead(200, { 'content-type': 'application/json' })
      .end(JSON.stringify({ jsonrpc: '2.0', id: 1, result }));
  });
  const script = startScript(
    `const poll = (id) =>
      fetch('${peer}/rpc', { ...JSON_POST, body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tasks/get', params: { id } }) })
        .then((response) => response.text(), (error) => console.log(id, error.message));
    setInterval(() => ['ringed', 'free'].forEach(poll), 200);`,
    { endpoint: sink.url, env },
  );
  const first = () => sink.spans.find((span) => span.attributes['a2ascope.request.task_id'] === 'ringed');
  await expect.poll(first).toBeDefined();
  sink.commands.items = [abort(first()?.spanId, 'A -> B -> A', 'ringed')];
  expect((await sink.one({ failed: true })).attributes).toMatchObject(BROKEN);

  const asked = sink.commands.asked.length;
  await expect.poll(() => sink.commands.asked.length).toBeGreaterThan(asked + 1);
  expect(script.output()).toBe('ringed A -> B -> A\n');
});

test('only an instance that opted in, and is waiting, asks for commands', async () => {
  const [sink, idle] = await Promise.all([startSink(), startSink()]);
  const agent = await ownAgent('plain.mjs', { endpoint: idle.url, env });
  startScript(`await post('${agent.url}', 'wait never');`, { endpoint: sink.url });
  await openWait(sink, 'never');
  await expect.poll(() => Math.min(sink.heartbeats().length, idle.heartbeats().length)).toBeGreaterThan(2);
  expect([...sink.commands.asked, ...idle.commands.asked]).toEqual([]);
});
