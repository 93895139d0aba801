import { expect, test } from 'vitest';
import { openPipeline } from '../collector/pipeline.js';
import { spansExport } from '../support/otlp-json.js';
import { call, execution, newTraceId, root, statusUpdate } from '../support/telemetry.js';
import {
  containing,
  findingsOf,
  headers,
  planner,
  type TurnSpec,
  turn,
  user,
  verdictsOf,
  weather,
} from './exchanges.js';

const kind = 'trace-broken';

/** A send whose server starts a new trace. Each side's header is the client's, absent, or another trace's. */
function broken(sent: 'own' | 'none', received: 'own' | 'none' | 'other', flags = '01', spec: Partial<TurnSpec> = {}) {
  const route = root(planner, 0, 500);
  const send = turn(planner, weather, { at: 100, under: route, contextLost: true, ...spec });
  const header = (which: string) =>
    headers(
      which === 'none'
        ? {}
        : { traceparent: `00-${which === 'own' ? route.traceId : newTraceId()}-${send.client.spanId}-${flags}` },
    );
  Object.assign(send.client.attributes, header(sent));
  Object.assign(send.server.attributes, header(received));
  return { ...send, spans: [route, ...send.spans] };
}

test.each([
  ['own', 'none', 'weather', 'it did not arrive'],
  ['own', 'own', 'weather', 'but started a new trace'],
  ['none', 'none', 'planner', 'no traceparent header'],
] as const)('with the header sent as %s and received as %s, %s is named', async (sent, received, agent, summary) => {
  expect(await findingsOf(broken(sent, received))).toMatchObject([
    { kind, agent, confidence: 'confirmed', summary: containing(summary) },
  ]);
});

test('without recorded headers, the side is said to be unknown', async () => {
  expect(await findingsOf(turn(user, weather, { at: 0, contextLost: true }))).toMatchObject([
    { kind, confidence: 'suspected', summary: containing('unknown') },
  ]);
});

test('it does not hide the failure of its call', async () => {
  const findings = await findingsOf(broken('own', 'none', '01', { state: 'failed' }));
  expect(findings.map((finding) => finding.kind).sort()).toEqual(['task-failed', kind]);
});

test.each([
  ['its message id', { messageId: 'm' }, 'confirmed'],
  ['a reference to its task', { attributes: { 'a2a.message.reference_task_ids': ['t1'] } }, 'confirmed'],
  ['its text', { text: 'Plan a trip' }, 'suspected'],
])('a call in a new trace is tied to the one being served by %s', async (_, spec, confidence) => {
  const served = turn(user, planner, { at: 0, tookMs: 500, text: 'Plan a trip', messageId: 'm', taskId: 't1' });
  expect(await findingsOf(served, turn(planner, weather, { at: 100, ...spec }))).toMatchObject([
    { kind, agent: 'planner', confidence },
  ]);
});

test('timing alone gives a note, and a later call nothing', async () => {
  const served = turn(user, planner, { at: 0, tookMs: 500, text: 'Plan a trip' });
  const [during, after] = [
    turn(planner, weather, { at: 100 }),
    turn(planner, weather, { at: 900, text: 'Plan a trip' }),
  ];
  expect(await verdictsOf(served, during, after)).toMatchObject({
    findings: [],
    notes: [{ kind, summary: containing('timing alone') }],
  });
});

test('a call among several that are being served is not tied by its text', async () => {
  const served = [0, 10].map((at) => turn(user, planner, { at, tookMs: 500 }));
  expect(await verdictsOf(...served, turn(planner, weather, { at: 100 }))).toEqual({ findings: [], notes: [] });
});

test('an executor that starts its own trace is found', async () => {
  const send = turn(user, weather, { at: 0, taskId: 't1' });
  const place = { traceId: newTraceId(), parentSpanId: undefined, attributes: { 'a2a.task.id': 't1' } };
  expect(await findingsOf(send, execution(send.server, [statusUpdate('t1', 'completed')], place))).toMatchObject([
    { kind, agent: 'weather', summary: containing('its executor ran task t1 in a new one') },
  ]);
});

test('a gateway that restarts the trace gets a note', async () => {
  expect(await verdictsOf(broken('own', 'other'))).toMatchObject({
    findings: [],
    notes: [{ kind, summary: containing('trust boundary') }],
  });
});

test('an unsampled trace, an entry call, a poll and a parent that has not arrived are whole', async () => {
  const late = turn(user, weather, { at: 3000 });
  expect(
    await verdictsOf(
      broken('own', 'own', '00'),
      turn(user, weather, { at: 1000, seenBy: 'server', taskId: 't1' }),
      call({
        from: user,
        to: weather,
        at: 2000,
        method: 'GetTask',
        taskId: 't1',
        state: 'completed',
        contextLost: true,
      }),
      late.server,
    ),
  ).toEqual({ findings: [], notes: [] });
});

test('a new root with a span link is deliberate', async () => {
  const { spans, client } = broken('own', 'own');
  const request = spansExport(spans);
  const { resourceSpans } = request.body as { resourceSpans: { scopeSpans: { spans: object[] }[] }[] };
  Object.assign(resourceSpans[2].scopeSpans[0].spans[0], {
    links: [{ traceId: client.traceId, spanId: client.spanId }],
  });
  const pipeline = openPipeline();
  await pipeline.ingest(request);
  await pipeline.catchUp();
  expect(await pipeline.verdicts()).toEqual({ findings: [], notes: [] });
});
