import { expect, test } from 'vitest';
import { heartbeatExport } from '../support/otlp-json.js';
import { type CallSpec, call, EPOCH_MS, execution, message, task } from '../support/telemetry.js';
import { openPipeline } from './pipeline.js';

const [user, planner, maps] = [{ name: 'user' }, { name: 'planner' }, { name: 'maps', card: 'maps' }];
const time = (offsetMs: number) => new Date(EPOCH_MS + offsetMs).toISOString();

test("an agent's errors are grouped by cause, with the latest as an example", async () => {
  const pipeline = openPipeline();
  const fails = (at: number, why: string, more: Partial<CallSpec> = {}) =>
    call({
      from: user,
      to: maps,
      at,
      taskId: `t${at}`,
      state: 'failed',
      reply: task(`t${at}`, 'failed', { says: message(`a${at}`, why) }),
      ...more,
    });
  const [latest, thrown] = [fails(3000, 'No tile 7c-11 after 30 s', { from: planner }), fails(2000, 'Internal error')];
  await pipeline.send(
    ...[
      fails(0, 'No tile 9f-2 after 5 s').spans,
      latest.spans,
      thrown.spans,
      execution(thrown.server, [], { thrown: 'x is undefined' }),
    ],
    ...[fails(10, 'Not ours', { to: planner }).spans, call({ from: user, to: maps, at: 20 }).spans],
  );
  const errors = await pipeline.query('getAgentErrors', 'maps', {});
  const { id, calls } = await pipeline.query('getConversation', latest.client.traceId);
  expect(errors).toMatchObject({ total: 3, cutShort: false });
  expect(errors.items).toMatchObject([
    {
      type: 'TASK_FAILED',
      message: 'No tile 7c-11 after 30 s',
      count: 2,
      callers: ['planner', 'user'],
      firstAt: time(0),
      lastAt: time(3000),
      example: { conversationId: id, callId: calls[0].id },
    },
    { type: 'TASK_FAILED', message: 'x is undefined', count: 1 },
  ]);
  expect((await pipeline.query('getAgentErrors', 'maps', { from: time(1), to: time(2000) })).total).toBe(1);
});

test("an agent's history marks restarts, crashes and card changes, and lists its releases", async () => {
  const pipeline = openPipeline();
  const beat = (instance: string, version: string, startMs: number, atMs: number, more = {}) => {
    const attributes = { 'a2ascope.started_at': EPOCH_MS + startMs, ...more };
    return pipeline.ingest(
      heartbeatExport({ ...maps, instance, version }, 0, attributes, EPOCH_MS + atMs),
      EPOCH_MS + atMs,
    );
  };
  await beat('first', '1.0', 0, 1000, { 'a2ascope.exit': 'crash', 'a2ascope.exit.detail': 'SIGKILL' });
  await beat('second', '1.1', 2000, 5000);
  await beat('replica', '1.1', 4000, 5000);
  for (const [at, version] of [
    [500, '1.0'],
    [3000, '1.1'],
  ] as const) {
    const reply = {
      name: 'maps',
      version,
      supportedInterfaces: [{ url: 'http://127.0.0.1:9/', protocolBinding: 'JSONRPC', protocolVersion: '1.0' }],
    };
    const attributes = {
      'url.full': 'http://127.0.0.1:9/.well-known/agent-card.json',
      'http.response.status_code': 200,
    };
    await pipeline.send(call({ from: user, to: maps, at, method: 'GetAgentCard', reply, attributes }).spans);
  }
  await pipeline.tick(EPOCH_MS + 5000);

  const { marks, versions } = await pipeline.query('getAgentHistory', 'maps', {});
  expect(marks).toEqual([
    { kind: 'start', at: time(0), summary: 'Started as version 1.0' },
    { kind: 'crash', at: time(1000), summary: 'Crashed (SIGKILL)' },
    { kind: 'restart', at: time(2000), summary: 'Restarted as version 1.1' },
    { kind: 'card', at: time(3000), summary: 'Its card changed: version' },
    { kind: 'start', at: time(4000), summary: 'Started as version 1.1' },
  ]);
  expect(versions.map(({ source, version, current }) => [source, version, current])).toEqual([
    ['card', '1.1', true],
    ['resource', '1.1', true],
    ['card', '1.0', false],
    ['resource', '1.0', false],
  ]);
  expect((await pipeline.query('getAgentHistory', 'maps', { from: time(1500), to: time(3000) })).marks).toEqual(
    marks.slice(2, 4),
  );
});
