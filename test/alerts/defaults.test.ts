import { expect, test } from 'vitest';
import { heartbeatExport } from '../support/otlp-json.js';
import { openTimeline, user, webhook } from './timeline.js';

const weather = { name: 'weather' };
const comeBack = (timeline, instance: string) => {
  const emitter = { ...weather, instance, startedMs: timeline.now() };
  timeline.start(emitter);
  return emitter;
};

async function withWeather(settings = {}) {
  const timeline = await openTimeline(settings);
  timeline.start(weather);
  await timeline.ask(user, weather);
  await timeline.pass(10);
  return timeline;
}

test('a death pages once within 15 s, and resolves within 30 s of the return', async () => {
  const timeline = await withWeather();
  timeline.kill(weather);
  await timeline.pass(15);
  expect(timeline.sent).toMatchObject([
    {
      reason: 'firing',
      alerts: [
        {
          agent: 'weather',
          severity: 'critical',
          cause: expect.stringContaining('stopped sending heartbeats'),
          affected: ['user'],
        },
      ],
    },
  ]);
  await timeline.pass(100);
  comeBack(timeline, 'second');
  await timeline.pass(30);
  expect(timeline.told()).toEqual(['firing: weather is down', 'resolved: weather is down']);
  expect(timeline.sent[1].alerts[0].fingerprint).toBe(timeline.sent[0].alerts[0].fingerprint);
});

test.each([
  ['is instrumented', true, 'weather is down'],
  ['is seen only by its callers', false, 'weather is failing'],
])(
  'when a leaf that %s dies, one page names it and lists its four callers',
  async (_, isObserved, title) => {
    const timeline = await openTimeline();
    const callers = ['a', 'b', 'c', 'd'].map((name) => ({ name }));
    const round = (isUp: boolean) => async (second: number) => {
      for (const caller of second % 3 === 0 ? callers : []) {
        const outer = timeline.prepare({ name: 'nobody' }, caller, isUp ? 'completed' : 'failed', {
          seenBy: 'server',
          tookMs: 300,
        });
        const inner = timeline.prepare(caller, { ...weather, card: 'weather' }, isUp ? 'completed' : 'ECONNREFUSED', {
          under: outer.server,
          seenBy: isObserved ? undefined : 'client',
        });
        await timeline.report([...outer.spans, ...inner.spans]);
      }
    };
    timeline.start(...callers, ...(isObserved ? [weather] : []));
    await timeline.pass(10, round(true));
    timeline.kill(weather);
    await timeline.pass(90, round(false));
    expect(timeline.told()).toEqual([`firing: ${title}`]);
    expect(timeline.sent[0].alerts).toMatchObject([{ agent: 'weather', affected: ['a', 'b', 'c', 'd'] }]);
    const [cause] = (await timeline.alerts()).filter((alert) => alert.title === title);
    const inhibited = (await timeline.alerts()).filter(({ inhibitedBy }) => inhibitedBy === cause.id);
    expect(inhibited.map(({ agent }) => agent)).toEqual(expect.arrayContaining(['a', 'b', 'c', 'd']));

    // The callers' error rates stay high for a whole window after the cause is over.
    if (isObserved) comeBack(timeline, 'second');
    await timeline.pass(400, (second) => second % 5 === 0 && round(true)(second));
    expect(timeline.told()).toEqual([`firing: ${title}`, `resolved: ${title}`]);
  },
  180_000,
);

test('an agent that keeps dying pages twice at most, and resolves once it stays up', async () => {
  const timeline = await withWeather();
  let current = weather;
  for (let round = 0; round < 4; round++) {
    timeline.kill(current);
    await timeline.pass(20);
    current = comeBack(timeline, `instance ${round}`);
    await timeline.pass(40);
  }
  expect(timeline.told()).toEqual(['firing: weather is down', 'resolved: weather is down', 'firing: weather is down']);
  await timeline.pass(300);
  expect(timeline.told().slice(3)).toEqual(['resolved: weather is down']);
});

test('one failed call out of two does not page, and a quiet agent whose every call fails does', async () => {
  const timeline = await withWeather();
  await timeline.ask(user, weather, 'failed');
  await timeline.pass(60);
  await timeline.ask(user, weather);
  expect(await timeline.alerts()).toEqual([]);

  for (let calls = 0; calls < 3; calls++) {
    await timeline.restart(1200);
    await timeline.ask(user, weather, 'failed');
    await timeline.pass(40);
  }
  expect(timeline.told()).toEqual(['firing: weather is failing']);
  expect(timeline.sent[0].alerts[0].cause).toContain('The last 3 calls to weather have all failed');
  await timeline.restart(1200);
  await timeline.pass(90);
  expect(timeline.told()).toHaveLength(1);
  await timeline.ask(user, weather);
  await timeline.pass(90);
  expect(timeline.told()[1]).toBe('resolved: weather is failing');
});

