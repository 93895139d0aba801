import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, type TestContext, test } from 'vitest';
import { conversation, deliver } from '../../bench/reliability/traffic.js';
import { LOST_AFTER_MS } from '../../collector/src/model/instances.js';
import { LIMITS } from '../../collector/src/model/limits.js';
import { openClickHouseStore } from '../../collector/src/store/clickhouse/store.js';
import { type News, NO_NEWS, Register } from '../../collector/src/threads/shared/register.js';
import { expectUnavailable, talk } from '../reliability/staging.js';
import { type ClickHouse, hasClickHouse, startClickHouse } from '../support/clickhouse.js';
import { startCollector } from '../support/collector.js';
import { heartbeatExport, pairs, post, spansExport } from '../support/otlp-json.js';
import { startPager } from '../support/pager.js';
import { cliPath, launch, tempDir } from '../support/processes.js';

const PASSWORD = 'tr0ub4dor & horse';
const LONG = { timeout: 180_000 };

async function collectorFor({ onTestFinished }: TestContext, env: Record<string, string>, ...args: string[]) {
  const collector = await startCollector({ env, args });
  onTestFinished(() => collector.stop('SIGKILL'));
  return collector;
}

async function run({ onTestFinished }: TestContext, env: Record<string, string>, ...args: string[]) {
  const scratch = tempDir();
  const running = launch(process.execPath, [cliPath, ...args], { env, cwd: scratch.path });
  onTestFinished(() => running.stop('SIGKILL').then(scratch.remove));
  return { code: (await running.exited).code, output: running.output() };
}

const crash = (name: string) => heartbeatExport({ name }, 0, { 'a2ascope.exit': 'crash' });

