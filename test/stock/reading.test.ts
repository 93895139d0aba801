// Spans that the SDK did not make: the A2A conventions, agentgateway's, and a2a-sdk's own as they were recorded.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hostOf, hostServer, inside } from '../collector/host-spans.js';
import { openPipeline } from '../collector/pipeline.js';
import { repoRoot } from '../support/processes.js';
import { type Attributes, call, EPOCH_MS, span, type TestSpan } from '../support/telemetry.js';

async function read(...spans: (TestSpan | TestSpan[])[]) {
  const pipeline = openPipeline();
  // One at a time, and effects before their causes.
  for (const one of spans.flat().reverse()) await pipeline.send(one);
  const { findings } = await pipeline.verdicts();
  const agents = (await pipeline.query('findAgents', {})).items.map(({ name }) => name);
  return { conversations: await pipeline.conversations(), findings, agents };
}

function conventional(from: string, to: string, at: number, attributes: Attributes, under?: TestSpan): TestSpan[] {
  const shared = { 'a2a.method.name': 'SendMessage', 'server.address': to, 'server.port': 80, ...attributes };
  const place = under && { traceId: under.traceId, parentSpanId: under.spanId };
  const client = span(
    { name: from },
    { kind: 'client', startMs: EPOCH_MS + at, endMs: EPOCH_MS + at + 100, attributes: shared, ...place },
  );
  return [client, inside(client, shared, undefined, { emitter: { name: to }, kind: 'server' })];
}

const task = (id: string, state: string) => ({
  'a2a.task.id': id,
  'a2a.task.state': `TASK_STATE_${state}`,
  'gen_ai.conversation.id': 'c',
});

test('the conventions give turns, tasks and a note, and an answered question is no lost context', async () => {
  const { conversations, findings } = await read(
    conventional('app', 'desk', 0, task('t', 'INPUT_REQUIRED')),
    conventional('app', 'desk', 1000, { ...task('t', 'COMPLETED'), 'a2a.method.name': 'message/send' }),
    conventional('app', 'desk', 2000, { 'a2a.method.name': 'SendStreamingMessage', 'gen_ai.conversation.id': 'c' }),
  );
  expect(findings).toEqual([]);
  expect(conversations).toMatchObject([
    {
      status: 'completed',
      calls: [{ notes: [] }, { method: 'SendMessage', notes: [] }, { notes: [] }],
      tasks: [{ id: 't', state: 'completed' }],
      coverage: [{ agent: 'app' }, { agent: 'desk', source: 'opentelemetry' }],
    },
  ]);
});

test('a failed task is found, but not called hidden by a caller whose answer is unknown', async () => {
  const outer = conventional('app', 'desk', 0, task('t', 'COMPLETED'));
  const inner = conventional('desk', 'bank', -50, { ...task('u', 'FAILED') }, outer[1]);
  expect((await read(outer, inner)).findings).toMatchObject([{ kind: 'task-failed', agent: 'bank' }]);
});

const GATEWAY = {
  ...{ protocol: 'a2a', endpoint: 'weather:9999', 'a2a.method': 'message/send' },
  ...{ 'http.method': 'POST', 'http.host': 'gateway', 'http.path': '/', 'http.status': 200 },
};
const gateway = (attributes: Attributes, fields: Partial<TestSpan> = {}) =>
  span({ name: 'agentgateway' }, { kind: 'server', attributes: { ...GATEWAY, ...attributes }, ...fields });

test.each([
  [
    { 'a2a.task.state': 'input-required' },
    { status: 'waiting', calls: [{ method: 'SendMessage', seenBy: ['proxy'] }] },
    [],
  ],
  [{ 'a2a.method': 'unknown', 'http.path': '/v1/message:stream' }, { calls: [{ method: 'SendStreamingMessage' }] }, []],
  [
    { 'a2a.method': 'GetTask', 'a2a.response.error_code': -32001 },
    { calls: [{ error: { layer: 'rpc', type: 'TASK_NOT_FOUND' } }] },
    [],
  ],
  [{ 'a2a.task.state': 'TASK_STATE_FAILED' }, { status: 'failed' }, ['task-failed']],
  [{ 'http.status': 503, 'error.type': 'upstream' }, { status: 'failed' }, ['agent-unreachable']],
])("agentgateway's span with %j is a call to its backend", async (attributes, expected, kinds) => {
  const { conversations, findings, agents } = await read(gateway(attributes));
  expect(conversations).toMatchObject([expected]);
  expect(findings).toMatchObject(kinds.map((kind) => ({ kind, agent: 'weather:9999' })));
  expect(agents).toEqual(['weather:9999']);
});

