import { expect, test } from 'vitest';
import { heartbeatExport, progressExport } from '../support/otlp-json.js';
import { artifactUpdate, call, statusUpdate, task } from '../support/telemetry.js';
import { openPipeline } from './pipeline.js';

const [user, agent] = [{ name: 'user' }, { name: 'agent' }];
const chunks = [
  task('t', 'working'),
  artifactUpdate('t', 'So '),
  artifactUpdate('t', 'far', true),
  statusUpdate('t', 'completed'),
];

/** A stream that only its server has reported, two chunks in, with the collector's clock at 0. */
async function openStream() {
  const pipeline = openPipeline();
  const { server } = call({
    from: user,
    to: agent,
    at: 0,
    method: 'SendStreamingMessage',
    taskId: 't',
    state: 'completed',
    chunks,
    seenBy: 'server',
  });
  const beat = (atMs: number, more = {}) =>
    pipeline.ingest(heartbeatExport(agent, atMs, { 'a2ascope.open': [server.spanId], ...more }), atMs);
  await pipeline.ingest(progressExport(server, 0, [0, 2]), 0);
  await beat(0);
  await pipeline.tick(0);
  return {
    ...{ pipeline, server, beat },
    async pass(fromSecond: number, toSecond: number) {
      for (let second = fromSecond; second <= toSecond; second++) await pipeline.tick(second * 1000);
    },
    async seen() {
      const [{ status, calls, steps }] = await pipeline.conversations();
      const { health } = await pipeline.query('getAgent', 'agent', {});
      const text = steps.find((step) => step.kind === 'artifact').parts[0].text;
      return { status, open: calls[0].open, lost: calls[0].lost, text, health };
    },
  };
}

test("an open call is listed and searchable, its text grows, and its span keeps its records' chunks", async () => {
  const { pipeline, server, seen } = await openStream();
  expect(await seen()).toMatchObject({ status: 'active', open: true, text: 'So ' });
  expect(await pipeline.search('hello so')).toEqual(['hello']);
  await pipeline.ingest(progressExport(server, 1, [2, 4]));
  await pipeline.send({ ...server, chunks: [] });
  expect(await seen()).toMatchObject({ status: 'completed', open: false, lost: false, text: 'So far' });
});

test('after 8 s of silence the call is lost and what it said is kept; a heartbeat opens it again', async () => {
  const { beat, pass, seen } = await openStream();
  await pass(1, 8);
  expect(await seen()).toMatchObject({ open: true, health: 'healthy' });
  await pass(9, 9);
  expect(await seen()).toEqual({ status: 'failed', open: false, lost: true, text: 'So ', health: 'down' });
  await beat(9500);
  await pass(10, 10);
  expect(await seen()).toMatchObject({ status: 'active', open: true, health: 'healthy' });
});

test('time for which the collector was not running is not silence', async () => {
  const { pipeline, pass, seen } = await openStream();
  await pipeline.restartMonitor();
  await pass(600, 608);
  expect(await seen()).toMatchObject({ open: true, health: 'healthy' });
  await pass(609, 609);
  expect(await seen()).toMatchObject({ lost: true, health: 'down' });
});

test.each([
  ['crash', 'down'],
  ['goodbye', 'unknown'],
])('an instance that ends with a %s loses its calls at once, and its agent is %s', async (exit, health) => {
  const { beat, pass, seen } = await openStream();
  await beat(500, { 'a2ascope.exit': exit });
  await beat(400);
  await pass(1, 1);
  expect(await seen()).toMatchObject({ lost: true, health });
});

test('a call whose span was dropped does not stay open for ever', async () => {
  const { beat, pass, seen } = await openStream();
  await beat(9000, { 'a2ascope.open': [] });
  await pass(9, 9);
  expect(await seen()).toMatchObject({ open: false, lost: true, health: 'healthy' });
});
