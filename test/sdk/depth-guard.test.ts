import { expect, test } from 'vitest';
import { agentPath, PRELOAD, send } from '../agents/index.js';
import { ownAgent, runScript, startEcho } from './harness.js';
import { startSink } from './sink.js';

test("depth passes through agents without the guard, beside other vendors' state, and ends a loop", async () => {
  const [sink, vendor, peer] = await Promise.all([startSink(), startSink(), startEcho()]);
  const [guarded, plain, hosted] = await Promise.all([
    ownAgent('official-0.3.mjs', { endpoint: sink.url, name: 'Guarded', env: { A2ASCOPE_MAX_DEPTH: '4' } }),
    ownAgent('plain.mjs', { endpoint: sink.url }),
    ownAgent('official-0.3.mjs', {
      endpoint: sink.url,
      env: { HOST_OTLP_ENDPOINT: vendor.url },
      nodeArgs: ['--require', agentPath('host-telemetry.cjs'), ...PRELOAD],
    }),
  ]);
  const headers = { traceparent: `00-${'ab'.repeat(16)}-${'cd'.repeat(8)}-01`, tracestate: 'rojo=1,congo=t6' };
  const round = `call ${hosted.url} call ${plain.url} call ${guarded.url}`;
  await (await send(guarded, `${round} get ${peer.url}/tool; ${round} say never`, { headers })).text();
  await Promise.all([guarded, plain, hosted].map((agent) => agent.stop()));

  const received = sink.select({ name: 'SendMessage', side: 'server' });
  expect(received.map((span) => JSON.parse(span.attributes['a2ascope.request.headers']).tracestate).sort()).toEqual([
    ...[2, 3, 4].map((depth) => `a2ascope=d:${depth},rojo=1,congo=t6`),
    'rojo=1,congo=t6',
  ]);
  expect(peer.received[0]?.headers.tracestate).toEqual(['a2ascope=d:4,rojo=1,congo=t6']);
  expect(sink.spans.filter((span) => span.attributes['error.type'] === 'DEPTH_LIMIT')).toMatchObject([
    {
      side: 'client',
      agent: 'Guarded',
      attributes: { 'a2ascope.error.message': expect.stringMatching(/depth 5.*A2ASCOPE_MAX_DEPTH is 4/) },
    },
  ]);
});

test('a send past the limit is refused however it is made, and nothing reaches its callee', async () => {
  const [sink, peer] = await Promise.all([startSink(), startEcho()]);
  const output = await runScript(
    `import { request } from 'node:http';
    import { ClientFactory } from 'a2a-sdk-0.3/client';
    import { start, traceCall, wrapClient } from 'a2ascope';
    start({ maxDepth: 1 });
    const client = wrapClient(await new ClientFactory().createFromAgentCard(v03.card('Peer', [['JSONRPC', '${peer.url}/rpc']])));
    const viaHttp = (write) => new Promise((resolve, reject) => write(request('${peer.url}/rpc', JSON_POST, resolve).on('error', reject)));
    const ways = [
      () => post('${peer.url}', 'deep'),
      () => viaHttp((outgoing) => outgoing.end(rpc('deep'))),
      () => viaHttp((outgoing) => { outgoing.write(rpc('deep')); setImmediate(() => outgoing.end()); }),
      () => client.sendMessage({ message: v03.message('user', 'deep') }),
      () => client.sendMessageStream({ message: v03.message('user', 'deep') }).next(),
      () => traceCall({ callee: 'inner' }, async () => console.log('ran')),
    ];
    await traceCall({ callee: 'outer' }, async () => {
      for (const way of ways) await way().catch((error) => console.log(error.code));
      await client.getTask({ id: 'polls-pass' });
    });
    await (await post('${peer.url}', 'shallow', { headers: { ...JSON_POST.headers, TraceState: 'own=1' } })).text();`,
    { endpoint: sink.url, nodeArgs: [] },
  );
  expect(output).toBe('DEPTH_LIMIT\n'.repeat(6));
  expect(sink.select({ failed: true }).map((span) => span.attributes['error.type'])).toEqual(
    Array(6).fill('DEPTH_LIMIT'),
  );
  expect(peer.received).toMatchObject([
    { body: expect.stringContaining('polls-pass') },
    { body: expect.stringContaining('shallow'), headers: { tracestate: ['a2ascope=d:1,own=1'] } },
  ]);
});