test('a gateway between two SDKs adds no call, and learns the name of each backend', async () => {
  const sent = call({ from: { name: 'app' }, to: { name: 'weather' }, at: 0 });
  const { traceId, spanId, startMs, endMs } = sent.client;
  const between = gateway({}, { traceId, parentSpanId: spanId, startMs, endMs });
  sent.server.parentSpanId = between.spanId;
  const later = { startMs: EPOCH_MS + 1000 };
  const { conversations, agents } = await read(
    sent.spans,
    between,
    gateway({}, later),
    gateway({ endpoint: 'news:1' }, later),
  );
  expect(conversations[0].calls).toMatchObject([
    { caller: 'app', callee: 'weather', seenBy: ['client', 'proxy', 'server'] },
  ]);
  expect(agents).toEqual(['app', 'news:1', 'weather']);
});

test("a process that exports a2a-sdk's spans beside the SDK's has each call once", async () => {
  const sent = call({
    from: { name: 'app' },
    to: { name: 'desk', port: 80 },
    at: 0,
    attributes: { 'url.full': 'http://desk/' },
  });
  const python = (parent: TestSpan, name: string, kind: TestSpan['kind']) =>
    inside(parent, {}, undefined, { name, kind, scope: 'a2a-python-sdk' });
  const transport = {
    ...python(sent.client, 'JsonRpcTransport.send_message', 'client'),
    parentSpanId: undefined,
    emitter: hostOf({ name: 'app' }),
  };
  const request = inside(transport, { 'http.method': 'POST', 'http.url': 'http://desk/' }, undefined, {
    kind: 'client',
  });
  const served = hostServer(sent.server);
  const { conversations, agents } = await read(
    transport,
    request,
    served,
    python(served, 'Handler.on_message_send', 'server'),
    sent.spans,
  );
  expect(conversations).toMatchObject([{ calls: [{ seenBy: ['client', 'server'] }], roots: [], coverage: [] }]);
  expect(agents).toEqual(['app', 'desk']);
});

test("a scanner's probe for a card makes no agent of a web server", async () => {
  const attributes = {
    'http.method': 'GET',
    'http.url': 'http://shop/.well-known/agent.json',
    'http.status_code': 404,
  };
  expect(await read(span({ name: 'shop' }, { kind: 'server', attributes }))).toEqual({
    conversations: [],
    findings: [],
    agents: [],
  });
});

test.each(['py0.3.26-stream-server', 'py1.1.0-send-task-server'])(
  "a2a-sdk's spans in %s are no calls or errors and are not listed, but each can be read",
  async (name) => {
    const body = JSON.parse(readFileSync(join(repoRoot, `test/fixtures/otlp/${name}.json`), 'utf8'));
    const spans: TestSpan[] = body.resourceSpans[0].scopeSpans.flatMap((scope: { spans: TestSpan[] }) => scope.spans);
    const pipeline = openPipeline();
    // Some come alone first, and then all of them twice.
    const [resource] = body.resourceSpans;
    const few = { ...resource, scopeSpans: [{ ...resource.scopeSpans[0], spans: spans.slice(0, 3) }] };
    for (const sent of [{ resourceSpans: [few] }, body, body]) await pipeline.ingest({ signal: 'traces', body: sent });
    expect(await pipeline.query('getStatus')).toMatchObject({ spans: spans.length });
    await pipeline.catchUp();
    const operations = new Set(
      spans.filter((one) => one.name.includes('.on_message_send')).map(({ traceId }) => traceId),
    );
    const { items } = await pipeline.query('findTraces', {});
    expect(items.map(({ id, errorCount }) => [id, errorCount]).sort()).toEqual(
      [...operations].sort().map((id) => [id, 0]),
    );
    expect((await pipeline.query('findAgents', {})).items).toEqual([]);
    for (const { traceId, spanId, name: spanName } of spans)
      expect((await pipeline.query('getTrace', traceId))?.spans).toContainEqual(
        expect.objectContaining({ spanId, name: spanName }),
      );
  },
);
