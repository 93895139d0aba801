import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { redactValue } from '../../collector/src/otlp/redact.js';
import { decompress } from '../../collector/src/store/sqlite/compression.js';
import { createContentFilter } from '../../sdk/src/record/content.js';
import { startCollector } from '../support/collector.js';
import { pairs, post, spansExport } from '../support/otlp-json.js';
import { tempDir } from '../support/processes.js';
import { wireRecordings } from '../support/recordings.js';
import { call, message, newSpanId, newTraceId } from '../support/telemetry.js';

const KEY = `sk-PLANTED${'1'.repeat(24)}`;
/** Only its name shows that this is a secret. */
const WORD = 'plantedword';
const SAFE = 'lighthouse';

const planted = {
  note: `${SAFE} ${KEY}`,
  'db.password': WORD,
  'http.request.header.authorization': [`Bearer ${WORD}`],
  'http.request.header.x-session': [WORD],
  'url.full': `https://me:${WORD}@peer.example/rpc?api_key=${WORD}`,
  'input.value': JSON.stringify({ messages: [{ apiKey: WORD, text: SAFE }] }),
  nested: { client_secret: WORD },
  [KEY]: 1,
};

/** The files' bytes, and all that is compressed in them. */
function contentsOf(folder: string): string {
  const files = readdirSync(folder).map((name) => join(folder, name));
  const texts = files.map((file) => readFileSync(file, 'latin1'));
  const database = new Database(
    files.find((_, index) => texts[index].length > 8192 && texts[index].startsWith('SQLite')),
  );
  for (const table of database.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").pluck().all()) {
    for (const blob of database.prepare(`SELECT * FROM "${table}"`).raw().all().flat().filter(Buffer.isBuffer)) {
      try {
        texts.push(String(decompress(blob)));
      } catch {
        // Not every blob is compressed.
      }
    }
  }
  database.close();
  return texts.join();
}

test('secrets in foreign OTLP and in imports reach neither the files, the API nor the log', async () => {
  const data = tempDir();
  const collector = await startCollector({ data: data.path });
  onTestFinished(() => collector.stop().then(data.remove));
  const accepted = async (reply: Promise<Response>) => expect((await reply).status).toBe(200);
  const importFile = (file: object) =>
    accepted(fetch(`${collector.url}/api/v1/imports`, { method: 'POST', body: JSON.stringify(file) }));

  const attributes = pairs(planted);
  const [resource, scope] = [
    { attributes: pairs({ 'service.name': 'foreign', ...planted }) },
    { name: KEY, attributes },
  ];
  const ids = { traceId: newTraceId(), spanId: newSpanId() };
  const timeUnixNano = `${Date.now()}000000`;
  const span = { ...ids, name: KEY, status: { code: 2, message: `token=${WORD}` }, attributes };
  const spans = [{ ...span, events: [{ name: KEY, attributes }], links: [{ ...ids, attributes }] }];
  const logRecords = [{ ...ids, body: { stringValue: `password: ${WORD}` }, attributes }];
  const metrics = [{ name: 'm', description: KEY, gauge: { dataPoints: [{ asInt: 1, timeUnixNano, attributes }] } }];
  const exports = {
    traces: { resourceSpans: [{ resource, scopeSpans: [{ scope, spans }] }] },
    logs: { resourceLogs: [{ resource, scopeLogs: [{ scope, logRecords }] }] },
    metrics: { resourceMetrics: [{ resource, scopeMetrics: [{ scope, metrics }] }] },
  };
  for (const [signal, body] of Object.entries(exports)) await accepted(post(collector.url, { signal, body }));

  const { client } = call({ from: { name: 'a' }, to: { name: 'b' }, at: 0 });
  Object.assign(client.attributes, {
    'a2ascope.request.body': JSON.stringify({ message: message('m1', `${SAFE} ${KEY}`), token: WORD }),
    'a2ascope.request.headers': JSON.stringify({ authorization: `Basic ${WORD}`, cookie: WORD }),
  });
  await accepted(post(collector.url, spansExport([client])));
  await collector.caughtUp();

  const [exportedId, jaegerId] = [newTraceId(), newTraceId()];
  const exported = JSON.stringify(await collector.get(`/conversations/${client.traceId}/export`));
  const file = JSON.parse(exported.replaceAll(client.traceId, exportedId).replaceAll('[redacted]', KEY));
  await importFile({ ...file, names: [{ alias: KEY, name: KEY, instanceId: null, cardName: null, sinceMs: 0 }] });
  const tags = [{ key: 'password', type: 'string', value: WORD }];
  const process = { serviceName: 'old' };
  const jaegerSpan = {
    traceID: jaegerId,
    spanID: newSpanId(),
    operationName: KEY,
    startTime: 1,
    duration: 1,
    tags,
    process,
  };
  await importFile({ data: [{ traceID: jaegerId, spans: [jaegerSpan] }] });

  const paths = [
    ...[ids.traceId, client.traceId, exportedId, jaegerId].map((id) => `/traces/${id}`),
    ...['/logs', '/metrics', '/conversations', '/agents', `/conversations/${client.traceId}`],
  ];
  const replies = JSON.stringify(await Promise.all(paths.map(collector.get)));
  await collector.running.stop();
  for (const text of [replies, contentsOf(data.path)]) {
    expect(text).toContain(`${SAFE} [redacted]`);
    expect(text.match(/.{0,60}planted/gi)).toBeNull();
  }
  expect(collector.running.output()).not.toMatch(/planted/i);
});

test('what an SDK sends comes through unchanged', () => {
  const filter = createContentFilter();
  const secured = { securitySchemes: { apiKey: { type: 'apiKey', name: 'key' } }, security: [{ bearer: ['read'] }] };
  const sent = wireRecordings().flatMap(({ exchanges }) =>
    exchanges.map(({ request, response }) => ({
      'gen_ai.usage.input_tokens': 12,
      'a2ascope.request.headers': JSON.stringify(
        filter.redactor.headers({ ...request.headers, authorization: 'Bearer a' }),
      ),
      'a2ascope.request.body': filter.payload(request.body),
      'a2ascope.response.body': request.url.includes('.well-known')
        ? filter.card({ ...response.body, ...secured })
        : filter.payload(response?.body),
      'a2ascope.error.message': filter.errorText(`${planted['url.full']} ${planted['input.value']} TOKEN=${KEY}`),
    })),
  );
  expect(sent.map(redactValue)).toEqual(sent);
});

test.each([
  ['an escaped name', `{"\\u0074oken":"${WORD}"}`],
  ['a space before the colon', `{"jwt" :"${WORD}"}`],
  ['a name with a quote', `{"to\\"ken":"${WORD}"}`],
  ['a name that ends in a backslash', `{"jwt\\\\":"${WORD}"}`],
  ['escaped slashes', `{"see":"https:\\/\\/hooks.slack.com\\/services\\/${WORD}"}`],
  ['a tab after a label', JSON.stringify({ note: `password\t: ${WORD}` })],
  ['JSON twice within JSON', JSON.stringify({ note: `{\\"token\\":\\"${WORD}\\"}` })],
  ['JSON that was cut', `{"note":"a","api_key":"${WORD}`],
])('JSON is not let through unparsed when it hides a secret behind %s', (_, text) => {
  expect(redactValue({ text }).text).not.toContain(WORD);
});
