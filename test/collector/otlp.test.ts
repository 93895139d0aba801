import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { OTLPLogExporter } from '@opentelemetry/exporter-logs-otlp-proto';
import { OTLPMetricExporter } from '@opentelemetry/exporter-metrics-otlp-proto';
import { logs, metrics, resources } from '@opentelemetry/sdk-node';
import Sqlite from 'better-sqlite3';
import protobuf from 'protobufjs';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { decodeRequest } from '../../collector/src/otlp/decode.js';
import { type Collector, startCollector } from '../support/collector.js';
import { otlpSpan, post, spansExport } from '../support/otlp-json.js';
import { repoRoot, tempDir } from '../support/processes.js';
import { call, span } from '../support/telemetry.js';

const JSON_TYPE = 'application/json';
const PROTOBUF_TYPE = 'application/x-protobuf';
const service = { name: 'shop' };

let collector: Collector;
beforeAll(async () => {
  collector = await startCollector();
});
afterAll(() => collector.stop());

function send(body, type = JSON_TYPE, headers = {}, signal = 'traces') {
  return fetch(`${collector.url}/v1/${signal}`, {
    method: 'POST',
    headers: { 'content-type': type, ...headers },
    body,
  });
}
const withSpans = (...spans) => JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans }] }] });
const stored = async () => (await collector.get('/status')).spans;

describe('recordings of real exporters', () => {
  const folder = join(repoRoot, 'test/fixtures/otlp');
  const names = readdirSync(folder).flatMap((file) => (file.endsWith('.pb') ? file.slice(0, -3) : []));

  const decode = (file: string) =>
    decodeRequest({
      signal: 'traces',
      encoding: file.endsWith('.pb') ? 'protobuf' : 'json',
      gzipped: false,
      body: readFileSync(join(folder, file)),
    });

  // The two JavaScript files are of different runs.
  test.each(names.filter((name) => name.startsWith('py')))('%s is the same as JSON and as protobuf', (name) => {
    expect(decode(`${name}.pb`)).toEqual(decode(`${name}.json`));
  });

  test.each(readdirSync(folder))('%s is stored whole and once, plain or gzipped', async (file) => {
    const [body, type] = [readFileSync(join(folder, file)), file.endsWith('.pb') ? PROTOBUF_TYPE : JSON_TYPE];
    for (const reply of [await send(gzipSync(body), type, { 'content-encoding': 'gzip' }), await send(body, type)]) {
      expect([reply.status, reply.headers.get('content-type')]).toEqual([200, expect.stringContaining(type)]);
      expect(await reply.text()).toBe(type === JSON_TYPE ? '{}' : '');
    }
    const { spans } = decode(file).batch;
    expect(spans).not.toEqual([]);
    for (const { traceId, spanId, name, attributes } of spans) {
      const copies = (await collector.get(`/traces/${traceId}`)).spans.filter((span) => span.spanId === spanId);
      expect(copies).toMatchObject([{ name, attributes }]);
    }
  });

  test("an SDK's internal spans are stored, and make no conversation or agent", async () => {
    const alone = await startCollector();
    onTestFinished(() => alone.stop());
    const body = readFileSync(join(folder, 'py1.1.0-stream-server.pb'));
    await fetch(`${alone.url}/v1/traces`, { method: 'POST', headers: { 'content-type': PROTOBUF_TYPE }, body });
    await alone.caughtUp();
    expect((await alone.get('/status')).spans).toBeGreaterThan(0);
    expect([(await alone.get('/conversations')).items, (await alone.get('/agents')).items]).toEqual([[], []]);
  });
});

