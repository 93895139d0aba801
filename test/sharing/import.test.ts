import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { importFile } from '../../collector/src/import/import-file.js';
import { JsonScanner } from '../../collector/src/import/json-scanner.js';
import { readFile } from '../../collector/src/import/read-file.js';
import { messageType } from '../../collector/src/otlp/protocol.js';
import { openPipeline, type Pipeline } from '../collector/pipeline.js';
import { startCollector } from '../support/collector.js';
import { heartbeatExport, progressExport, spansExport } from '../support/otlp-json.js';
import { repoRoot, tempDir } from '../support/processes.js';
import { wireRecordings } from '../support/recordings.js';
import { artifactUpdate, call, EPOCH_MS, execution, span, statusUpdate, task } from '../support/telemetry.js';
import { cli } from './cli.js';
import { harEntry, harFile, jaegerFile, lengthPrefixed } from './files.js';

const [user, weather] = [{ name: 'user' }, { name: 'weather' }];
const chunks = [task('t', 'submitted'), artifactUpdate('t', '京都 is 😀'), statusUpdate('t', 'failed')];
const asked = call({
  from: user,
  to: weather,
  at: 0,
  method: 'SendStreamingMessage',
  text: 'Kyōto?',
  chunks,
  taskId: 't',
  state: 'failed',
});
const spans = [...asked.spans, execution(asked.server, chunks, { thrown: 'no station' })];
const otlp = spansExport(spans).body;
const lines = spans.map((one) => JSON.stringify(spansExport([one]).body));
const fixture = (name: string) => readFileSync(join(repoRoot, 'test/fixtures', name));

