import { expect, type TestContext, test, vi } from 'vitest';
import { openStage } from '../scenarios/stage/index.js';
import { startCollector } from '../support/collector.js';
import { heartbeatExport, post, progressExport, spansExport } from '../support/otlp-json.js';
import { tempDir } from '../support/processes.js';
import { call } from '../support/telemetry.js';
import { ACTIVE, a2ascope, HOSTILE, start } from './command.js';

const [user, weather, hotels] = ['user', 'weather', 'hotels'].map((name) => ({ name }));

test.concurrent('tail tells each call once, filters, and catches up after a restart', { timeout: 180_000 }, async ({
  onTestFinished,
}) => {
  const data = tempDir();
  let collector = await startCollector({ data: data.path, args: ['--stall-after', '5s'] });
  const { url } = collector;
  const send = (text: string, spec: object = {}) => call({ from: user, to: weather, at: 0, text, ...spec });
  const before = send('Before', { contextId: 'chat' });
  await post(url, spansExport(before.spans));
  await collector.caughtUp();

  const tails = [['--json'], ['--callee', 'hotels'], ['chat']].map((args) =>
    start(['tail', '--endpoint', url, ...args]),
  );
  const [all, filtered, one] = tails;
  onTestFinished(async () => {
    await Promise.all([...tails, collector].map((running) => running.stop()));
    data.remove();
  });
  await Promise.all(tails.map((tail) => tail.waitFor(/Following/)));

  const slow = send('Slow', { at: 1000, contextId: 'chat' });
  await post(url, progressExport(slow.client));
  await all.waitFor(/Slow/);
  await post(url, spansExport(slow.spans));
  await all.waitFor(/"end".*Slow/);

  await collector.stop();
  await all.waitFor(/Lost the collector/);
  // What arrives here is never announced to the tails.
  const elsewhere = await startCollector({ data: data.path });
  await post(elsewhere.url, spansExport(send(`Missed${HOSTILE}`, { to: hotels, taskId: 't', state: 'failed' }).spans));
  await elsewhere.caughtUp();
  await elsewhere.stop();
  collector = await startCollector({ data: data.path, port: Number(new URL(url).port) });
  await Promise.all([all.waitFor(/"finding"/), filtered.waitFor(/task-failed/), one.waitFor(/is back/)]);

  const events = all.printed.stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(events.map(({ event, request, finding }) => `${event} ${finding?.kind ?? request.slice(0, 6)}`)).toEqual([
    ...['start Slow', 'end Slow', 'end Missed', 'finding task-failed'],
  ]);
  expect(filtered.printed.stdout).toMatch(
    /^.* user → hotels {2}✗ failed {2}100 ms {2}› Missed␛.*\n.* ✗ task-failed in hotels: .*\n$/,
  );
  expect(one.printed.stdout).toMatch(/^.*Before\n(.*Slow\n)+$/);
  expect(all.printed.stdout + filtered.printed.stdout).not.toMatch(ACTIVE);
});

/** What `check --wait` makes of a task that has just begun to hang. */
async function checkHang(stallAfter: string, wait: string, { onTestFinished }: TestContext) {
  const collector = await startCollector({ args: ['--stall-after', stallAfter] });
  const stage = openStage(collector, '1.x', 'gate');
  onTestFinished(async () => {
    await stage.close();
    await collector.stop();
  });
  const { url } = await stage.agent('sleeper', {
    execute: ({ state, never }) => {
      state('working');
      return never();
    },
  });
  await stage.user(async ({ connect, params }) => (await connect(params.url)).send('Wake up', { wait: false }), {
    url,
  });
  return a2ascope(['check', '--json', '--endpoint', collector.url, '--wait', wait]);
}

test.concurrent('check waits for a hang to be diagnosed', async (context) => {
  const patient = await checkHang('6s', '50s', context);
  expect(patient.json()).toMatchObject({ exitCode: 1, findings: [{ kind: 'task-stuck', agent: 'sleeper.gate' }] });
  expect(patient.code).toBe(1);
});

test.concurrent('check does not pass a hang that it has no time for', async (context) => {
  const hasty = await checkHang('1h', '0', context);
  expect(hasty.json().checks).toContainEqual(expect.objectContaining({ name: 'telemetry', outcome: 'unchecked' }));
  expect(hasty.code).toBe(2);
});

test.concurrent('doctor names what keeps traffic from showing', async ({ onTestFinished }) => {
  const collector = await startCollector();
  onTestFinished(() => collector.stop());
  async function doctor() {
    const { checks } = (await a2ascope(['doctor', '--json', '--endpoint', collector.url])).json();
    return Object.fromEntries(checks.map(({ name, level, message }) => [name, `${level}: ${message}`]));
  }
  expect(await doctor()).toMatchObject({
    endpoint: expect.stringMatching(/^ok/),
    token: expect.stringMatching(/^ok/),
    traffic: 'warning: No telemetry has arrived.',
  });

  const beat = heartbeatExport({ ...weather, skewMs: 300_000 }, 1, { 'a2ascope.dropped': 7 }, Date.now());
  beat.body.resourceLogs[0].resource.attributes.push({ key: 'a2ascope.sdk.version', value: { stringValue: '0.0.9' } });
  await post(collector.url, beat);
  await post(collector.url, spansExport(call({ from: user, to: weather, at: 0 }).spans));
  await vi.waitUntil(async () => (await collector.get('/agents')).items.length === 2, { timeout: 30_000 });
  expect(await doctor()).toMatchObject({
    traffic: expect.stringMatching(/^ok: 2 agents/),
    version: expect.stringMatching(/^warning: .*weather has SDK 0\.0\.9/),
    'A2A SDK': expect.stringMatching(/^ok: .*@a2a-js\/sdk 1\./),
    clocks: expect.stringMatching(/^warning: .*weather is [45] min \d+ s ahead/),
    dropped: expect.stringMatching(/^warning: weather dropped 7 records/),
  });
});
