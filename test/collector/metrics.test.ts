import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { agentMetrics } from '../../collector/src/api/metrics/agents.js';
import { Counters, MAX_AGENTS, MAX_ERROR_TYPES } from '../../collector/src/api/metrics/counters.js';
import type { Total } from '../../collector/src/api/queries/totals.js';
import { startHttpReceiver } from '../alerts/channel-receivers.js';
import { startCollector } from '../support/collector.js';
import { heartbeatExport, post, progressExport, spansExport } from '../support/otlp-json.js';
import { repoRoot, tempDir } from '../support/processes.js';
import { hasProgram } from '../support/programs.js';
import { call, EPOCH_MS } from '../support/telemetry.js';
import { openPipeline } from './pipeline.js';

const DAY_MS = 86_400_000;
const [user, weather] = [{ name: 'user' }, { name: 'weather' }];
const failure = (type: string) => ({ layer: 'rpc', type });

/** Values by series, as they are written. */
function parse(text: string): Record<string, number> {
  const lines = text.split('\n').filter((line) => line !== '' && !line.startsWith('#'));
  const samples = lines.map((line) => [line.slice(0, line.lastIndexOf(' ')), Number(line.split(' ').at(-1))]);
  expect(new Set(samples.map(([series]) => series)).size, 'distinct series').toBe(samples.length);
  return Object.fromEntries(samples);
}

const valuesOf = (samples: Record<string, number>, name: string) =>
  Object.entries(samples).flatMap(([series, value]) => (series.startsWith(`${name}{`) ? value : []));
const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

async function serve(options?: Parameters<typeof startCollector>[0]) {
  const collector = await startCollector(options);
  onTestFinished(() => collector.stop());
  const scrape = async () => (await fetch(`${collector.url}/metrics`)).text();
  return { ...collector, scrape, samples: async () => parse(await scrape()) };
}

test('counts what agents and the collector do, from zero at each start', async () => {
  const data = tempDir();
  onTestFinished(data.remove);
  const collector = await serve({ data: data.path });
  const at = Date.now() - EPOCH_MS - 60_000;
  const calls = [
    call({ from: user, to: weather, at: 0, tookMs: 100 }),
    call({ from: user, to: weather, at, tookMs: 2000, taskId: 't', state: 'failed' }),
    call({ from: user, to: weather, at, method: 'GetAgentCard' }),
  ];
  await post(collector.url, spansExport(calls.flatMap(({ spans }) => spans)));
  await post(collector.url, heartbeatExport(weather, 1, { 'a2ascope.dropped': 7 }));
  await fetch(`${collector.url}/v1/logs`, { method: 'POST', body: 'plain text' });
  await expect.poll(collector.samples).toMatchObject({
    'a2ascope_calls_total{agent="weather"}': 3,
    'a2ascope_calls_made_total{agent="user"}': 3,
    'a2ascope_messages_total{agent="weather"}': 2,
    'a2ascope_call_errors_total{agent="weather",error_type="TASK_FAILED"}': 1,
    'a2ascope_send_duration_seconds_bucket{agent="weather",le="0.05"}': 0,
    'a2ascope_send_duration_seconds_bucket{agent="weather",le="0.1"}': 1,
    'a2ascope_send_duration_seconds_bucket{agent="weather",le="2.5"}': 2,
    'a2ascope_send_duration_seconds_sum{agent="weather"}': 2.1,
    'a2ascope_send_duration_seconds_count{agent="weather"}': 2,
    'a2ascope_findings_total{agent="weather",kind="task-failed"}': 1,
    'a2ascope_open_findings{agent="weather",kind="task-failed",confidence="confirmed"}': 1,
    'a2ascope_agent_health{agent="weather",health="healthy"}': 0,
    'a2ascope_ingest_requests_total{signal="traces",outcome="stored"}': 1,
    'a2ascope_ingest_requests_total{signal="logs",outcome="invalid"}': 1,
    a2ascope_dropped_records_total: 7,
    a2ascope_stored_spans: 6,
    a2ascope_deadlocks_total: 0,
  });

  const names = [...(await collector.scrape()).matchAll(/^# TYPE (\w+) (\w+)$/gm)].map(([, name, type]) => [
    name,
    type,
  ]);
  const manual = readFileSync(join(repoRoot, 'docs/metrics.md'), 'utf8');
  const documented = [...manual.matchAll(/^\| `(\w+)` \| (counter|gauge|histogram) /gm)];
  expect(documented.map(([, name, type]) => [name, type]).sort()).toEqual(names.sort());

  await collector.stop();
  const again = await serve({ data: data.path });
  await post(again.url, spansExport(call({ from: user, to: weather, at }).spans));
  await again.caughtUp();
  expect(await again.samples()).toMatchObject({ 'a2ascope_calls_total{agent="weather"}': 1, a2ascope_stored_spans: 8 });
});

test('shows a firing alert, and a channel that cannot deliver it', async () => {
  const receiver = await startHttpReceiver('webhook');
  receiver.failNext('for good');
  const collector = await serve({ args: ['--webhook', `http://127.0.0.1:${receiver.port}/`] });
  await post(collector.url, spansExport(call({ from: user, to: weather, at: Date.now() - EPOCH_MS - 1000 }).spans));
  await post(collector.url, heartbeatExport(weather, 1));
  await collector.caughtUp();
  await post(collector.url, heartbeatExport(weather, 2, { 'a2ascope.exit': 'crash' }));
  const channel = '{channel="webhook",type="webhook"}';
  await expect.poll(collector.samples).toMatchObject({
    'a2ascope_agent_health{agent="weather",health="down"}': 1,
    'a2ascope_alerts{rule="agent-down",status="firing"}': 1,
    [`a2ascope_channel_failing${channel}`]: 1,
    [`a2ascope_channel_waiting_messages${channel}`]: 0,
    [`a2ascope_channel_sent_messages_total${channel}`]: 0,
    [`a2ascope_channel_failed_attempts_total${channel}`]: 1,
  });
});

