import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { conversation, deliver } from '../../bench/reliability/traffic.js';
import { copyStore } from '../../collector/src/copy/copy.js';
import { openClickHouseStore } from '../../collector/src/store/clickhouse/store.js';
import { readBookmark, saveBookmark } from '../../collector/src/store/copying.js';
import { openSqliteStore } from '../../collector/src/store/sqlite/store.js';
import { collectorFor, newFolder, runCli } from '../reliability/staging.js';
import { type ClickHouse, hasClickHouse, startClickHouse } from '../support/clickhouse.js';
import type { Collector } from '../support/collector.js';
import { heartbeatExport, spansExport } from '../support/otlp-json.js';
import { startPager } from '../support/pager.js';
import { repoRoot } from '../support/processes.js';
import { EPOCH_MS, span } from '../support/telemetry.js';

const KEEP = ['--retention', 'off', '--history-retention', 'off'];
const LONG = { timeout: 240_000 };

const fixture = (ending: string) => readFileSync(join(repoRoot, `test/fixtures/formats/1.${ending}`));

function folderOfFormat1(): string {
  const data = newFolder();
  writeFileSync(join(data, 'a2ascope.db'), gunzipSync(fixture('db.gz')));
  return data;
}

async function change({ url }: Collector, method: string, path: string, body: object = {}) {
  const headers = { 'content-type': 'application/json' };
  const reply = await fetch(`${url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
  expect(reply.status, await reply.text()).toBe(200);
}

/** Adds what the fixture lacks, and returns the conversations that are gone. */
async function fill(data: string, args: string[], nowMs: number): Promise<string[]> {
  const collector = await collectorFor({ data, args });
  // It would page later, whichever store it is in.
  await change(collector, 'PUT', '/rules/error-rate', {
    name: 'error-rate',
    type: 'error_rate',
    above: 0.5,
    enabled: false,
  });
  const talks = ['flaky', 'flaky', 'search', 'search', 'search'].map((worker, index) => {
    const spans = conversation('user', worker, nowMs + index);
    const usage = { 'gen_ai.request.model': 'gpt-4o', 'gen_ai.usage.input_tokens': 70 + index };
    const { emitter, traceId, spanId: parentSpanId, startMs, endMs } = spans.at(-1);
    const attributes = { 'gen_ai.operation.name': 'chat', ...usage };
    return [...spans, span(emitter, { traceId, parentSpanId, startMs, endMs, attributes })];
  });
  const [deleted, expired, pinned, exported] = talks.map(([{ traceId }]) => traceId);
  // More than are copied at once.
  const plain = Array.from({ length: 520 }, (_, index) => span({ name: 'cron' }, { startMs: EPOCH_MS + index }));
  await deliver(collector.url, spansExport([...talks.flat(), ...plain]));
  await deliver(collector.url, heartbeatExport({ name: 'doomed' }, 0, { 'a2ascope.exit': 'crash' }));
  await expect.poll(() => collector.get('/status')).toMatchObject({ backlog: 0, judging: 0 });
  await expect
    .poll(async () => (await collector.get('/deliveries')).items)
    .toContainEqual(expect.objectContaining({ status: 'sent', title: expect.stringContaining('doomed') }));

  const file = await collector.get(`/conversations/${exported}/export`);
  for (const id of [deleted, exported]) await change(collector, 'DELETE', `/conversations/${id}`);
  await change(collector, 'POST', '/imports', file);
  await change(collector, 'PUT', `/conversations/${pinned}/pin`);
  await change(collector, 'POST', '/mutes', { kind: 'task-stuck', agent: 'search' });
  const matchers = [{ label: 'agent', value: 'x' }];
  await change(collector, 'POST', '/silences', { matchers, reason: 'moving', duration: '1h' });
  await collector.stop();

  const store = openSqliteStore(data, 'write');
  await store.removeTraces([expired], 'expired', Date.now());
  await store.close();
  return [deleted, expired];
}

async function survey({ url, get, caughtUp }: Collector, goneIds: string[], nowMs: number) {
  await caughtUp();
  const range = `from=2020-01-01T00:00:00Z&to=${new Date(nowMs + 60_000).toISOString()}`;
  const idsOf = async (path: string, key = 'id') => (await get(path)).items.map((item) => item[key]);
  const conversations = [...(await idsOf('/conversations')), ...goneIds];
  const paths = [
    ...['/conversations', '/conversations?q=train', '/conversations?pinned=true', '/traces?limit=1000', '/logs'],
    ...['/findings', '/findings?grouped=false', '/mutes', '/rules', '/silences', '/deliveries'],
    ...['/pairs', '/series', '/metrics', '/agents'].map((path) => `${path}?${range}`),
    ...(await idsOf('/findings?grouped=false')).map((id) => `/findings/${id}`),
    ...(await idsOf(`/agents?${range}`, 'name')).flatMap((name) =>
      ['cards', `errors?${range}`, `history?${range}`].map((part) => `/agents/${name}/${part}`),
    ),
    ...conversations.flatMap((id) => [
      ...['', '/timeline', '/retention'].map((part) => `/conversations/${id}${part}`),
      `/traces/${id}`,
    ]),
  ];
  const replies = {
    spans: (await get('/status')).spans,
    alerts: (await get('/alerts')).items.map(({ id, rule, labels, since }) => ({ id, rule, labels, since })),
  };
  for (const path of paths) {
    const reply = await fetch(`${url}/api/v1${path}`);
    const text = await reply.text();
    if (!goneIds.some((id) => path.includes(id))) expect(reply.status, `${path}: ${text}`).toBe(200);
    // A cursor is the engine's own.
    replies[path] = { ...JSON.parse(text), next: undefined };
  }
  return replies;
}

describe.runIf(hasClickHouse())('a copy into ClickHouse', () => {
  let server: ClickHouse;
  beforeAll(async () => {
    server = await startClickHouse();
  });
  afterAll(() => server.stop());
  const copy = (data: string, url: string) => runCli('copy', '--data', data, '--clickhouse', url);

  test('of a store of format 1 says what that said', LONG, async () => {
    const [data, url] = [folderOfFormat1(), `${server.url}/old`];
    expect(await copy(data, url)).toEqual({
      code: 0,
      output: expect.stringMatching(/\[-+\] 0% of \d+ traces\n.*\[#+\] 100% of \d+ traces\n.*is whole/s),
    });
    const { get } = await collectorFor({ args: ['--clickhouse', url, ...KEEP] });
    for (const line of String(fixture('replies.jsonl')).trim().split('\n')) {
      const [path, recorded] = JSON.parse(line);
      const reply = await get(path);
      if (path === '/rules') reply.items = reply.items.filter(({ source }) => source === 'api');
      expect(reply, path).toMatchObject(recorded);
    }
  });

  test('goes on after a crash at any stage, and the API then answers alike', LONG, async ({ onTestFinished }) => {
    const pager = await startPager();
    onTestFinished(pager.stop);
    const [data, url, nowMs] = [folderOfFormat1(), `${server.url}/whole`, Date.now() - 600_000];
    const args = [...KEEP, '--webhook', pager.url];
    const goneIds = await fill(data, args, nowMs);
    const source = await collectorFor({ data, args });
    const before = await survey(source, goneIds, nowMs);
    expect(await copy(data, url)).toEqual({ code: 1, output: expect.stringContaining('Another collector is using') });
    await source.stop();
    const paged = [...pager.pages];

    // Each piece is stored, and then done again as if its bookmark had been lost.
    const target = await openClickHouseStore({ url });
    onTestFinished(() => target.close());
    for (let isOver = false; !isOver; ) {
      const pieces = copyStore(data, target, expect.unreachable);
      await pieces.next();
      const bookmark = await readBookmark(target);
      await pieces.next();
      await pieces.return(null);
      await saveBookmark(target, bookmark);
      const again = copyStore(data, target, expect.unreachable);
      await again.next();
      const { value } = await again.next();
      await again.return(null);
      isOver = value.stage === 'periods of figures' && value.done > 0;
    }
    const early = await runCli('serve', '--port', '0', '--clickhouse', url);
    expect(early).toEqual({ code: 1, output: expect.stringContaining('a copy into it is unfinished') });
    expect(await copy(folderOfFormat1(), url)).toEqual({ code: 1, output: expect.stringContaining('another store') });
    expect(await copy(data, url)).toEqual({ code: 0, output: expect.stringContaining(`holds ${before.spans} spans`) });

    const sqlite = openSqliteStore(data, 'read');
    const traceIds = before['/conversations'].items.map(({ id }) => id);
    const arrivalsIn = async (store) =>
      (await store.getTraces(traceIds))
        .flatMap(({ spans }) => spans.map((one) => `${one.spanId} ${one.arrivedMs}`))
        .sort();
    expect(await arrivalsIn(target)).toEqual(await arrivalsIn(sqlite));
    await sqlite.close();

    const after = await survey(await collectorFor({ args: ['--clickhouse', url, ...args] }), goneIds, nowMs);
    for (const [path, reply] of Object.entries(before)) expect.soft(after[path], path).toEqual(reply);
    expect(pager.pages).toEqual(paged);
  });
});
