import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import Sqlite from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { deliver } from '../../bench/reliability/traffic.js';
import { LOST_AFTER_MS } from '../../collector/src/model/instances.js';
import { describeInBrowser } from '../browser/harness.js';
import { openPipeline } from '../collector/pipeline.js';
import { heartbeatExport, post, spansExport } from '../support/otlp-json.js';
import { cliPath, launch } from '../support/processes.js';
import { call, EPOCH_MS } from '../support/telemetry.js';
import { canLimitFileSize, collectorFor, expectUnavailable, limitFileSize, newFolder, talk } from './staging.js';

const [user, agent] = [{ name: 'user' }, { name: 'agent' }];

const addSilence = (url: string) =>
  fetch(`${url}/api/v1/silences`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ matchers: [{ label: 'agent', value: 'x' }], reason: 'none', duration: '1h' }),
  });

describeInBrowser('a full disk', (open) => {
  test.runIf(canLimitFileSize)('is refused and shown, and passes with no agent taken for dead', async () => {
    const { url, get, running, caughtUp } = await collectorFor();
    await Promise.all([deliver(url, talk()), deliver(url, heartbeatExport({ name: 'search' }, 0))]);
    const heardMs = Date.now();
    await caughtUp();

    limitFileSize(running.child.pid, 1);
    const refused = talk();
    await expectUnavailable(await post(url, refused), /^Nothing was stored: the disk is full/);
    await expectUnavailable(await addSilence(url), /the disk is full/);
    expect(await get('/status')).toMatchObject({ spans: 6, fault: { message: expect.stringMatching(/disk is full/) } });
    const page = await open(`${url}/conversations`);
    const warning = page.getByText('Nothing new is being stored: the disk is full');
    await warning.waitFor();
    await page.getByText('Plan a trip').first().waitFor();
    await expect.poll(() => Date.now() - heardMs).toBeGreaterThan(LOST_AFTER_MS + 500);

    limitFileSize(running.child.pid, 'unlimited');
    await warning.waitFor({ state: 'detached' });
    expect((await get('/agents/search')).instances).toMatchObject([{ state: 'running' }]);
    expect((await post(url, refused)).status).toBe(200);
    await expect.poll(async () => (await get('/conversations')).items).toHaveLength(2);
    expect((await get('/findings')).items).toEqual([]);
  });
});

test('a locked database refuses every waiting request, while reads go on', async () => {
  const data = newFolder();
  const { url, get } = await collectorFor({ data });
  const other = new Sqlite(join(data, 'a2ascope.db')).exec('BEGIN EXCLUSIVE');
  await expectUnavailable(await post(url, talk()), /locked the database/);
  for (const reply of await Promise.all(Array.from({ length: 50 }, () => post(url, talk()))))
    await expectUnavailable(reply, /locked the database/);
  expect(await get('/status')).toMatchObject({ spans: 0, fault: { message: expect.stringContaining('locked') } });
  other.close();
  await expect.poll(async () => (await get('/status')).fault).toBeNull();
  expect((await post(url, talk())).status).toBe(200);
});

const WITH_DEFECT = { NODE_OPTIONS: `--require "${fileURLToPath(new URL('deadly-records.cjs', import.meta.url))}"` };

test('a worker that dies is started again, and a trace that keeps killing it is set aside', async () => {
  const data = newFolder();
  const { url, get, running } = await collectorFor({ data, env: WITH_DEFECT });
  await expectUnavailable(await post(url, { signal: 'traces', body: { deadlyRequest: true } }), /worker.*ended/);

  const [before, deadly, after] = ['before', 'deadly', 'after'].map((text, at) =>
    call({ from: user, to: agent, at, text, messageId: text }),
  );
  await deliver(url, spansExport([...before.spans, ...deadly.spans, ...after.spans]));
  const { traceId } = deadly.client;
  await expect
    .poll(() => get('/status'), { timeout: 50_000 })
    .toMatchObject({ spans: 6, backlog: 0, fault: null, setAside: [{ traceId }] });
  expect(running.output()).toContain(`Trace ${traceId} is stored, but could not be analysed`);
  expect((await get('/conversations')).items.map(({ title }) => title).sort()).toEqual(['after', 'before']);
  expect(() => new Sqlite(join(data, 'a2ascope.lock'), { timeout: 0 }).exec('BEGIN EXCLUSIVE')).toThrow(/locked/);
});

