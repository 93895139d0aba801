import { writeFileSync } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { send } from '../agents/index.js';
import { listen, ownAgent, ownTempDir, runScript } from './harness.js';
import { type Sink, startSink } from './sink.js';

const reportedUntil = (sink: Sink): number => sink.heartbeats().at(-1)?.['a2ascope.reported_until'] ?? 0;

test('open calls, executions and work are reported, with each chunk once', async () => {
  const sink = await startSink();
  const held: ServerResponse[] = [];
  const model = await listen((_, response) => {
    response.write('thinking');
    held.push(response);
  });
  const agent = await ownAgent('official-1.mjs', { endpoint: sink.url, name: 'Thinker' });
  const reply = send(agent, `chunks 2; get ${model}/v1/chat; chunks 1`, { dialect: '1.0', stream: true });

  const first = (role: string) => sink.progress().find((record) => record.attributes['a2ascope.kind'] === role);
  await expect.poll(() => first('work')).toBeDefined();
  expect(sink.spans).toEqual([]);
  // Were it killed now, it would be down.
  expect(sink.heartbeats().at(-1)).toMatchObject({ 'a2ascope.served': ['Thinker'] });
  expect(first('call')?.attributes).toMatchObject({
    'a2ascope.sequence': 0,
    'a2ascope.span.name': 'SendStreamingMessage',
    'a2ascope.span.kind': 'server',
    'a2ascope.span.start_time': expect.any(Number),
    'a2ascope.agent.name': 'Thinker',
    'a2ascope.request.body': expect.stringContaining('chunks 2'),
  });
  expect(first('execution')?.attributes['a2ascope.span.parent_id']).toBe(first('call')?.spanId);
  expect(first('work')?.attributes).toMatchObject({
    'a2ascope.span.name': `GET ${new URL(model).host}`,
    'a2ascope.execution.span_id': first('execution')?.spanId,
  });
  const open = ['call', 'execution', 'work'].map((role) => first(role)?.spanId);
  await expect
    .poll(() => sink.heartbeats().at(-1))
    .toMatchObject({ 'a2ascope.open': open, 'a2ascope.served': ['Thinker'] });

  held[0]?.end();
  await (await reply).text();
  await agent.stop();
  for (const role of ['call', 'execution']) expect(sink.chunks(await sink.one({ role }))).toHaveLength(6);
  expect((await sink.one({ role: 'work' })).attributes['http.response.status_code']).toBe(200);
  expect(sink.heartbeats().at(-1)).toMatchObject({ 'a2ascope.open': [], 'a2ascope.exit.detail': 'SIGTERM' });
});

test("a stream's client span says for how long its caller's event loop was blocked", async () => {
  const sink = await startSink();
  const agent = await ownAgent('official-0.3.mjs', { endpoint: sink.url });
  const script = `
    const response = await post('${agent.url}', 'chunks 2', { method: 'message/stream' });
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1500);
    await response.text();`;
  await runScript(script, { endpoint: sink.url });
  const read = sink.spans.find(({ attributes }) => attributes['a2ascope.entry'] === true);
  expect(read?.attributes['a2ascope.blocked_ms']).toBeGreaterThanOrEqual(1000);
});

test('heartbeats go on while the event loop is blocked, but vouch for no later time', async () => {
  const sink = await startSink();
  const flag = join(ownTempDir(), 'go');
  const agent = await ownAgent('plain.mjs', { endpoint: sink.url });
  const reply = send(agent, `block ${flag}`);
  await agent.running.waitFor(/blocking/);
  const blockedAt = Date.now();
  const before = sink.heartbeats().length;
  await expect.poll(() => sink.heartbeats().length).toBeGreaterThanOrEqual(before + 2);
  expect(reportedUntil(sink)).toBeLessThanOrEqual(blockedAt);
  writeFileSync(flag, '');
  expect((await reply).status).toBe(200);

  await sink.one({ role: 'call' });
  const idleAt = Date.now();
  await expect.poll(() => reportedUntil(sink)).toBeGreaterThan(idleAt);
  expect(sink.heartbeats().at(-1)).not.toHaveProperty(['a2ascope.abortable']);
});

test('no heartbeat omits a span that the collector holds open, or vouches for one that it lacks, even after an outage', async () => {
  const sink = await startSink();
  const agent = await ownAgent('plain.mjs', { endpoint: sink.url });
  const reply = send(agent, 'wait go');
  // Totals are the last of a beat's requests, so nothing stands before the span's end.
  await expect.poll(() => sink.metrics.size).toBeGreaterThan(0);
  expect(sink.progress()).not.toEqual([]);

  sink.control.status = 503;
  await agent.release('go');
  await (await reply).text();
  await expect.poll(() => sink.requests.map(({ path }) => path)).toContain('/v1/traces');
  sink.control.status = 200;
  await sink.one({ role: 'call' });
  await agent.stop();

  const call = await sink.one({ role: 'call' });
  const vouched = sink.accepted
    .slice(0, sink.accepted.indexOf(call))
    .map(({ attributes }) => attributes['a2ascope.reported_until'] ?? 0);
  expect(Math.max(...vouched)).toBeLessThanOrEqual(Number(call.endTimeUnixNano) / 1e6);

  const open = new Set<string | undefined>();
  for (const record of sink.accepted) {
    if (!('eventName' in record)) open.delete(record.spanId);
    else if (record.eventName === 'a2ascope.progress') open.add(record.spanId);
    else expect(record.attributes['a2ascope.open']).toEqual(expect.arrayContaining([...open]));
  }
});
