import { expect, test } from 'vitest';
import { heartbeatExport, spansExport } from '../support/otlp-json.js';
import { call, EPOCH_MS } from '../support/telemetry.js';
import { openPipeline } from './pipeline.js';

test('a monitor that makes one step between ticks still judges, though an agent ends before each', async () => {
  const pipeline = openPipeline();
  const monitor = pipeline.monitor();
  const agents = ['a', 'b', 'c', 'd'].map((name) => ({ name }));
  for (const [second, agent] of agents.entries()) {
    const nowMs = EPOCH_MS + second * 1000;
    await pipeline.ingest(spansExport(call({ from: { name: 'user' }, to: agent, at: second * 1000 }).spans), nowMs);
    await pipeline.ingest(heartbeatExport(agent, 1, { 'a2ascope.exit': 'crash' }, nowMs), nowMs);
    await monitor.tick(nowMs);
    await monitor.step();
  }
  const down = async () =>
    (await pipeline.store.getFindings({ openOf: ['agent-down'] })).map(({ agent }) => agent).sort();
  expect(await down()).toEqual(['a', 'b', 'c']);
  await pipeline.tick(EPOCH_MS + 4000);
  expect(await down()).toEqual(['a', 'b', 'c', 'd']);
});

test.each([
  ['counts while the thread is awake', true],
  ['does not count when the thread stood still', false],
])('silence between two slow ticks %s', async (_, isAwake) => {
  const pipeline = openPipeline();
  await pipeline.ingest(heartbeatExport({ name: 'a' }, 1, {}, EPOCH_MS), EPOCH_MS);
  await pipeline.tick(EPOCH_MS);
  for (let ms = isAwake ? 500 : 10_000; ms <= 10_000; ms += 500) pipeline.monitor().roster.isAwake(EPOCH_MS + ms);
  await pipeline.tick(EPOCH_MS + 10_000);
  expect(await pipeline.store.getInstances('all')).toMatchObject([{ silent: isAwake }]);
});