test.skipIf(!hasProgram('promtool', 'prometheus'))('passes promtool, whatever agents are called', async () => {
  const collector = await serve();
  const long = 'x'.repeat(119);
  const hostile = [
    'a"} 1\nfake_metric 1',
    'back\\',
    '(other)',
    '\r\0\t',
    '天気 😀',
    `${long}😀a`,
    `${long}😀b`,
    '# HELP',
  ];
  const names = [...hostile, ...Array.from({ length: MAX_AGENTS }, (_, index) => `agent-${index}`)];
  const send = async (batch: string[]) => {
    const calls = batch.map((name) => call({ from: user, to: { name }, at: 0, error: failure(name) }));
    await post(collector.url, spansExport(calls.flatMap(({ spans }) => spans)));
    await collector.caughtUp();
    return collector.scrape();
  };
  await send(hostile);
  const text = await send(names.slice(hostile.length));

  const checked = spawnSync('promtool', ['check', 'metrics'], { input: text, encoding: 'utf8' });
  expect([checked.status, checked.stdout + checked.stderr]).toEqual([0, '']);
  expect(text).not.toMatch(/^fake_metric/m);
  const calls = valuesOf(parse(text), 'a2ascope_calls_total');
  expect([calls.length, sum(calls)]).toEqual([MAX_AGENTS + 1, names.length]);
});

test('counts the waits of an agent', async () => {
  const pipeline = openPipeline();
  const { client } = call({ from: user, to: { ...weather, card: 'weather' }, at: Date.now() - EPOCH_MS });
  await pipeline.ingest(progressExport(client));
  await pipeline.ingest(heartbeatExport(user, 1, { 'a2ascope.open': [client.spanId] }));
  await pipeline.catchUp();
  await pipeline.tick(Date.now());
  const [readings, counters] = [await pipeline.query('getReadings'), new Counters()];
  counters.advance(readings, Date.now());
  expect(parse(agentMetrics(readings, counters).join(''))).toMatchObject({
    'a2ascope_open_waits{agent="user"}': 1,
    'a2ascope_open_waits{agent="weather"}': 0,
  });
});

test('a long history is read again only now and then, and recent calls every time', async () => {
  const pipeline = openPipeline();
  const callAt = (at: number) => call({ from: user, to: weather, at, seenBy: 'server' }).spans;
  const calls = async () =>
    (await pipeline.query('getReadings')).totals.find(({ figure }) => figure === 'calls')?.value;
  await pipeline.send(...Array.from({ length: 510 }, (_, day) => callAt(-day * DAY_MS)));
  vi.useFakeTimers({ toFake: ['Date'], now: EPOCH_MS + DAY_MS });
  onTestFinished(() => void vi.useRealTimers());
  expect(await calls()).toBe(510);
  await pipeline.send(callAt(0), callAt(DAY_MS));
  expect(await calls()).toBe(511);
  vi.setSystemTime(EPOCH_MS + 2 * DAY_MS);
  expect(await calls()).toBe(512);
});

describe('counters', () => {
  function start() {
    const counters = new Counters();
    const read = (totals: Total[], nowMs = 0) => {
      const status = { spans: 0, backlog: 0, judging: 0 };
      const readings = { totals, status, dropped: 0, agents: [], openFindings: [], openDeadlocks: [] };
      counters.advance(readings, nowMs);
      return parse(agentMetrics(readings, counters).join(''));
    };
    read([]);
    return read;
  }
  const calls = (agent: string, value: number): Total => ({ agent, figure: 'calls', detail: '', value });
  const crowd = Array.from({ length: MAX_AGENTS }, (_, index) => calls(`agent-${index}`, 5));

  test('do not fall with a total, and rise with it again', () => {
    const read = start();
    const seen = [10, 4, 6].map((value) => read([calls('a', value)])['a2ascope_calls_total{agent="a"}']);
    expect(seen).toEqual([10, 10, 12]);
  });

  test('fold agents past the cap, until another has been idle for a day', () => {
    const read = start();
    read(crowd);
    const full = read([...crowd, calls('late', 1000), calls('later', 1)]);
    expect(full).toMatchObject({ 'a2ascope_calls_total{agent="(other)"}': 1001 });
    const next = read([...crowd, calls('late', 1003), calls('later', 1)], DAY_MS);
    expect(next).toMatchObject({
      'a2ascope_calls_total{agent="(other)"}': 1001,
      'a2ascope_calls_total{agent="late"}': 3,
    });
    expect(valuesOf(next, 'a2ascope_calls_total')).toHaveLength(MAX_AGENTS + 1);
  });

  test('fold error types past the cap', () => {
    const errors = Array.from({ length: 50 }, (_, index): Total => {
      return { agent: 'a', figure: 'errors', detail: `type-${index}`, value: 1 };
    });
    const values = valuesOf(start()(errors), 'a2ascope_call_errors_total');
    expect([values.length, sum(values)]).toEqual([MAX_ERROR_TYPES + 1, 50]);
  });
});