test('five deaths of the process are not held against the trace in hand, and six are', {
  timeout: 180_000,
}, async () => {
  const [data, copy] = [newFolder(), newFolder()];
  const { spans, client } = call({ from: user, to: agent, at: 0, text: 'lethal', messageId: 'lethal' });
  const first = await collectorFor({ data, env: WITH_DEFECT });
  // It may die between the commit and the reply.
  await post(first.url, spansExport(spans)).catch(() => {});
  expect((await first.running.exited).signal).toBe('SIGKILL');
  async function dieAgain() {
    const running = launch(process.execPath, [cliPath, 'serve', '--port', '0', '--data', data], { env: WITH_DEFECT });
    onTestFinished(() => running.stop('SIGKILL'));
    expect((await running.exited).signal).toBe('SIGKILL');
  }
  for (let death = 2; death <= 5; death++) await dieAgain();

  cpSync(data, copy, { recursive: true });
  const spared = await collectorFor({ data: copy });
  await expect.poll(() => spared.get('/conversations')).toMatchObject({ items: [{ title: 'lethal' }] });
  expect((await spared.get('/status')).setAside).toEqual([]);

  await dieAgain();
  const last = await collectorFor({ data, env: WITH_DEFECT });
  await expect.poll(() => last.get('/status')).toMatchObject({ backlog: 0, setAside: [{ traceId: client.traceId }] });
});

test('a trace that throws is listed, and gets another try at the next start', async () => {
  const pipeline = openPipeline();
  const { spans, client } = call({ from: user, to: agent, at: 0 });
  const { saveDerived } = pipeline.store;
  pipeline.store.saveDerived = () => Promise.reject(new RangeError('a secret'));
  await pipeline.send(spans);
  expect(await pipeline.query('findSetAside')).toMatchObject([
    { traceId: client.traceId, reason: 'Reading it threw RangeError' },
  ]);
  pipeline.store.saveDerived = saveDerived;
  pipeline.restartMonitor();
  await pipeline.catchUp();
  expect(await pipeline.query('findSetAside')).toEqual([]);
  expect(await pipeline.conversations()).toHaveLength(1);
});

test('a crash that was stored but not judged is judged after a restart, once', async () => {
  const pipeline = openPipeline();
  await pipeline.ingest(heartbeatExport(agent, 0, { 'a2ascope.exit': 'crash' }), EPOCH_MS);
  for (const atMs of [1000, 2000]) {
    pipeline.restartMonitor();
    await pipeline.tick(EPOCH_MS + atMs);
    expect((await pipeline.query('findFindings', {})).items).toMatchObject([
      { kind: 'agent-down', raisedAt: new Date(EPOCH_MS + 1000).toISOString() },
    ]);
  }
});

test('an instance that is kept waiting is not lost, while a silent one beside it is', async () => {
  const pipeline = openPipeline();
  for (const name of ['waiting', 'silent']) await pipeline.ingest(heartbeatExport({ name }, 0), EPOCH_MS);
  for (let nowMs = EPOCH_MS; nowMs < EPOCH_MS + 2 * LOST_AFTER_MS; nowMs += 2000) {
    await pipeline.tick(nowMs);
    pipeline.monitor().roster.heldUp(['waiting-1'], nowMs);
  }
  expect((await pipeline.query('findFindings', {})).items).toMatchObject([
    { kind: 'agent-down', agent: 'silent', confidence: 'confirmed' },
  ]);
});
