// The host's model and tool spans, beside a real NodeSDK.
import type { ServerResponse } from 'node:http';
import { expect, test } from 'vitest';
import { agentPath, PRELOAD, send } from '../agents/index.js';
import { listen, ownAgent } from './harness.js';
import { startSink } from './sink.js';

const HOST = ['--require', agentPath('host-telemetry.cjs')];

/** Runs one turn, which stops in the model's span and then in the tools' until each has been reported as open. */
async function runTurn(nodeArgs: string[], env: Record<string, string> = {}) {
  const [sink, vendor, elsewhere] = await Promise.all([startSink(), startSink(), startSink()]);
  const held: ServerResponse[] = [];
  const model = await listen((_, response) => held.push(response));
  const [agent, peer] = await Promise.all([
    ownAgent('framework.mjs', { endpoint: sink.url, nodeArgs, env: { HOST_OTLP_ENDPOINT: vendor.url, ...env } }),
    ownAgent('plain.mjs', { endpoint: elsewhere.url }),
  ]);
  const reported = (name: string) =>
    sink.progress().find(({ attributes }) => attributes['a2ascope.span.name'] === name);
  const reply = send(agent, `${model} ${peer.url}`);
  await expect
    .poll(() => held.length > 0 && reported('chat small'))
    .toMatchObject({
      attributes: { 'a2ascope.kind': 'work', 'gen_ai.request.model': 'small' },
    });
  held[0]?.end();
  await expect.poll(() => reported('ask.tool')).toBeDefined();
  await expect
    .poll(() => sink.progress().map(({ attributes }) => attributes['a2ascope.within']))
    .toContainEqual([reported('execute_tool delegate')?.spanId, reported('ask.tool')?.spanId]);
  await peer.release('go');
  await (await reply).text();

  const execution = await sink.one({ role: 'execution' });
  const work = sink.select({ role: 'work' });
  const request = `GET ${new URL(model).host}`;
  expect(work.map(({ name }) => name).sort()).toEqual([
    request,
    'ask.tool',
    'chat small',
    'execute_tool delegate',
    'lookup',
  ]);
  for (const span of work) {
    expect(span).toMatchObject({
      traceId: execution.traceId,
      attributes: { 'a2ascope.execution.span_id': execution.spanId },
    });
  }
  const chat = await sink.one({ name: 'chat small' });
  expect(chat).toMatchObject({
    parentSpanId: execution.spanId,
    status: { code: 1 },
    attributes: { 'gen_ai.usage.input_tokens': 12 },
  });
  expect((await sink.one({ name: request })).attributes['a2ascope.within']).toEqual([chat.spanId]);
  expect(await sink.one({ name: 'lookup' })).toMatchObject({
    status: { code: 2, message: 'lookup failed' },
    events: [{ name: 'exception', attributes: { 'exception.type': 'RangeError', 'exception.message': 'no city' } }],
  });
  return { sink, vendor, chat };
}

test.each([
  ['before', [...HOST, ...PRELOAD]],
  ['after', ['--require', 'a2ascope/register', ...HOST]],
])("are copied as work with the host's SDK loaded %s, and its own export is unchanged", async (_, nodeArgs) => {
  const { vendor, chat } = await runTurn(nodeArgs);
  expect(chat.attributes).toMatchObject({
    'gen_ai.input.messages': 'a private prompt, with Bearer [redacted]',
    'a2ascope.omitted': 'cut',
  });
  expect(chat.attributes['gen_ai.output.messages'].length).toBeLessThanOrEqual(32_768);
  expect(chat.attributes).not.toHaveProperty(['session.id']);

  const original = await vendor.one({ name: 'chat small', spanId: chat.spanId });
  expect(original.attributes['gen_ai.output.messages']).toHaveLength(100_000);
  expect(vendor.everything()).not.toContain('a2ascope.');
});

test('are copied although the host samples none, and without content when that is off', async () => {
  const env = { OTEL_TRACES_SAMPLER: 'always_off', A2ASCOPE_CONTENT: 'off' };
  const { sink, vendor, chat } = await runTurn([...HOST, ...PRELOAD], env);
  expect(chat.attributes['a2ascope.omitted']).toBe('hidden');
  expect(sink.everything()).not.toMatch(/private prompt|xxxx/);
  expect(vendor.spans).toEqual([]);
});