/** In small pieces, so that characters and tokens straddle them. */
async function* inPieces(file: string | Buffer, size = 97) {
  const bytes = Buffer.from(file);
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

async function read(file: string | Buffer) {
  const found = { formats: new Set(), spans: [], logs: [], metrics: [], problems: [] };
  for await (const piece of readFile(inPieces(file))) {
    if (piece.kind === 'problem') found.problems.push(piece.message);
    else for (const signal of ['spans', 'logs', 'metrics']) found[signal].push(...piece.batch[signal]);
    if (piece.kind === 'records') found.formats.add(piece.format);
  }
  return found;
}

async function importInto(pipeline: Pipeline, file: unknown) {
  let isDone = false;
  const text = typeof file === 'string' ? file : JSON.stringify(file);
  const imported = importFile(pipeline.store, pipeline.monitor(), inPieces(text, 65_536)).finally(() => {
    isDone = true;
  });
  for (; !isDone; await setImmediate()) await pipeline.catchUp();
  expect(pipeline.warnings).toEqual([]);
  return imported.then((outcome) => ('report' in outcome ? outcome.report : outcome));
}

const recordings = wireRecordings();
const recording = (name: string) => recordings.find((one) => one.name === name);
const harOf = (name: string) => harFile(recording(name).exchanges.map((one, index) => harEntry(one, 100 * index)));

describe('a file as people save it gives the same records', () => {
  const utf16 = (text: string) => Buffer.from(text, 'utf16le');
  const pretty = (text: string) => text.replace(/^.+$/gm, (line) => JSON.stringify(JSON.parse(line), null, '\t'));
  const SAVES: Record<string, (text: string) => string | Buffer> = {
    'with a BOM': (text) => `\ufeff${text}`,
    'as UTF-16': (text) => utf16(`\ufeff${text}\r\n`),
    'as big-endian UTF-16': (text) => utf16(`\ufeff${text}`).swap16(),
    'as UTF-16 without a BOM': (text) => utf16(text),
    'with blank lines': (text) => `\n\n${text.replaceAll('\n', '\n \n\n')}\n\n`,
    'pretty-printed with CRLF': (text) => pretty(text).replaceAll('\n', '\r\n'),
    gzipped: (text) => gzipSync(text),
    'gzipped twice, as UTF-16': (text) => gzipSync(gzipSync(utf16(`\ufeff${pretty(text)}`))),
    'in an array': (text) => `[\n${text.split('\n').join(',\n')}]`,
  };
  test.each([
    ['OTLP JSON', JSON.stringify(otlp)],
    ['JSON lines', lines.join('\n')],
    ["Jaeger's JSON", JSON.stringify(jaegerFile(spans))],
    ['a HAR', JSON.stringify(harOf('1.3.0-jsonrpc-failed-stream'))],
    ['an export', JSON.stringify(JSON.parse(fixture('exports/version-1.json').toString()))],
  ])('%s', async (_, text) => {
    const expected = await read(text);
    expect(expected).toMatchObject({ problems: [], spans: expect.arrayContaining([expect.anything()]) });
    for (const [how, save] of Object.entries(SAVES)) expect(await read(save(text)), how).toEqual(expected);
  });
});

test("JSON lines and Jaeger's download give the spans of the OTLP that they came from", async () => {
  const { spans: expected } = await read(JSON.stringify(otlp));
  expect(await read(lines.join('\n'))).toMatchObject({ spans: expected, formats: new Set(['otlp-json']) });
  expect(await read(JSON.stringify(jaegerFile(spans)))).toMatchObject({
    spans: expected,
    formats: new Set(['jaeger']),
  });
});

test("protobuf is read alone, gzipped, and in the file exporter's frames, where signals are mixed", async () => {
  const real = fixture('otlp/py1.1.0-stream-server.pb');
  const { spans: expected } = await read(fixture('otlp/py1.1.0-stream-server.json'));
  const idsOf = (list) => list.map(({ traceId, spanId, name }) => [traceId, spanId, name]);
  for (const file of [real, gzipSync(real), lengthPrefixed(real), gzipSync(lengthPrefixed(real))]) {
    const found = await read(file);
    expect([idsOf(found.spans), found.problems]).toEqual([idsOf(expected), []]);
  }
  const encode = (signal, body) => messageType(signal).encode(body).finish();
  const log = encode('logs', { resourceLogs: [{ scopeLogs: [{ logRecords: [{ body: { stringValue: 'said' } }] }] }] });
  const metrics = [{ name: 'sixteen.letters.', gauge: { dataPoints: [{ asDouble: 1.5 }] } }];
  const metric = encode('metrics', { resourceMetrics: [{ scopeMetrics: [{ metrics }] }] });
  expect(await read(lengthPrefixed(log, real, metric))).toMatchObject({
    ...{ spans: { length: expected.length }, logs: [{ body: 'said' }], problems: [] },
    metrics: [{ point: { values: { value: 1.5 } } }],
  });
  expect(await read(lengthPrefixed(log, real).subarray(0, -5))).toMatchObject({
    logs: [{ body: 'said' }],
    problems: [`byte ${log.length + 4}: the file ends inside this protobuf message`],
  });
});

describe('a damaged file gets its line and the cause', () => {
  const pretty = JSON.stringify(otlp, null, 2).split('\n');
  const withLine = (index: number, change: (line: string) => string) =>
    pretty.with(index, change(pretty[index])).join('\r\n');
  const second = (line: string) => [lines[0], '', line, lines[2]].join('\n');
  test.each([
    ['a line cut in a string', second(lines[1].slice(0, 5)), 2, 'line 3: the line ends inside a string'],
    [
      'a line cut after a bracket',
      second('{"resourceSpans":['),
      2,
      'line 3: the line ends before its JSON is complete',
    ],
    ['a line of text', second('panic: oops'), 2, 'line 3: expected a JSON object, but found "p"'],
    [
      'a bad id',
      second(lines[1].replace(asked.server.spanId, 'xyz')),
      2,
      /^line 3: resourceSpans\[0]\S+spans\[0]: spanId must be 8 bytes/,
    ],
    [
      'a last line that is cut',
      `${lines[0]}\n${lines[1].slice(0, -2)}`,
      1,
      'line 2: the file ends before its JSON is complete',
    ],
    [
      'a missing comma',
      withLine(6, (line) => line.replace(',', '')),
      0,
      'line 8: expected "," or "}", but found "\\""',
    ],
    [
      'a trailing comma',
      withLine(8, (line) => `${line},`),
      0,
      'line 10: expected a key in double quotes, but found "}"',
    ],
    [
      'Latin-1',
      Buffer.from(`${lines[2].replace(/[^ -~]/g, '')}\n{"a": "é"}`, 'latin1'),
      1,
      /^line 2: the text is not valid UTF-8/,
    ],
    ['gzip that is cut', gzipSync(lines.join('\n')).subarray(0, 30), 0, /gzip data is damaged/],
    ['other JSON', '\n{"name": "x"}', 0, /^line 2: this is not an a2ascope export, .* keys are "name"$/],
    ['snake case', '{"resource_spans": []}', 0, /lowerCamelCase/],
    ['CSV', 'id,status\n1,2', 0, /^this is not .*: it begins with "id,status/],
    ['a zip archive', 'PK\x03\x04', 0, /zip archive/],
    ['nothing', '', 0, 'the file is empty'],
    ['a HAR of other traffic', JSON.stringify(harFile([])), 0, /no A2A traffic/],
  ])('%s', async (_, file, spanCount, cause) => {
    const problems = [typeof cause === 'string' ? cause : expect.stringMatching(cause)];
    expect(await read(file)).toMatchObject({ spans: { length: spanCount }, problems });
  });

  test('the scanner takes exactly the objects that JSON.parse takes', () => {
    const edit = fc.tuple(fc.nat(), fc.nat(1), fc.constantFrom('', ...'{}[]",:\\ 0e-.\nx'));
    fc.assert(
      fc.property(fc.jsonValue(), fc.array(fc.jsonValue()), fc.option(edit), (other, list, change) => {
        let text = JSON.stringify({ other, list, pad: 'p'.repeat(600) });
        if (change)
          text =
            text.slice(0, change[0] % (text.length - 600)) +
            change[2] +
            text.slice((change[0] % (text.length - 600)) + change[1]);
        const scanner = new JsonScanner(['list']);
        const found = [...text.match(/[\s\S]{1,7}/g).flatMap((piece) => scanner.push(piece)), ...scanner.end()];
        let parsed: Record<string, unknown>;
        try {
          parsed = JSON.parse(text);
        } catch {
          expect(found.map(({ kind }) => kind)).toContain('damage');
          return;
        }
        const items = found.slice(0, -1).map(({ value }) => value);
        expect({ ...found.at(-1).value, ...(items.length > 0 && { list: items }) }).toEqual(parsed);
      }),
      { numRuns: 1000 },
    );
  });
});

describe('imported telemetry', () => {
  test('gives the conversation and findings that it gives live, and the same again when imported twice', async () => {
    const [live, history] = [openPipeline(), openPipeline()];
    await live.send(spans);
    await live.verdicts();
    const undated = (list) =>
      JSON.parse(JSON.stringify(list), (key, value) => (key === 'raisedAt' ? undefined : value));

    const startMs = Date.now();
    expect(await importInto(history, lines.join('\n'))).toMatchObject({
      newSpans: 3,
      conversationIds: [asked.client.traceId],
    });
    const once = await history.conversations();
    expect(once).toMatchObject([
      { findings: [{ kind: 'task-failed', raisedAt: expect.stringMatching(/^2026-01-01T/) }] },
    ]);
    expect(undated(once)).toEqual(undated(await live.conversations()));
    expect(await history.search('京都')).toEqual(['Kyōto?']);
    const [{ spans: stored }] = await history.store.getTraces([asked.client.traceId]);
    const { imported } = await history.query('getProvenance', asked.client.traceId);
    expect(Math.min(Date.parse(imported.at), ...stored.map(({ arrivedMs }) => arrivedMs))).toBeGreaterThanOrEqual(
      startMs,
    );

    const before = [await history.query('getStatus'), await history.query('findAgents', {}), imported, once];
    expect(await importInto(history, otlp)).toMatchObject({ newSpans: 0, changed: false });
    expect([
      await history.query('getStatus'),
      await history.query('findAgents', {}),
      (await history.query('getProvenance', asked.client.traceId)).imported,
      await history.conversations(),
    ]).toEqual(before);
  });

  test("from a moment ago joins no live conversation, and changes no live agent's name, health or cards", async () => {
    const pipeline = openPipeline();
    const [at, port] = [Date.now() - EPOCH_MS - 5000, 8002];
    const shared = { at, taskId: 't', contextId: 'c', attributes: { 'session.id': 's' } };
    const fetchOf = (to, version: string) => {
      const attributes = { 'url.full': `http://127.0.0.1:${port}/.well-known/agent-card.json` };
      return call({
        from: user,
        to,
        at,
        method: 'GetAgentCard',
        reply: { name: to.name, version, skills: [] },
        attributes,
      }).spans;
    };
    const liveCall = call({ from: user, to: { ...weather, port }, ...shared, state: 'completed' });
    const unanswered = call({ from: user, to: { name: 'unseen', port: 8003 }, at, seenBy: 'client' });
    await pipeline.send(liveCall.spans, unanswered.spans, fetchOf({ ...weather, port }, '1'));
    await pipeline.ingest(heartbeatExport(weather, 1));
    await pipeline.verdicts();
    const liveState = async () => ({
      conversations: await Promise.all(
        [liveCall, unanswered].map(({ client }) => pipeline.query('getConversation', client.traceId)),
      ),
      health: (({ health, healthReason, instances, openFindings }) => [health, healthReason, instances, openFindings])(
        await pipeline.query('getAgent', 'weather', {}),
      ),
      cards: await pipeline.query('findCards', 'weather'),
      readings: { ...(await pipeline.query('getReadings')), status: null },
      findings: await pipeline.query('findFindings', { imported: false }),
    });
    const before = await liveState();

    const failing = call({ from: user, to: { ...weather, port }, ...shared, state: 'failed' });
    const cut = call({ from: user, to: { ...weather, port }, at });
    const usurper = call({ from: user, to: { name: 'usurper', port: 8003 }, at: at - 1 });
    const late = span(weather, { traceId: liveCall.client.traceId });
    const exports = [
      spansExport([...failing.spans, ...usurper.spans, ...fetchOf({ ...weather, port }, '2'), late]),
      progressExport(cut.server),
      heartbeatExport(weather, 2, { 'a2ascope.exit': 'crash' }),
    ];
    const report = await importInto(pipeline, exports.map(({ body }) => JSON.stringify(body)).join('\n'));
    expect(report).toMatchObject({ liveRecords: 1, problems: [] });
    await pipeline.verdicts();
    expect(await liveState()).toEqual(before);
    expect(before.cards.items).toHaveLength(1);
    expect(await pipeline.query('getConversation', failing.client.traceId)).toMatchObject({
      status: 'failed',
      callCount: 1,
    });
    expect((await pipeline.query('getConversation', cut.client.traceId)).calls).toMatchObject([
      { open: false, lost: true },
    ]);
  });
});

test('an export without content keeps the calls that were read from ordinary OpenTelemetry', async () => {
  const http = {
    'http.method': 'POST',
    'http.host': 'desk:80',
    'http.target': '/rpc?q=secret',
    'http.status_code': 200,
  };
  const gateway = span(
    { name: 'gateway' },
    { kind: 'server', attributes: { ...http, endpoint: 'desk:80', 'a2a.method': 'message/send' } },
  );
  const request = span({ name: 'desk' }, { kind: 'server', name: 'POST /rpc', attributes: http });
  const handler = span(
    { name: 'desk' },
    {
      ...{ kind: 'server', scope: 'a2a-python-sdk', traceId: request.traceId, parentSpanId: request.spanId },
      name: 'a2a.server.request_handlers.default_request_handler_v2.DefaultRequestHandlerV2.on_message_send_stream',
    },
  );
  const [first, second] = [openPipeline(), openPipeline()];
  for (const id of (await importInto(first, spansExport([gateway, request, handler]).body)).conversationIds) {
    const { text } = await first.query('exportConversation', id, { content: false });
    expect(text).not.toContain('secret');
    await importInto(second, text);
  }
  const callsIn = async (pipeline: Pipeline) =>
    (await pipeline.conversations()).flatMap(({ calls }) =>
      calls.map(({ id, callee, method }) => [id, callee, method]),
    );
  expect(await callsIn(first)).toHaveLength(2);
  expect(await callsIn(second)).toEqual(await callsIn(first));
});

describe('a HAR', () => {
  test('of each recorded SDK and dialect gives each A2A exchange, decoded', async () => {
    for (const { name, exchanges } of recordings.filter(({ name }) => !/parse-error|method-not-found/.test(name))) {
      const found = await read(JSON.stringify(harOf(name)));
      expect([found.spans.length, found.problems], name).toEqual([exchanges.length, []]);
      expect(
        found.spans.filter(({ attributes }) => attributes['a2a.method.name'] === 'Unknown'),
        name,
      ).toEqual([]);
    }
  });

  test.each([
    ['0.3.14-jsonrpc-input-required', { status: 'completed', findings: [] }],
    ['1.3.0-rest-nonblocking-poll', { status: 'completed', findings: [] }],
    ['py1.1.0-jsonrpc-stream', { status: 'completed', findings: [] }],
    ['1.3.0-jsonrpc-failed-stream', { status: 'failed', findings: [{ kind: 'task-failed' }] }],
  ])('of %s is one conversation, and one after a second import', async (name, expected) => {
    const pipeline = openPipeline();
    await importInto(pipeline, harOf(name));
    expect(await importInto(pipeline, harOf(name))).toMatchObject({ format: 'har', changed: false });
    expect(await pipeline.conversations()).toMatchObject([expected]);
  });

  test('whose writer has put its numbers in quotes gives the same spans', async () => {
    const har = harOf('1.3.0-jsonrpc-failed-stream');
    const quoted = JSON.stringify(har, (_, value) => (typeof value === 'number' ? String(value) : value));
    expect(await read(quoted)).toEqual(await read(JSON.stringify(har)));
  });

  test('leaves its secrets and its other traffic behind, and a body that the browser left out is no fault', async () => {
    const [{ request, response }] = recording('1.3.0-jsonrpc-failed-stream').exchanges;
    const params = { ...request.body.params, metadata: { password: 'SECRET1' } };
    const headers = {
      ...request.headers,
      Cookie: 'sid=SECRET2',
      Authorization: 'Bearer SECRET3',
      'X-Api-Key': 'SECRET4',
    };
    const secretive = {
      request: { ...request, url: `${request.url}?access_token=SECRET5`, headers, body: { ...request.body, params } },
      response: { ...response, sse: '', headers: { ...response.headers, 'Set-Cookie': 'sid=SECRET6' } },
    };
    const login = { request: { method: 'POST', url: 'http://127.0.0.1:9/login', body: { user: 'SECRET7' } } };
    const entries = [secretive, login].map((one, index) => harEntry(one, index));
    Object.assign(entries[0].request, { cookies: [{ name: 'sid', value: 'SECRET8' }] });

    const pipeline = openPipeline();
    const { spans: count, conversationIds } = await importInto(pipeline, harFile(entries));
    const stored = JSON.stringify(await pipeline.store.getTraces(conversationIds));
    expect([count, stored.match(/SECRET\d/g)]).toEqual([1, null]);
    expect(stored).toContain('Bearer [redacted]');
    expect(await pipeline.conversations()).toMatchObject([{ title: 'throw', findings: [] }]);
  });
});

test('the command goes on past a bad file, shows progress on a large one, and says what it did', async () => {
  const [collector, folder] = [await startCollector(), tempDir()];
  onTestFinished(() => collector.stop().finally(folder.remove));
  const write = (name: string, content: string | Buffer) => {
    writeFileSync(join(folder.path, name), content);
    return join(folder.path, name);
  };
  const padding = { attributes: { padding: 'x'.repeat(10_000) } };
  const large = Array.from({ length: 300 }, () => JSON.stringify(spansExport([span(user, padding)]).body)).join('\n');
  const files = [
    join(folder.path, 'absent.json'),
    write('zipped.json', `PK\x03\x04${large}`),
    write('large.har', large),
    write('damaged.pb', `${lines.join('\n')}\n{"resourceSpans": \x1b[2J`),
  ];
  const { code, stdout, stderr } = await cli(collector, ['import', ...files]);
  expect(code).toBe(1);
  expect(stderr).toMatch(/absent.json: there is no such file\n[\s\S]*zipped.json: this is a zip archive/);
  expect(stderr).toMatch(/Importing 100% of 3.\d+ MB: \S+large.har\n/);
  expect(stderr).toContain('damaged.pb: line 4: expected a value, but found "\\u001b"');
  expect(stdout).toContain('large.har: OTLP JSON of 300 spans, with no A2A call.');
  expect(stdout).toContain(
    `of 3 spans, in 1 conversation. Could not be read: 1 part.\n  ${collector.url}/conversations/`,
  );
  expect((await collector.get('/findings')).items).toMatchObject([{ kind: 'task-failed', imported: true }]);

  const again = await cli(collector, ['import', '--json', '-'], gzipSync(lines.join('\n')));
  expect([again.code, JSON.parse(again.stdout)]).toMatchObject([
    0,
    { items: [{ file: '-', spans: 3, changed: false }] },
  ]);
});
