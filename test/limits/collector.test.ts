/** Odd input and the cheaper limits, through a real collector. bench/limits tries the costly ones. */

import { readFileSync } from 'node:fs';
import { get as httpGet } from 'node:http';
import { gzipSync } from 'node:zlib';
import protobuf from 'protobufjs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { LIMITS } from '../../collector/src/model/limits.js';
import { messageType } from '../../collector/src/otlp/protocol.js';
import { type Collector, startCollector } from '../support/collector.js';
import { otlpSpan, post, spansExport } from '../support/otlp-json.js';
import { repoRoot } from '../support/processes.js';
import { call, span, type TestSpan } from '../support/telemetry.js';
import { ODD_CASES, ODD_WORDS } from './odd-input.js';
import { readRoutes } from './read-routes.js';

const [user, worker] = [{ name: 'user' }, { name: 'worker' }];

let collector: Collector;
let paths: Parameters<typeof readRoutes>[0];
beforeAll(async () => {
  collector = await startCollector({ env: { NODE_OPTIONS: '--max-old-space-size=512' } });
  ({ paths } = await collector.get('/openapi.json'));
  for (const sent of ODD_CASES.flatMap(({ exports }) => exports)) {
    expect(await (await post(collector.url, sent)).json()).toEqual({});
  }
  await collector.caughtUp();
});
afterAll(() => collector.stop());

async function send(...spans: TestSpan[]) {
  expect(await (await post(collector.url, spansExport(spans))).json()).toEqual({});
  await collector.caughtUp();
}

const postBytes = (signal: string, type: string, body: Buffer) =>
  fetch(`${collector.url}/v1/${signal}`, {
    method: 'POST',
    headers: { 'content-type': `application/${type}`, 'content-encoding': 'gzip' },
    body: gzipSync(body, { level: 1 }),
  });

const search = async (q: string) =>
  (await collector.get(`/conversations?q=${encodeURIComponent(q)}`)).items.map(({ id }) => id);

async function expectReadable({ traceId, spanId }: TestSpan) {
  const { agents } = await collector.get(`/conversations/${traceId}`);
  const ids = {
    id: traceId,
    a: traceId,
    b: ODD_CASES[0].first.traceId,
    traceId,
    spanId,
    callId: `${traceId}-${spanId}`,
  };
  const routes = new Set(agents.flatMap((name) => readRoutes(paths, { ...ids, name })));
  const answers = await Promise.all(
    [...routes].map(async (route) => {
      const response = await fetch(collector.url + route);
      return { route, status: response.status, text: (await response.text()).slice(0, 200) };
    }),
  );
  const mayBeMissing = /\/findings\/|\/rules\/|\/agents\/unknown/;
  expect(
    answers.filter(({ route, status }) => status !== 200 && !(status === 404 && mayBeMissing.test(route))),
  ).toEqual([]);
}

describe('odd input', () => {
  test.each(ODD_CASES)('$name is a conversation on every route', async ({ first }) => {
    await expectReadable(first);
    expect(await search(first.traceId)).toEqual([first.traceId]);
  });

  test.each(ODD_WORDS.map((word, index) => ({ word: word.toWellFormed(), first: ODD_CASES[index].first })))(
    '$word is found, and comes back as a name and a key',
    async ({ word, first: { traceId, spanId } }) => {
      expect(await search(`said ${word}`)).toEqual([traceId]);
      expect(await collector.get(`/agents/${encodeURIComponent(word)}`)).toMatchObject({
        name: word,
        served: { calls: 1 },
      });
      const { attributes } = await collector.get(`/traces/${traceId}/spans/${spanId}`);
      expect(Object.entries(attributes)).toContainEqual([word, word]);
      const { items } = await collector.get(`/traces?attribute=${encodeURIComponent(`${word}=${word}`)}`);
      expect(items.map(({ id }) => id)).toEqual([traceId]);
    },
  );

  test('operators in a search are words or punctuation', async () => {
    const { client, spans } = call({ from: user, to: worker, at: 0, text: 'tea NOT coffee AND milk NEAR sugar' });
    await send(...spans);
    const finding = ['tea NOT coffee', 'tea AND', 'NEAR( tea milk )', '"tea not', 'tea*', '-tea', '^tea', "tea'; --"];
    for (const q of finding) expect(await search(q), q).toEqual([client.traceId]);
    for (const q of ['tea OR gin', 'words:tea', 'te%', 'te_', '*', '(', '\0', '\\'])
      expect(await search(q), q).toEqual([]);
  });

  test.each(['json', 'x-protobuf'])('invalid UTF-8 in %s costs only its own bytes', async (type) => {
    const { client } = call({ from: user, to: worker, at: 0, text: 'caf¤ latte' });
    const sent = otlpSpan(client);
    const ids = { traceId: Buffer.from(sent.traceId, 'hex'), spanId: Buffer.from(sent.spanId, 'hex') };
    const nest = (one: object) => ({ resourceSpans: [{ scopeSpans: [{ spans: [one] }] }] });
    const traces = messageType('traces');
    const body = Buffer.from(
      type === 'json'
        ? JSON.stringify(nest(sent))
        : traces.encode(traces.fromObject(nest({ ...sent, ...ids }))).finish(),
    );
    body.set([0xe9, 0xff], body.indexOf('¤'));
    expect((await postBytes('traces', type, body)).status).toBe(200);
    await collector.caughtUp();
    expect((await collector.get(`/conversations/${client.traceId}`)).title).toBe('caf\ufffd\ufffd latte');
  });
});

