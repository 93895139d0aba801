// Spans leave through OpenTelemetry's exporter, from the delivery thread.
import { expect, test } from 'vitest';
import { send } from '../agents/index.js';
import { ownAgent, startEcho, startScript } from './harness.js';
import { type Sink, startSink } from './sink.js';

const traceRequests = (sink: Sink) => sink.requests.filter(({ path }) => path === '/v1/traces');

/** Makes calls until one has left through the exporter, which is loaded a while after the first. */
async function warmUp(sink: Sink, call: () => unknown): Promise<void> {
  const lastSender = async () => {
    await call();
    return traceRequests(sink).at(-1)?.headers['user-agent'] ?? '';
  };
  await expect.poll(lastSender, { interval: 500 }).toMatch(/^OTel-OTLP-Exporter/);
}

test("the exporter ignores the host's OTEL_* settings, and the event loop loads none of OpenTelemetry", async () => {
  const [sink, vendor, peer] = await Promise.all([startSink(), startSink(), startEcho()]);
  const env = {
    A2ASCOPE_TOKEN: 'open-sesame',
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: vendor.url,
    OTEL_EXPORTER_OTLP_HEADERS: 'x-vendor-key=hush',
    OTEL_EXPORTER_OTLP_COMPRESSION: 'gzip',
    OTEL_TRACES_SAMPLER: 'always_off',
    OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT: '5',
  };
  const script = startScript(
    `import { createRequire } from 'node:module';
    for await (const _ of process.stdin) await (await post('${peer.url}', 'hello')).text();
    console.log(Object.keys(createRequire(process.cwd() + '/').cache).filter((file) => file.includes('@opentelemetry')));
    await (await post('${peer.url}', 'last words')).text();
    process.exit(0);`,
    { endpoint: sink.url, env },
  );
  await warmUp(sink, () => script.child.stdin?.write('.'));
  script.child.stdin?.end();
  await script.exited;
  expect(script.output()).toBe('[]\n');
  expect(sink.spans.at(-1)?.attributes['a2ascope.request.body']).toContain('last words');
  expect(traceRequests(sink).at(-1)?.headers.authorization).toBe('Bearer open-sesame');
  expect(JSON.stringify(sink.requests.map(({ headers }) => headers))).not.toContain('hush');
  expect(vendor.requests).toEqual([]);
});

test('a span that met an outage arrives once, and those that the collector rejects count as dropped', async () => {
  const sink = await startSink();
  const agent = await ownAgent('plain.mjs', { endpoint: sink.url });
  let calls = 0;
  await warmUp(sink, async () => {
    calls++;
    await (await send(agent, 'reply early')).text();
  });
  await expect.poll(() => sink.spans.length).toBe(calls);

  sink.control.traces = { status: 503, reply: {} };
  await (await send(agent, 'reply again')).text();
  await agent.running.waitFor(/HTTP 503/);

  sink.control.traces = { status: 200, reply: { partialSuccess: { rejectedSpans: 1 } } };
  await expect.poll(() => sink.heartbeats().at(-1)?.['a2ascope.dropped']).toBe(1);
  const before = sink.heartbeats().length;
  await expect.poll(() => sink.heartbeats().length).toBeGreaterThan(before);
  expect(sink.spans).toHaveLength(calls + 1);
});
