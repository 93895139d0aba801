import { expect, test } from 'vitest';
import { heartbeatExport } from '../support/otlp-json.js';
import { call, EPOCH_MS, message, task } from '../support/telemetry.js';
import { openPipeline } from './pipeline.js';

const [user, cron, agent] = [{ name: 'user' }, { name: 'cron' }, { name: 'agent' }];
const time = (offsetMs: number) => new Date(EPOCH_MS + offsetMs).toISOString();
const HOUR_MS = 3_600_000;

test('figures are kept for each agent and pair, and a failed task is one error however often it is polled', async () => {
  const pipeline = openPipeline();
  const failing = { from: cron, to: agent, taskId: 'b' };
  await pipeline.send(
    call({
      from: user,
      to: agent,
      at: 0,
      taskId: 'a',
      state: 'completed',
      reply: task('a', 'completed', { says: message('r', 'ok') }),
    }).spans,
    call({ from: user, to: agent, at: 1000, error: { layer: 'http', type: '429' } }).spans,
    call({ ...failing, at: 2000, state: 'working' }).spans,
    call({ ...failing, at: 3000, method: 'GetTask', state: 'failed' }).spans,
    call({ ...failing, at: 4000, method: 'GetTask', state: 'failed' }).spans,
  );
  expect(await pipeline.query('getAgent', 'agent', {})).toMatchObject({
    lastSeenAt: time(4000),
    served: {
      calls: 5,
      messages: 4,
      errors: 2,
      errorsByType: { 429: 1, TASK_FAILED: 1 },
      taskOutcomes: { completed: 1, failed: 1 },
    },
    made: { calls: 0, p50Ms: null },
  });
  expect((await pipeline.query('findPairs', { agent: 'agent' })).items).toMatchObject([
    { caller: 'cron', lastSeenAt: time(4000), stats: { calls: 3, errorsByType: { TASK_FAILED: 1 } } },
    { caller: 'user', lastSeenAt: time(1000), stats: { calls: 2, errorsByType: { 429: 1 } } },
  ]);
});

test('percentiles and ranges hold across buckets of every width', async () => {
  const pipeline = openPipeline();
  // One send every 7 minutes, taking 1 to 100 ms, in a scrambled order.
  const sends = Array.from({ length: 100 }, (_, index) => ({ at: index * 420_000, tookMs: ((index * 37) % 100) + 1 }));
  await pipeline.send(sends.flatMap((send) => call({ from: user, to: agent, seenBy: 'client', ...send }).spans));
  const [{ callee }] = (await pipeline.query('findPairs', {})).items;
  expect(await pipeline.query('getAgent', callee, {})).toMatchObject({
    served: { calls: 100, p50Ms: 50, p95Ms: 95, p99Ms: 99 },
  });

  for (const [fromMs, toMs] of [
    [0, 10_000],
    [410_000, 5 * HOUR_MS + 30_000],
    [HOUR_MS, 11 * HOUR_MS],
    [10_000, 420_000],
  ]) {
    const calls = sends.filter(({ at }) => at >= fromMs && at < toMs).length;
    expect(await pipeline.query('getAgent', callee, { from: time(fromMs), to: time(toMs) })).toMatchObject({
      served: { calls },
    });
  }

  const series = await pipeline.query('getSeries', { callee, from: time(0), to: time(HOUR_MS) });
  expect(series).toMatchObject({ stepMs: 30_000, total: { calls: 9 } });
  expect(series.points).toHaveLength(120);
  expect(series.points.filter(({ stats }) => stats.calls > 0).map(({ at }) => at)).toEqual(
    sends.slice(0, 9).map(({ at }) => time(at)),
  );
});

test.each([
  [0, 5, 'healthy'],
  [1, 20, 'healthy'],
  [1, 2, 'degraded'],
  [3, 6, 'failing'],
  [1, 1, 'failing'],
])('%i failed sends of %i make an agent %s, though its card fetches succeed', async (failures, sends, health) => {
  const pipeline = openPipeline();
  const at = Date.now() - EPOCH_MS;
  for (let index = 0; index < sends; index++) {
    const outcome = { taskId: `t${index}`, state: index < failures ? 'failed' : 'completed' };
    await pipeline.send(
      call({ from: user, to: agent, at, method: 'GetAgentCard' }).spans,
      call({ from: user, to: agent, at, ...outcome }).spans,
    );
  }
  expect(await pipeline.query('getAgent', 'agent', {})).toMatchObject({ health });
});

test('without recent calls, only a heartbeat tells that an agent is well', async () => {
  const pipeline = openPipeline();
  await pipeline.send(call({ from: user, to: agent, at: -24 * HOUR_MS * 400, taskId: 't', state: 'failed' }).spans);
  expect(await pipeline.query('getAgent', 'agent', {})).toMatchObject({ health: 'unknown' });
  await pipeline.ingest(heartbeatExport(agent, 0));
  expect(await pipeline.query('getAgent', 'agent', {})).toMatchObject({ health: 'healthy' });
});
