// One user's calls stay in that user's trace.
import { describe, expect, test } from 'vitest';
import { agentPath, PRELOAD, send } from '../agents/index.js';
import { ownAgent, runScript, startEcho } from './harness.js';
import { type Sink, startSink } from './sink.js';

/** For each trace, the users whose names occur in its requests. */
function usersByTrace(sink: Sink): string[][] {
  const users = new Map<string, Set<string>>();
  for (const { traceId, attributes } of sink.spans) {
    const user = /user-\d+/.exec(attributes['a2ascope.request.body'] ?? '')?.[0];
    if (user) users.set(traceId, (users.get(traceId) ?? new Set()).add(user));
  }
  return [...users.values()].map((names) => [...names]);
}

const USERS = Array.from({ length: 12 }, (_, n) => `user-${n}`);

test('users who share kept-alive sockets get a trace each', async () => {
  const sink = await startSink();
  const [front, back] = await Promise.all([
    ownAgent('plain.mjs', { endpoint: sink.url }),
    ownAgent('fastify.mjs', { endpoint: sink.url }),
  ]);
  for (const wave of [USERS.slice(0, 4), USERS.slice(4)]) {
    await Promise.all(wave.map(async (user) => (await send(front, `call ${back.url} say ${user}`)).text()));
  }
  await Promise.all([front.stop(), back.stop()]);
  expect(sink.spans).toHaveLength(USERS.length * 3);
  expect(usersByTrace(sink).sort()).toEqual(USERS.map((user) => [user]).sort());
});

test.each([
  ['official-1.mjs', '1.0'],
  ['official-0.3.mjs', '0.3'],
] as const)('executors of %s that queue behind a lock keep their own traces', async (file, dialect) => {
  const sink = await startSink();
  const [front, back] = await Promise.all([
    ownAgent(file, { endpoint: sink.url, env: { AGENT_LOCK: '1' } }),
    ownAgent(file, { endpoint: sink.url }),
  ]);
  const replies = USERS.map((user) => send(front, `wait go; call ${back.url} say ${user}`, { dialect }));
  await front.running.waitFor(new RegExp(`${USERS.length - 1} queued`));
  await front.release('go');
  await Promise.all(replies.map(async (reply) => (await reply).text()));
  await Promise.all([front.stop(), back.stop()]);

  expect(usersByTrace(sink).sort()).toEqual(USERS.map((user) => [user]).sort());
  for (const call of sink.select({ name: 'SendMessage', side: 'client' })) {
    expect(sink.select({ role: 'execution', spanId: call.parentSpanId, traceId: call.traceId })).toHaveLength(1);
  }
});

test("a timer that the first request started does not put later users' calls in its trace", async () => {
  const sink = await startSink();
  const peer = await startEcho();
  await runScript(
    `import { createServer } from 'node:http';
    const jobs = [];
    let timer;
    const server = createServer((request, response) => {
      jobs.push(async () => response.end(await (await post('${peer.url}', request.url)).text()));
      timer ??= setInterval(() => jobs.shift()?.(), 5);
    }).listen(0, '127.0.0.1', async () => {
      for (const n of [0, 1, 2]) await (await fetch('http://127.0.0.1:' + server.address().port + '/user-' + n)).text();
      process.exit(0);
    });`,
    { endpoint: sink.url },
  );
  expect(usersByTrace(sink)).toEqual([['user-0'], ['user-1'], ['user-2']]);
  expect(sink.select({ role: 'call' }).filter((call) => call.attributes['a2ascope.entry'])).toEqual([]);
});

test('withConversation reaches the root around it, and work left behind stays with its root', async () => {
  const sink = await startSink();
  const peer = await startEcho();
  await runScript(
    `import { createServer } from 'node:http';
    import { withConversation } from 'a2ascope';
    const server = createServer((request, response) => {
      response.on('close', () => withConversation('chat-1', async () => {
        await (await post('${peer.url}', 'later')).text();
        process.exit(0);
      })).writeHead(202).end();
    }).listen(0, '127.0.0.1', () => fetch('http://127.0.0.1:' + server.address().port + '/jobs'));`,
    { endpoint: sink.url },
  );
  const root = await sink.one({ role: 'root' });
  expect(root.attributes).toMatchObject({ 'session.id': 'chat-1', 'http.response.status_code': 202 });
  expect(await sink.one({ role: 'call' })).toMatchObject({
    parentSpanId: root.spanId,
    attributes: { 'session.id': 'chat-1' },
  });
});