test("OpenTelemetry's own protobuf exporters deliver metrics and logs", async () => {
  const resource = resources.resourceFromAttributes({ 'service.name': 'bakery' });
  const reader = new metrics.PeriodicExportingMetricReader({
    exporter: new OTLPMetricExporter({ url: `${collector.url}/v1/metrics` }),
  });
  const views = [{ instrumentName: 'weight', aggregation: { type: metrics.AggregationType.EXPONENTIAL_HISTOGRAM } }];
  const meters = new metrics.MeterProvider({ resource, readers: [reader], views });
  const meter = meters.getMeter('oven');
  meter.createCounter('loaves').add(3, { kind: 'rye' });
  meter.createGauge('heat').record(0);
  meter.createHistogram('minutes', { advice: { explicitBucketBoundaries: [10] } }).record(12.5);
  meter.createHistogram('weight').record(2);
  await meters.shutdown();
  const { items } = await collector.get('/metrics?service=bakery');
  expect(items.sort((a, b) => a.name.localeCompare(b.name))).toMatchObject([
    { name: 'heat', type: 'gauge', points: [{ values: { value: 0 } }] },
    { name: 'loaves', type: 'sum', monotonic: true, attributes: { kind: 'rye' }, points: [{ values: { value: 3 } }] },
    { name: 'minutes', points: [{ values: { count: 1, sum: 12.5, bucketCounts: [0, 1], explicitBounds: [10] } }] },
    {
      name: 'weight',
      type: 'exponentialHistogram',
      points: [{ values: { count: 1, positive: { bucketCounts: [1] } } }],
    },
  ]);

  const processor = new logs.BatchLogRecordProcessor({
    exporter: new OTLPLogExporter({ url: `${collector.url}/v1/logs` }),
  });
  const loggers = new logs.LoggerProvider({ resource, processors: [processor] });
  loggers.getLogger('oven').emit({ severityNumber: 17, body: { burnt: [1, false] }, attributes: { rack: 2 } });
  await loggers.shutdown();
  expect((await collector.get('/logs')).items).toMatchObject([
    { service: 'bakery', traceId: null, severity: 'ERROR', body: { burnt: [1, false] }, attributes: { rack: 2 } },
  ]);
});

test('values come back as they were sent', async () => {
  const sent = otlpSpan(span(service));
  const attributes = [
    { key: '__proto__', value: { kvlistValue: { values: [{ key: 'polluted', value: { boolValue: true } }] } } },
    { key: 'big', value: { intValue: '9007199254740993' } },
    { key: 'small', value: { intValue: -4 } },
    { key: 'nan', value: { doubleValue: 'NaN' } },
    { key: 'text', value: { stringValue: 'a\0b\u0001' } },
    { key: 'empty', value: {} },
  ];
  const odd = {
    ...sent,
    traceId: sent.traceId.toUpperCase(),
    parentSpanId: '',
    startTimeUnixNano: '1767225600000000001',
    attributes,
    unknown: 1,
  };
  expect((await send(`\ufeff${withSpans(odd)}`, 'Application/JSON; charset=utf-8')).status).toBe(200);
  const [read] = (await collector.get(`/traces/${sent.traceId}`)).spans;
  expect(read).toMatchObject({ parentSpanId: null, startTimeUnixNano: '1767225600000000001' });
  expect(JSON.stringify(read.attributes)).toBe(
    '{"__proto__":{"polluted":true},"big":"9007199254740993","small":-4,"nan":"NaN","text":"a\\u0000b\\u0001","empty":null}',
  );
});

test('a repeated span counts once', async () => {
  const repeated = otlpSpan(span(service));
  const before = await stored();
  await Promise.all([send(withSpans(repeated, repeated)), send(withSpans(repeated))]);
  expect(await stored()).toBe(before + 1);
});

test('bad spans are refused one by one', async () => {
  const good = otlpSpan(span(service));
  let deep: object = { stringValue: 'x' };
  for (let level = 0; level < 100; level++) deep = { arrayValue: { values: [deep] } };
  const faults = [
    { traceId: 'xyz' },
    { spanId: '0'.repeat(16) },
    { startTimeUnixNano: 'noon' },
    { attributes: [{ key: 'k', value: deep }] },
  ];
  const before = await stored();
  const reply = await send(withSpans(...faults.map((fault) => ({ ...otlpSpan(span(service)), ...fault })), 7, good));
  expect(reply.status).toBe(200);
  expect(await reply.json()).toEqual({
    partialSuccess: {
      rejectedSpans: '5',
      errorMessage: expect.stringMatching(/spans\[0\]: traceId must be 16 bytes.*4 more/),
    },
  });
  expect(await stored()).toBe(before + 1);
});

