import { expect, test } from 'vitest';
import { SILENCES } from '../../collector/src/alerts/shelves.js';
import { EPOCH_MS } from '../support/telemetry.js';
import { openTimeline, user, webhook } from './timeline.js';

const [weather, maps, planner] = [{ name: 'weather' }, { name: 'maps' }, { name: 'planner' }];
const quick = { window: '30s', keep_firing_for: '0', urgent: true };

test('a latency rule is pending for `for`, fires, and keeps firing for `keep_firing_for`', async () => {
  const rule = {
    name: 'slow',
    type: 'latency' as const,
    percentile: 50,
    above: '2s',
    ...quick,
    for: '20s',
    keep_firing_for: '40s',
  };
  const timeline = await openTimeline({ rules: [rule] });
  const traffic = (tookMs: number) => (second: number) =>
    second % 2 === 0 && timeline.ask(user, weather, 'completed', { tookMs });
  const statuses = async () => (await timeline.alerts()).map(({ status }) => status);
  await timeline.pass(6, traffic(3000));
  expect(await statuses()).toEqual(['pending']);
  await timeline.pass(14, traffic(100));
  expect(await statuses()).toEqual([]);
  await timeline.pass(50, traffic(3000));
  expect(timeline.sent[0].alerts[0].cause).toBe(
    'The p50 of calls to weather was 3 s in the last 30 s, over the limit of 2 s.',
  );
  await timeline.pass(45, traffic(100));
  expect(await statuses()).toEqual(['firing']);
  await timeline.pass(20, traffic(100));
  expect(timeline.told()).toEqual(['firing: weather is slow', 'resolved: weather is slow']);

  const range = { from: new Date(EPOCH_MS).toISOString(), to: new Date(timeline.now()).toISOString() };
  const { firings, stepMs } = await timeline.pipeline.query('previewRule', { rule, ...range });
  const [alert] = await timeline.alerts();
  expect(firings).toMatchObject([{ labels: alert.labels }]);
  for (const time of ['firedAt', 'resolvedAt'])
    expect(Math.abs(Date.parse(firings[0][time]) - Date.parse(alert[time]))).toBeLessThanOrEqual(2 * stepMs);
});

test.each([
  [{}, ['maps', 'weather']],
  [{ agent: 'w*r' }, ['weather']],
  [{ caller: 'plan*' }, ['planner → weather']],
  [{ caller: '*', agent: 'weather' }, ['planner → weather', 'user → weather']],
  [{ min_calls: 5 }, ['weather']],
  [{ type: 'messages', above: 9 }, ['weather']],
])('a count rule with %j watches %j', async (scope, expected) => {
  const timeline = await openTimeline({ rules: [{ name: 'busy', type: 'calls', above: 2, ...quick, ...scope }] });
  await timeline.pass(3, async () => {
    for (const [from, to] of [
      [user, weather],
      [planner, weather],
      [user, maps],
    ])
      await timeline.ask(from, to);
  });
  await timeline.pass(5);
  expect(
    (await timeline.alerts()).map(({ labels }) => [labels.caller, labels.agent].filter(Boolean).join(' → ')).sort(),
  ).toEqual(expected);
});

test.each([
  ['ok', ['firing', 'resolved']],
  ['keep', ['firing']],
  ['fire', ['firing']],
] as const)('when the calls stop, no_data: %s gives %j', async (noData, reasons) => {
  const timeline = await openTimeline({
    rules: [{ name: 'errors', type: 'error_rate', agent: 'weather', above: 0.1, ...quick, no_data: noData }],
  });
  await timeline.pass(40, (second) => timeline.ask(user, weather, second % 5 ? 'completed' : 'failed'));
  await timeline.pass(60);
  expect(timeline.sent.map(({ reason }) => reason)).toEqual(reasons);
  expect((await timeline.alerts())[0].title).toBe(noData === 'fire' ? 'weather has no data' : 'weather is failing');
});

test("silence from a busy agent pages, but the collector's own downtime is no silence", async () => {
  const timeline = await openTimeline({ rules: [{ name: 'quiet', type: 'silence', agent: 'planner', ...quick }] });
  const calling = (second: number) => second % 5 === 0 && timeline.ask(planner, weather);
  await timeline.pass(40, calling);
  await timeline.restart(600);
  await timeline.pass(15);
  await timeline.pass(30, calling);
  expect(timeline.told()).toEqual([]);
  await timeline.pass(50);
  expect(timeline.told()).toEqual(['firing: planner is silent']);
});

test('a rule goes to its own channels, and one that replaces a default can turn it off', async () => {
  const rules = [
    { name: 'busy', type: 'calls', above: 0, ...quick, channels: ['team'] },
    { name: 'error-rate', type: 'error_rate', enabled: false },
  ];
  const timeline = await openTimeline({ rules, channels: [webhook('ops'), webhook('team')] });
  await timeline.pass(30, () => timeline.ask(user, weather, 'failed'));
  expect([timeline.told('ops'), timeline.told('team')]).toEqual([[], ['firing: weather has too many calls']]);
  expect(await timeline.alerts()).toHaveLength(1);
});

test('a silence holds back the page until it ends, and reminders come at their interval', async () => {
  const timeline = await openTimeline({
    rules: [{ name: 'busy', type: 'calls', above: 0, ...quick, window: '1h' }],
    repeatMs: 60_000,
  });
  const matchers = [
    { label: 'agent' as const, value: 'w*' },
    { label: 'severity' as const, value: 'critical', negate: true },
  ];
  timeline
    .alerter()
    .memory.set(SILENCES, 's', { id: 's', matchers, reason: 'Upgrade', startMs: EPOCH_MS, endMs: EPOCH_MS + 30_000 });
  for (const agent of [weather, maps]) await timeline.ask(user, agent);
  await timeline.pass(29);
  expect(await timeline.alerts()).toMatchObject([
    { agent: 'maps', silencedBy: [] },
    { agent: 'weather', status: 'firing', silencedBy: ['s'], notified: [] },
  ]);
  await timeline.pass(125);
  const ofWeather = timeline.sent.filter(({ groupLabels }) => groupLabels.agent === 'weather');
  expect(ofWeather.map(({ reason, second }) => `${reason} at ${second}`)).toEqual([
    'firing at 30',
    'reminder at 90',
    'reminder at 150',
  ]);
});
