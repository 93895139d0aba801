import { describe, expect, test } from 'vitest';
import { openPipeline, type Pipeline } from '../collector/pipeline.js';
import { heartbeatExport, progressExport, spansExport } from '../support/otlp-json.js';
import { call, EPOCH_MS, span } from '../support/telemetry.js';

import { asked, importInto, lines, otlp, spans, user, weather } from './importing.js';

describe('imported telemetry', () => {
  test('gives the conversation and findings that it gives live, and the same again when imported twice', async () => {
    const [live, history] = [openPipeline(), openPipeline()];
    await live.send(spans);
    await live.verdicts();
    const undated = (list) =>
      JSON.parse(JSON.stringify(list), (key, value) => (key === 'raisedAt' ? undefined : value));

    const startMs = Date.now();
    expect(await importInto(history, lines.join('\n'))).toMatchObject({
      newSpans: 3,
      conversationIds: [asked.client.traceId],
    });
    const once = await history.conversations();
    expect(once).toMatchObject([
      { findings: [{ kind: 'task-failed', raisedAt: expect.stringMatching(/^2026-01-01T/) }] },
    ]);
    expect(undated(once)).toEqual(undated(await live.conversations()));
    expect(await history.search('京都')).toEqual(['Kyōto?']);
    const [{ spans: stored }] = await history.store.getTraces([asked.client.traceId]);
    const { imported } = await history.query('getProvenance', asked.client.traceId);
    expect(Math.min(Date.parse(imported.at), ...stored.map(({ arrivedMs }) => arrivedMs))).toBeGreaterThanOrEqual(
      startMs,
    );

    const before = [await history.query('getStatus'), await history.query('findAgents', {}), imported, once];
    expect(await importInto(history, otlp)).toMatchObject({ newSpans: 0, changed: false });
    expect([
      await history.query('getStatus'),
      await history.query('findAgents', {}),
      (await history.query('getProvenance', asked.client.traceId)).imported,
      await history.conversations(),
    ]).toEqual(before);
  });

  test("from a moment ago joins no live conversation, and changes no live agent's name, health or cards", async () => {
    const pipeline = openPipeline();
    const [at, port] = [Date.now() - EPOCH_MS - 5000, 8002];
    const shared = { at, taskId: 't', contextId: 'c', attributes: { 'session.id': 's' } };
    const fetchOf = (to, version: string) => {
      const attributes = { 'url.full': `http://127.0.0.1:${port}/.well-known/agent-card.json` };
      return call({
        from: user,
        to,
        at,
        method: 'GetAgentCard',
        reply: { name: to.name, version, skills: [] },
        attributes,
      }).spans;
    };
    const liveCall = call({ from: user, to: { ...weather, port }, ...shared, state: 'completed' });
    const unanswered = call({ from: user, to: { name: 'unseen', port: 8003 }, at, seenBy: 'client' });
    await pipeline.send(liveCall.spans, unanswered.spans, fetchOf({ ...weather, port }, '1'));
    await pipeline.ingest(heartbeatExport(weather, 1));
    await pipeline.verdicts();
    const liveState = async () => ({
      conversations: await Promise.all(
        [liveCall, unanswered].map(({ client }) => pipeline.query('getConversation', client.traceId)),
      ),
      health: (({ health, healthReason, instances, openFindings }) => [health, healthReason, instances, openFindings])(
        await pipeline.query('getAgent', 'weather', {}),
      ),
      cards: await pipeline.query('findCards', 'weather'),
      readings: { ...(await pipeline.query('getReadings')), status: null },
      findings: await pipeline.query('findFindings', { imported: false }),
    });
    const before = await liveState();

    const failing = call({ from: user, to: { ...weather, port }, ...shared, state: 'failed' });
    const cut = call({ from: user, to: { ...weather, port }, at });
    const usurper = call({ from: user, to: { name: 'usurper', port: 8003 }, at: at - 1 });
    const late = span(weather, { traceId: liveCall.client.traceId });
    const exports = [
      spansExport([...failing.spans, ...usurper.spans, ...fetchOf({ ...weather, port }, '2'), late]),
      progressExport(cut.server),
      heartbeatExport(weather, 2, { 'a2ascope.exit': 'crash' }),
    ];
    const report = await importInto(pipeline, exports.map(({ body }) => JSON.stringify(body)).join('\n'));
    expect(report).toMatchObject({ liveRecords: 1, problems: [] });
    await pipeline.verdicts();
    expect(await liveState()).toEqual(before);
    expect(before.cards.items).toHaveLength(1);
    expect(await pipeline.query('getConversation', failing.client.traceId)).toMatchObject({
      status: 'failed',
      callCount: 1,
    });
    expect((await pipeline.query('getConversation', cut.client.traceId)).calls).toMatchObject([
      { open: false, lost: true },
    ]);
  });
});

test('an export without content keeps the calls that were read from ordinary OpenTelemetry', async () => {
  const http = {
    'http.method': 'POST',
    'http.host': 'desk:80',
    'http.target': '/rpc?q=secret',
    'http.status_code': 200,
  };
  const gateway = span(
    { name: 'gateway' },
    { kind: 'server', attributes: { ...http, endpoint: 'desk:80', 'a2a.method': 'message/send' } },
  );
  const request = span({ name: 'desk' }, { kind: 'server', name: 'POST /rpc', attributes: http });
  const handler = span(
    { name: 'desk' },
    {
      ...{ kind: 'server', scope: 'a2a-python-sdk', traceId: request.traceId, parentSpanId: request.spanId },
      name: 'a2a.server.request_handlers.default_request_handler_v2.DefaultRequestHandlerV2.on_message_send_stream',
    },
  );
  const [first, second] = [openPipeline(), openPipeline()];
  for (const id of (await importInto(first, spansExport([gateway, request, handler]).body)).conversationIds) {
    const { text } = await first.query('exportConversation', id, { content: false });
    expect(text).not.toContain('secret');
    await importInto(second, text);
  }
  const callsIn = async (pipeline: Pipeline) =>
    (await pipeline.conversations()).flatMap(({ calls }) =>
      calls.map(({ id, callee, method }) => [id, callee, method]),
    );
  expect(await callsIn(first)).toHaveLength(2);
  expect(await callsIn(second)).toEqual(await callsIn(first));
});
