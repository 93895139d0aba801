import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openSqliteStore } from '../../collector/src/store/sqlite/store.js';
import { startCollector } from '../support/collector.js';
import { post, progressExport, spansExport } from '../support/otlp-json.js';
import { cliPath, freePort, launch, tempDir } from '../support/processes.js';
import { EPOCH_MS, type TestSpan } from '../support/telemetry.js';
import { ask, DAY_MS, failing } from './harness.js';
import { filesWith, newWord, packedTraces, plainTrace } from './remnants.js';

const PATIENCE = { timeout: 60_000, interval: 100 };

async function open(args: string[], env?: Record<string, string>) {
  const data = tempDir();
  const collector = await startCollector({ data: data.path, args, env });
  onTestFinished(async () => {
    await collector.stop();
    data.remove();
  });
  const request = (method: string, path: string) => fetch(`${collector.url}/api/v1${path}`, { method });
  return {
    ...{ ...collector, folder: data.path, request },
    async send(...spans: TestSpan[][]) {
      expect((await post(collector.url, spansExport(spans.flat()))).status).toBe(200);
      await collector.caughtUp();
    },
    ids: async (query = '') => (await collector.get(`/conversations?${query}`)).items.map(({ id }) => id),
  };
}

test('a deleted conversation leaves no word in search, the API or any file', async () => {
  const settings = tempDir();
  onTestFinished(settings.remove);
  const file = join(settings.path, 'a2ascope.yaml');
  const rules = [{ name: 'failures', type: 'finding', kinds: ['task-failed'], for: '0', min_calls: 1 }];
  // Nothing listens there, so the message waits in the outbox.
  const channels = [
    { name: 'hook', type: 'webhook', url: `http://127.0.0.1:${await freePort()}`, include_content: true },
  ];
  writeFileSync(file, JSON.stringify({ rules, channels }));
  const collector = await open(['--group-wait', '0', '--config', file]);
  const { folder, get, request } = collector;
  expect(await get('/retention')).toMatchObject({ retentionMs: 30 * DAY_MS, maxBytes: 10e9, overCap: false });

  const words = Array.from({ length: 4 }, newWord);
  const [title, lastWords, long, late] = words;
  const shared = newWord();
  const now = { at: Date.now() - EPOCH_MS, contextId: 'c' };
  const first = failing(`${title} please`, `No ${lastWords}`, now);
  const turns = [ask(`${randomBytes(40_000).toString('hex')} ${long} end`, now), ask(shared, now)];
  const unfinished = ask(late, now);
  const other = ask(shared);
  const bystanders = () => Array.from({ length: 30 }, () => ask(newWord()).spans).flat();
  await collector.send(bystanders(), first.spans, other.spans);
  await vi.waitUntil(async () => (await get('/deliveries')).items.some(({ attempts }) => attempts > 0), PATIENCE);
  for (const turn of turns) await collector.send(turn.spans, bystanders());
  await post(collector.url, progressExport(unfinished.client));
  await collector.caughtUp();

  const told = async () => {
    const store = openSqliteStore(folder, 'read');
    const { deliveries } = await store.getOpenAlerting();
    await store.close();
    return [await get('/findings'), await get('/alerts'), deliveries].map((one) => JSON.stringify(one));
  };
  expect(await told()).toEqual(Array(3).fill(expect.stringContaining(lastWords)));
  const traces = words.flatMap((word) => [[plainTrace(word)], packedTraces(folder, word)]);
  for (const pieces of traces) expect(filesWith(folder, pieces)).not.toEqual([]);

  const deletion = await (await request('DELETE', `/conversations/${turns[0].id}`)).json();
  expect(deletion.erased).toBe(true);
  expect(deletion.traceIds.sort()).toEqual([first, ...turns, unfinished].map(({ id }) => id).sort());
  expect(filesWith(folder, traces.flat())).toEqual([]);
  expect(await told()).toEqual(Array(3).fill(expect.stringContaining('[words left out]')));
  for (const word of words) expect(await collector.ids(`q=${word}`)).toEqual([]);
  expect(await collector.ids(`q=${shared}`)).toEqual([other.id]);
  for (const path of [`/conversations/${first.id}`, `/traces/${first.id}`])
    expect((await request('GET', path)).status).toBe(404);
  expect(await get(`/conversations/${first.id}/retention`)).toMatchObject({ removed: { reason: 'deleted' } });

  // Neither a span that ends later nor what was in memory brings anything back.
  await collector.send(unfinished.spans, failing('another', 'fault').spans);
  await vi.waitUntil(async () => (await get('/status')).judging === 0, PATIENCE);
  await collector.running.stop();
  expect(filesWith(folder, traces.flat())).toEqual([]);
}, 120_000);

test('conversations expire by themselves unless they are pinned, and an expired one can still be deleted', async () => {
  const collector = await open([], { A2ASCOPE_RETENTION: '1s', A2ASCOPE_MAX_SIZE: 'off' });
  const { get, request } = collector;
  const word = newWord();
  const [pinned, doomed] = [ask('pinned', { state: 'input-required', contextId: 'c' }), failing('doomed', word)];
  await collector.send(pinned.spans);
  expect(await (await request('PUT', `/conversations/${pinned.id}/pin`)).json()).toMatchObject({ pinned: true });
  const taskId = pinned.client.attributes['a2a.task.id'] as string;
  await collector.send(ask('done', { taskId, continues: true, contextId: 'c', at: 1000 }).spans);
  await collector.send(doomed.spans);
  await expect.poll(() => collector.ids(), PATIENCE).toEqual([pinned.id]);
  expect([await collector.ids('pinned=true'), await collector.ids('pinned=false')]).toEqual([[pinned.id], []]);
  expect(await get('/retention')).toMatchObject({ retentionMs: 1000, maxBytes: null });

  expect(filesWith(collector.folder, [plainTrace(word)])).not.toEqual([]);
  expect((await request('DELETE', `/conversations/${doomed.id}`)).status).toBe(200);
  expect(filesWith(collector.folder, [plainTrace(word)])).toEqual([]);

  await request('DELETE', `/conversations/${pinned.id}/pin`);
  await expect.poll(() => collector.ids(), PATIENCE).toEqual([]);
  for (const [method, path] of [
    ['DELETE', 'nonsense'],
    ['PUT', `${'0'.repeat(32)}/pin`],
    ['GET', 'nonsense/retention'],
  ])
    expect((await request(method, `/conversations/${path}`)).status).toBe(404);
}, 120_000);

test('it says when open conversations alone are over the cap, until they are not', async () => {
  const collector = await open(['--max-size', '2MB']);
  const big = ask('big', { state: 'input-required', attributes: { note: randomBytes(1_500_000).toString('base64') } });
  await collector.send(big.spans);
  await collector.running.waitFor(/Pinned and open conversations keep the store at [\d.]+ MB, over its cap of 2 MB/);
  await expect.poll(() => collector.get('/retention'), PATIENCE).toMatchObject({ overCap: true });
  await collector.request('DELETE', `/conversations/${big.id}`);
  await vi.waitUntil(async () => {
    const { overCap, bytes } = await collector.get('/retention');
    return !overCap && bytes < 2e6;
  }, PATIENCE);
}, 120_000);

test('a size without a unit is refused', async () => {
  const running = launch(process.execPath, [cliPath, 'serve', '--port', '0', '--max-size', '500']);
  expect((await running.exited).code).not.toBe(0);
  expect(running.output()).toContain('--max-size must be a size such as 500MB');
});