test('protobuf gets its refusals and errors as protobuf', async () => {
  const field = (number: number, bytes: Uint8Array) =>
    protobuf.Writer.create()
      .uint32((number << 3) | 2)
      .bytes(bytes)
      .finish();
  const shortId = field(1, field(2, field(2, field(1, Buffer.from('short')))));
  const partial = protobuf.Reader.create(Buffer.from(await (await send(shortId, PROTOBUF_TYPE)).arrayBuffer()));
  expect([
    partial.uint32(),
    partial.uint32() > 0,
    partial.uint32(),
    partial.uint32(),
    partial.uint32(),
    partial.string(),
  ]).toEqual([...[0x0a, true, 0x08, 1, 0x12], expect.stringContaining('traceId must be 16 bytes')]);

  const reply = await send(Buffer.from([0x0a, 0xff, 0x01]), PROTOBUF_TYPE);
  const status = protobuf.Reader.create(Buffer.from(await reply.arrayBuffer()));
  expect([reply.status, reply.headers.get('content-type')]).toEqual([400, PROTOBUF_TYPE]);
  expect([status.uint32(), status.uint32(), status.uint32(), status.string()]).toEqual([
    0x08,
    3,
    0x12,
    expect.stringContaining('not OTLP protobuf'),
  ]);
});

const gzip = { 'content-encoding': 'gzip' };
test.each([
  ['broken JSON', () => send('{"resourceSpans":'), 400, /not valid JSON/],
  ['an array', () => send('[]'), 400, /must be an object/],
  ['a wrong shape', () => send('{"resourceSpans":{}}'), 400, /resourceSpans must be an array/],
  ['another signal', () => send('{"resourceLogs":[]}'), 400, /send it to \/v1\/logs/],
  ['snake case', () => send('{"resource_spans":[]}'), 400, /lowerCamelCase/],
  ['broken gzip', () => send('{}', JSON_TYPE, gzip), 400, /not valid gzip/],
  ['undeclared gzip', () => send(gzipSync('{}')), 400, /Content-Encoding: gzip/],
  [
    'too much, once inflated',
    () => send(gzipSync(Buffer.alloc(65 * 2 ** 20, ' ')), JSON_TYPE, gzip),
    413,
    /once decompressed/,
  ],
  ['another type', () => send('{}', 'text/plain'), 415, /application\/json or/],
  ['another compression', () => send('{}', JSON_TYPE, { 'content-encoding': 'br' }), 415, /gzip/],
  ['a GET', () => fetch(`${collector.url}/v1/traces`), 405, /POST/],
])('%s is refused with the reason', async (_, request, status, reason) => {
  const reply = await request();
  expect([reply.status, (await reply.json()).message]).toEqual([status, expect.stringMatching(reason)]);
});

test.each(['traces', 'metrics', 'logs'])('an empty request for %s succeeds', async (signal) => {
  expect([
    (await send('{}', JSON_TYPE, {}, signal)).status,
    (await send('', PROTOBUF_TYPE, {}, signal)).status,
  ]).toEqual([200, 200]);
});

describe('200 means committed', () => {
  const conversation = () => spansExport(call({ from: service, to: { name: 'agent' }, at: 0 }).spans);

  test('what was acknowledged survives SIGKILL', async () => {
    const data = tempDir();
    onTestFinished(data.remove);
    const first = await startCollector({ data: data.path });
    const replies = await Promise.all(Array.from({ length: 20 }, () => post(first.url, conversation())));
    await first.stop('SIGKILL');
    expect(replies.map((reply) => reply.status)).toEqual(Array(20).fill(200));

    const second = await startCollector({ data: data.path });
    onTestFinished(() => second.stop());
    await second.caughtUp();
    expect((await second.get('/status')).spans).toBe(40);
    expect((await second.get('/conversations')).items).toHaveLength(20);
  });

  test('a locked store asks for a retry, is still read, and recovers', async () => {
    const data = tempDir();
    onTestFinished(data.remove);
    const locked = await startCollector({ data: data.path });
    onTestFinished(() => locked.stop());
    const other = new Sqlite(join(data.path, 'a2ascope.db')).exec('BEGIN IMMEDIATE');
    const request = conversation();
    const reply = await post(locked.url, request);
    expect([reply.status, reply.headers.get('retry-after')]).toEqual([503, '1']);
    expect((await reply.json()).message).toBe('Nothing was stored: another program has locked the database');
    expect((await locked.get('/status')).spans).toBe(0);
    other.close();
    expect((await post(locked.url, request)).status).toBe(200);
    expect((await locked.get('/status')).spans).toBe(2);
  });
});