describe('past a limit', () => {
  const within = (field: number, bytes: Uint8Array) =>
    protobuf.Writer.create()
      .uint32((field << 3) | 2)
      .bytes(bytes)
      .finish();
  const emptyLogs = (count: number) => `{"resourceLogs":[{"scopeLogs":[{"logRecords":[{}${',{}'.repeat(count)}]}]}]}`;
  test.each([
    ['JSON values', 'json', () => Buffer.from(emptyLogs(20_000_000)), /over 5,000,000 values/],
    [
      'protobuf values',
      'x-protobuf',
      () => within(1, within(2, within(2, Buffer.alloc(2 * LIMITS.requestValues, '\x10\x01')))),
      /over 5,000,000 values/,
    ],
    ['records', 'json', () => Buffer.from(emptyLogs(LIMITS.requestRecords)), /over 100,000 records/],
  ])('a request with too many %s is refused', async (_, type, make, reason) => {
    const response = await postBytes('logs', type, make());
    expect(await response.text()).toMatch(reason);
    expect(response.status).toBe(413);
  });

  test('a message of 1 MB is whole, and a longer one than the limit is cut and marked', async () => {
    const [whole, long] = [2 ** 20, LIMITS.textCharacters].map((length) =>
      call({ from: user, to: worker, at: 0, text: 'word'.padEnd(1024).repeat(length / 1024), seenBy: 'client' }),
    );
    await send(whole.client, long.client);
    const partOf = async ({ traceId }: TestSpan) =>
      (await collector.get(`/conversations/${traceId}`)).steps[0].parts[0];
    const [kept, cut] = [await partOf(whole.client), await partOf(long.client)];
    expect([kept.text.length, kept.omitted]).toEqual([2 ** 20, undefined]);
    expect([cut.text.length, cut.omitted]).toEqual([2 ** 20, 'cut']);
  });

  test('data that is nested too deep is cut and marked', async () => {
    const deep = '['.repeat(50_000) + ']'.repeat(50_000);
    const attributes = {
      'a2ascope.request.body': `{"message":{"messageId":"m","role":"ROLE_USER","parts":[{"data":{"deep":${deep}}}]}}`,
      'a2ascope.request.headers': `{"deep":${deep}}`,
    };
    const { client, spans } = call({ from: user, to: worker, at: 0, attributes });
    await send(...spans);
    await expectReadable(client);
    expect((await collector.get(`/conversations/${client.traceId}`)).steps[0].parts[0].omitted).toBe('cut');
  });

  test('names, texts and lists of attributes are cut and marked, and no start of a secret is left', async () => {
    const many = Object.fromEntries(Array.from({ length: LIMITS.attributes }, (_, index) => [`key${index}`, 1]));
    const attributes = { text: ' '.repeat(LIMITS.textCharacters + 1), ...many };
    const sent = span(user, { name: `${' '.repeat(955)}sk-${'A1b2'.repeat(20)}`, attributes });
    await send(sent);
    const kept = await collector.get(`/traces/${sent.traceId}/spans/${sent.spanId}`);
    expect(kept.name.trim()).toBe('… [cut from 1,038 characters]');
    expect(kept.attributes.text.trim()).toBe('… [cut from 8,388,609 characters]');
    expect(Object.keys(kept.attributes)).toHaveLength(LIMITS.attributes);
    expect(kept.attributes['a2ascope.omitted']).toBe('cut');
  });

  test.each([`q=${'a'.repeat(1001)}`, 'limit=1001'])('a search or a page is refused (%#)', async (query) => {
    await expect(collector.get(`/conversations?${query}`)).rejects.toThrow(/: 400 .*1000/);
  });

  test('one live connection more is refused until another closes', async () => {
    const listen = () => new Promise((resolve) => httpGet(`${collector.url}/api/v1/events`, { agent: false }, resolve));
    const open = [];
    while (open.length <= LIMITS.liveConnections) open.push(await listen());
    expect(open.filter(({ statusCode }) => statusCode === 200)).toHaveLength(LIMITS.liveConnections);
    expect(open.at(-1)).toMatchObject({ statusCode: 429, headers: { 'retry-after': '5' } });
    for (const response of open) response.destroy();
    await expect.poll(async () => (await listen()).destroy().statusCode).toBe(200);
  });
});

test('docs/limits.md states every limit as the code has it', () => {
  const table = readFileSync(`${repoRoot}/docs/limits.md`, 'utf8');
  const stated = [...table.matchAll(/^\|[^|]*<!-- (\w+) --> \| ([\d,]+)( MiB)? \|/gm)].map(([, name, figure, unit]) => [
    name,
    Number(figure.replaceAll(',', '')) * (unit ? 2 ** 20 : 1),
  ]);
  const schemaOf = (wanted: string) =>
    paths['/api/v1/conversations'].get.parameters.find(({ name }) => name === wanted).schema;
  const ofApi = { searchCharacters: schemaOf('q').maxLength, pageItems: schemaOf('limit').maximum };
  expect(Object.fromEntries(stated)).toEqual({ ...LIMITS, ...ofApi });
});

test('nothing was set aside, and no worker died', () => {
  expect(collector.running.output()).not.toMatch(/could not|set aside|ended \(|Error/);
});