describe.runIf(hasClickHouse()).concurrent('collectors on ClickHouse', () => {
  let server: ClickHouse;
  beforeAll(async () => {
    server = await startClickHouse({ tls: true, login: { user: 'scope', password: PASSWORD } });
  });
  afterAll(() => server.stop());

  test('what an ingest collector stores is monitored, shown live and counted once', LONG, async (context) => {
    const { expect, onTestFinished } = context;
    const env = server.environment('roles');
    const folder = tempDir();
    onTestFinished(folder.remove);
    const { A2ASCOPE_CLICKHOUSE: url, A2ASCOPE_CLICKHOUSE_CA: ca } = env;
    const withLogin = url.replace('//', `//scope:${encodeURIComponent(PASSWORD)}@`);
    const file = join(folder.path, 'ingest.yaml');
    writeFileSync(file, JSON.stringify({ clickhouse: withLogin, 'clickhouse-ca': ca, role: 'ingest' }));
    const [full, ingest] = await Promise.all([
      collectorFor(context, env),
      collectorFor(context, {}, '--config', file, '--public-url', 'https://scope.invalid'),
    ]);
    const heard: string[] = [];
    const events = (await fetch(`${full.url}/api/v1/events`)).body.pipeThrough(new TextDecoderStream());
    events.pipeTo(new WritableStream({ write: (text) => void heard.push(text) })).catch(() => {});

    const spans = conversation('user', 'search', Date.now());
    const [once, atOnce] = [spansExport(spans), talk()];
    for (const collector of [ingest, full]) await deliver(collector.url, once);
    await Promise.all([ingest, full].map((collector) => deliver(collector.url, atOnce)));
    await expect.poll(() => heard.join('')).toContain(spans[0].traceId);
    await full.caughtUp();
    expect(await full.get('/status')).toMatchObject({ spans: 12, fault: null, warnings: [] });
    expect(await full.get('/agents/search')).toMatchObject({ served: { calls: 2 } });
    expect((await full.get('/conversations?q=train')).items).toHaveLength(2);
    await expect
      .poll(async () => (await full.get('/status')).collectors)
      .toMatchObject([
        { role: 'all', monitoring: true },
        { role: 'ingest', monitoring: false },
      ]);

    const lastPart = async () =>
      Number(
        await server.query(
          "SELECT max(max_block_number) FROM system.parts WHERE database = 'roles' AND table = 'records'",
        ),
      );
    const before = await lastPart();
    await Promise.all(Array.from({ length: 100 }, () => deliver(ingest.url, talk())));
    expect((await lastPart()) - before, 'requests share inserts').toBeLessThan(50);

    const ask = async (path: string) => {
      const reply = await fetch(ingest.url + path);
      return [reply.status, await reply.text()];
    };
    expect(await ask('/healthz')).toEqual([200, '{"status":"ok"}']);
    expect(await ask('/api/v1/instances/search-1/commands')).toEqual([200, '{"items":[],"next":null}']);
    expect(await ask('/metrics')).toEqual([200, expect.stringContaining('{signal="traces",outcome="stored"} 102\n')]);
    for (const path of ['/', '/api/v1/conversations'])
      expect(await ask(path)).toEqual([404, expect.stringContaining('are at https://scope.invalid')]);

    expect(await run(context, {}, 'doctor', '--endpoint', ingest.url)).toEqual({
      code: 0,
      output: expect.stringMatching(/are at https:\/\/scope\.invalid.*Telemetry can be sent without a token/s),
    });
    const doctor = await run(context, env, 'doctor', '--endpoint', full.url);
    expect(doctor.output).toContain('answers at');
    const said = [
      doctor.output,
      full.running.output(),
      ingest.running.output(),
      JSON.stringify(await full.get('/status')),
    ];
    expect(said.join()).toContain(`Its data is in ClickHouse at ${url}\n`);
    expect(said.join()).not.toContain('tr0ub4dor');
  });

  /** Takes a collector's place in the register, and says what the test wants. */
  async function standIn({ onTestFinished }: TestContext, database: string, role, news: Partial<News>) {
    const settings = { user: 'scope', password: PASSWORD, ca: readFileSync(server.caFile, 'utf8') };
    const store = await openClickHouseStore({ url: `${server.url}/${database}`, ...settings });
    const register = new Register(role, {
      store: async () => store,
      news: () => ({ ...NO_NEWS, ...news }),
      exchanged() {},
    });
    onTestFinished(() => register.leave().then(store.close));
    await register.start();
    return register;
  }

  test('an ingest collector keeps to the backlog and the limits, and tells whom it refused', LONG, async (context) => {
    const { expect } = context;
    const news = { backlog: 0 };
    const { peers, note } = await standIn(context, 'behind', 'all', news);
    const { url } = await collectorFor(context, server.environment('behind'), '--role', 'ingest');
    news.backlog = 250_000;
    await expect.poll(async () => (await post(url, talk('eager'))).status).toBe(429);
    await expect.poll(() => [peers.excuses(note).excused, peers.refusing]).toEqual([['eager-1'], ['eager']]);
    expect((await post(url, heartbeatExport({ name: 'eager' }, 0))).status).toBe(200);

    news.backlog = 0;
    await deliver(url, talk());
    const logRecords = Array.from({ length: LIMITS.agents }, (_, index) => ({
      attributes: pairs({ 'a2ascope.agent.name': `agent-${index}` }),
    }));
    const reply = await post(url, { signal: 'logs', body: { resourceLogs: [{ scopeLogs: [{ logRecords }] }] } });
    expect((await reply.json()).partialSuccess.errorMessage).toContain('it names a new agent');
  });

  test('the monitor excuses whom an ingest collector is holding up, and nobody else', LONG, async (context) => {
    const { expect } = context;
    await standIn(context, 'excuses', 'ingest', { excused: ['held-1'], refusing: ['held'] });
    const { url, get } = await collectorFor(context, server.environment('excuses'));
    await deliver(url, spansExport(conversation('user', 'held', Date.now())));
    for (const name of ['held', 'mute']) await deliver(url, heartbeatExport({ name }, 0));
    const blamed = async () => (await get('/findings')).items.map(({ agent }) => agent);
    await expect.poll(blamed, { timeout: 90_000 }).toEqual(['mute']);
    expect((await get('/agents/held')).instances).toMatchObject([{ state: 'running' }]);
    expect((await get('/status')).refusing).toEqual(['held']);
  });

  test('a set-up that cannot work ends with the reason', LONG, async (context) => {
    const good = server.environment('refused');
    const { A2ASCOPE_CLICKHOUSE: url } = good;
    const serve = ['serve', '--port', '0'];
    const cases: [Record<string, string>, string[], string][] = [
      [{ ...good, A2ASCOPE_CLICKHOUSE_PASSWORD: 'tr0ub4dor' }, serve, 'refuses the user or the password'],
      [{ ...good, A2ASCOPE_CLICKHOUSE_CA: '' }, serve, 'no TLS connection could be made'],
      [good, [...serve, '--clickhouse-cluster', 'none'], 'no cluster named none'],
      [
        good,
        [...serve, '--clickhouse', url.replace('https://', 'tcp://scope:tr0ub4dor@')],
        '--clickhouse must be a URL',
      ],
      [{}, [...serve, '--role', 'ingest'], '--role ingest needs --clickhouse'],
      [{}, [...serve, '--clickhouse-cluster', 'scope'], '--clickhouse-cluster needs --clickhouse'],
      [good, ['backup', 'monday.db'], 'this one is in ClickHouse'],
    ];
    for (const [env, args, reason] of cases) {
      const { code, output } = await run(context, env, ...args);
      context.expect([code, output]).toEqual([1, context.expect.stringContaining(reason)]);
      context.expect(output).not.toContain('tr0ub4dor');
    }
  });

  test('a second full collector stands by, pages nobody, and takes over', LONG, async (context) => {
    const { expect, onTestFinished } = context;
    const pager = await startPager();
    onTestFinished(pager.stop);
    const start = () => collectorFor(context, server.environment('twice'), '--webhook', pager.url);
    const both = await Promise.all([start(), start()]);
    const statuses = () => Promise.all(both.map(({ get }) => get('/status')));
    const warnings = async () => (await statuses()).flatMap((status) => status.warnings).sort();
    await expect
      .poll(warnings)
      .toMatchObject(
        [/^A second full collector/, /^Another full collector/].map((words) => expect.stringMatching(words)),
      );
    const [first, second] = (await statuses())[0].collectors[0].monitoring ? both : both.toReversed();
    expect(second.running.output()).toContain('This one stands by');
    const mute = () =>
      fetch(`${second.url}/api/v1/mutes`, {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify({ kind: 'task-failed', agent: 'nobody' }),
      });
    await expectUnavailable(await mute(), /stands by/);

    await deliver(second.url, crash('early'));
    await expect.poll(async () => (await second.get('/deliveries')).items).toMatchObject([{ status: 'sent' }]);
    await first.stop();
    await deliver(second.url, crash('late'));
    await expect.poll(() => pager.pages).toEqual(['firing agent-down early', 'firing agent-down late']);
    expect((await second.get('/status')).warnings).toEqual([]);
    expect((await mute()).status).toBe(200);
  });

  test('while ClickHouse is down or hangs, nothing is acknowledged and no agent dies', LONG, async (context) => {
    const { expect, onTestFinished } = context;
    const own = await startClickHouse();
    onTestFinished(own.stop);
    const [[node], env] = [own.servers, own.environment('outage')];
    const full = await collectorFor(context, env);
    await Promise.all([deliver(full.url, talk()), deliver(full.url, heartbeatExport({ name: 'search' }, 0))]);
    let beats = 0;
    const beating = setInterval(
      () => post(full.url, heartbeatExport({ name: 'search' }, ++beats)).catch(() => {}),
      2000,
    );
    onTestFinished(() => clearInterval(beating));
    await expect.poll(() => full.get('/status')).toMatchObject({ spans: 6, backlog: 0 });

    await node.kill();
    const heardMs = Date.now();
    const ingest = await collectorFor(context, env, '--role', 'ingest');
    const refused = talk();
    for (const { url } of [full, ingest]) {
      await expectUnavailable(await post(url, refused), /^Nothing was stored: ClickHouse at .* does not answer/);
      await expectUnavailable(await fetch(`${url}/healthz`), /does not answer/);
    }
    expect(await full.get('/status')).toMatchObject({
      spans: 6,
      fault: { message: expect.stringContaining('ClickHouse') },
    });
    expect((await run(context, {}, 'doctor', '--endpoint', full.url)).output).toContain('stores nothing new');
    await expect.poll(() => Date.now() - heardMs).toBeGreaterThan(LOST_AFTER_MS + 3000);

    await node.start();
    await deliver(ingest.url, refused);
    await expect.poll(async () => (await full.get('/conversations')).items).toHaveLength(2);

    node.freeze();
    const held = talk();
    await Promise.all([
      post(ingest.url, held).then((reply) => expectUnavailable(reply, /does not answer/)),
      expect(full.get('/status')).resolves.toMatchObject({ fault: { message: 'ClickHouse does not answer' } }),
    ]);
    node.thaw();
    await deliver(ingest.url, held);
    await expect.poll(() => full.get('/status')).toMatchObject({ spans: 18, backlog: 0, fault: null });
    for (const query of ['', '?status=withdrawn']) expect((await full.get(`/findings${query}`)).items).toEqual([]);
  });
});