const HOST = ['--require', agentPath('host-telemetry.cjs')];

describe.each([
  ['before', [...HOST, ...PRELOAD]],
  ['after', ['--require', 'a2ascope/register', ...HOST]],
])("with a host's NodeSDK loaded %s it", (_, nodeArgs) => {
  test('one turn is one trace, and neither traces the exports of the other', async () => {
    const [sink, vendor, peer] = await Promise.all([startSink(), startSink(), startEcho()]);
    const options = { endpoint: sink.url, nodeArgs, env: { HOST_OTLP_ENDPOINT: vendor.url } };
    const [front, middle] = await Promise.all([ownAgent('official-0.3.mjs', options), ownAgent('plain.mjs', options)]);
    const reply = send(front, `get ${peer.url}/tool; wait go; call ${middle.url} call ${peer.url} confidential`);
    // The host exports while the execution is open, from a timer that was set in its context.
    await expect.poll(() => vendor.spans).not.toEqual([]);
    await front.release('go');
    await (await reply).text();

    await expect.poll(() => sink.select({ name: 'SendMessage' })).toHaveLength(4);
    const execution = await sink.one({ role: 'execution' });
    const { traceId } = execution;
    expect(new Set(sink.spans.map((span) => span.traceId))).toEqual(new Set([traceId]));
    await expect.poll(() => vendor.select({ traceId, side: 'server' })).toHaveLength(3);
    expect((await sink.one({ spanId: execution.parentSpanId })).attributes['a2ascope.entry']).toBe(true);

    const client = await sink.one({ name: 'SendMessage', side: 'client', agent: 'Official' });
    expect(client.attributes['a2ascope.execution.span_id']).toBe(execution.spanId);
    await sink.one({ name: 'SendMessage', side: 'server', parentSpanId: client.spanId });
    const last = await sink.one({ name: 'SendMessage', side: 'client', agent: 'Plain' });
    expect(peer.received.map(({ headers }) => headers.traceparent)).toEqual([
      [expect.stringMatching(`^00-${traceId}-\\w+-01$`)],
      [`00-${traceId}-${last.spanId}-01`],
    ]);
    const server = await sink.one({ name: 'SendMessage', side: 'server', agent: 'Plain' });
    expect(JSON.parse(server.attributes['a2ascope.request.headers']).traceparent).toBe(
      `00-${traceId}-${client.spanId}-01`,
    );

    expect(sink.select({ role: 'work' }).map((span) => span.name)).toEqual([`GET ${new URL(peer.url).host}`]);
    expect(vendor.spans.map((span) => span.attributes['server.port'])).not.toContain(Number(new URL(sink.url).port));
    expect(vendor.everything()).not.toMatch(/confidential|a2ascope\./);
  });
});

test("the host's OTEL_* settings neither redirect nor thin it, and its sampling decision is passed on", async () => {
  const [sink, vendor, peer] = await Promise.all([startSink(), startSink(), startEcho()]);
  const env = {
    HOST_OTLP_ENDPOINT: vendor.url,
    OTEL_EXPORTER_OTLP_ENDPOINT: vendor.url,
    OTEL_EXPORTER_OTLP_HEADERS: 'x-vendor-key=hush',
    OTEL_TRACES_SAMPLER: 'always_off',
    OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT: '5',
    OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT: '2',
    OTEL_SERVICE_NAME: 'billing',
    OTEL_RESOURCE_ATTRIBUTES: 'deployment.environment.name=north%20east',
  };
  await runScript(
    `import { trace } from '@opentelemetry/api';
    await trace.getTracer('app').startActiveSpan('turn', async (span) => {
      await (await post('${peer.url}', 'the whole message')).text();
    });`,
    { endpoint: sink.url, env, nodeArgs: [...HOST, ...PRELOAD] },
  );
  const call = await sink.one({ role: 'call' });
  expect(call).toMatchObject({ agent: 'billing', resource: { 'deployment.environment.name': 'north east' } });
  expect(call.attributes['a2ascope.request.body']).toContain('the whole message');
  expect(peer.received[0]?.headers.traceparent).toEqual([`00-${call.traceId}-${call.spanId}-00`]);
  expect(JSON.stringify(sink.requests.map(({ headers }) => headers))).not.toContain('hush');
  expect(vendor.requests).toEqual([]);
});