test('agents that begin to fail together share a message, which quotes no agent unless asked to', async () => {
  const timeline = await openTimeline({ channels: [webhook('ops'), webhook('debug', { include_content: true })] });
  await timeline.pass(12, async (second) => {
    for (const name of ['maps', 'news']) await timeline.ask(user, { name }, second % 2 ? 'failed' : 'completed');
  });
  await timeline.pass(30);
  expect(timeline.told()).toEqual(['firing: maps is failing, news is failing']);
  const [ops, debug] = ['ops', 'debug'].map((name) => timeline.sent.find(({ channel }) => channel === name));
  expect(JSON.stringify(ops)).not.toContain('Ada');
  expect(debug.alerts[0].cause).toMatch(/^6 of 12 calls to maps failed in the last 5 min.*Patient Ada has no file/);
  expect(ops.alerts[0].link).toMatch(/^https:\/\/scope\.example\/conversations\/[0-9a-f]{32}$/);
});

test('a configuration fault pages once it keeps failing calls, in place of the error rate', async () => {
  const timeline = await withWeather();
  const refuse = () =>
    timeline.ask(user, weather, 'E', {
      error: { layer: 'http', type: '401' },
      attributes: { 'http.response.status_code': 401 },
    });
  await refuse();
  await timeline.pass(60);
  expect(timeline.told()).toEqual([]);
  await timeline.pass(60, (second) => second % 3 === 0 && refuse());
  expect(timeline.sent.map(({ alerts }) => alerts.map(({ labels }) => labels))).toMatchObject([
    [{ alertname: 'misconfiguration', kind: 'auth-failure' }],
  ]);
});

test('a suspected finding pages only a rule that asks for those', async () => {
  const rules = [{ name: 'doubts', type: 'finding' as const, include_suspected: true, urgent: true }];
  const timeline = await withWeather({ rules });
  timeline.kill(weather);
  await timeline.restart(60);
  await timeline.pass(60);
  expect(timeline.sent.map(({ groupLabels }) => groupLabels)).toMatchObject([
    { alertname: 'doubts', kind: 'agent-down' },
  ]);
});

test('forgetting a retired agent resolves its alerts at once', async () => {
  const timeline = await withWeather({ rules: [{ name: 'quiet', type: 'silence', agent: 'weather', window: '1m' }] });
  timeline.kill(weather);
  await timeline.pass(120);
  await timeline.pipeline.monitor().use((watch) => watch.forget('weather', timeline.now()));
  await timeline.alerter().forget('weather', timeline.now());
  await timeline.pass(1);
  expect(timeline.told()).toEqual(['firing: weather is down', 'resolved: weather is down']);
  await timeline.pass(120);
  expect((await timeline.alerts()).map(({ status }) => status)).toEqual(['resolved', 'resolved']);
  expect((await timeline.pipeline.query('findAgents', {})).items.map(({ name }) => name)).toEqual(['user']);
});

test('an outage that is over does not page again for one more failure', async () => {
  const timeline = await withWeather();
  timeline.kill(weather);
  await timeline.pass(60, () => timeline.ask(user, weather, 'ECONNREFUSED'));
  const back = comeBack(timeline, 'second');
  await timeline.pass(120, (second) => timeline.ask(user, back, second === 140 ? 'failed' : 'completed'));
  expect(timeline.told()).toEqual(['firing: weather is down', 'resolved: weather is down']);
});

test('an agent whose every call fails after more than a window pages', async () => {
  const timeline = await openTimeline();
  for (let calls = 0; calls < 3; calls++) {
    await timeline.restart(400);
    await timeline.ask(user, weather, 'failed', { tookMs: 360_000 });
    await timeline.pass(30);
  }
  expect(timeline.told()).toEqual(['firing: weather is failing']);
});

test('a restart that crashes before it listens does not end a death', async () => {
  const timeline = await withWeather();
  timeline.kill(weather);
  await timeline.pass(15);
  const starting = heartbeatExport({ ...weather, instance: 'starting' }, 0, { 'a2ascope.served': [] });
  await timeline.pipeline.ingest(starting, timeline.now());
  await timeline.pass(60);
  expect(timeline.told()).toEqual(['firing: weather is down']);
});

test('a replica that crashes while the silent death of the other is still unnoticed is the last', async () => {
  const timeline = await withWeather();
  const replica = comeBack(timeline, 'replica');
  await timeline.pass(10);
  timeline.kill(weather);
  await timeline.pass(4);
  timeline.kill(replica);
  await timeline.pipeline.ingest(
    heartbeatExport(replica, 99, { 'a2ascope.exit': 'crash', 'a2ascope.exit.detail': 'exit code 1' }),
    timeline.now(),
  );
  await timeline.pass(15);
  expect(timeline.sent).toMatchObject([{ alerts: [{ cause: expect.stringContaining('ended with exit code 1') }] }]);
});
