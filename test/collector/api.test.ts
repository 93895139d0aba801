import { Ajv2020 } from 'ajv/dist/2020.js';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { type Collector, startCollector } from '../support/collector.js';
import { pairs, post, spansExport } from '../support/otlp-json.js';
import { artifactUpdate, call, EPOCH_MS, execution, root, task } from '../support/telemetry.js';

const [user, odd, plain] = [{ name: 'user' }, { name: '<b>a/b?</b> 天気' }, { name: 'plain' }];
const time = (offsetMs: number) => new Date(EPOCH_MS + offsetMs).toISOString();

const chunks = [task('t', 'working'), artifactUpdate('t', 'text'), task('t', 'failed')];
const prompt = root(user, 0, 500, { 'a2ascope.request.body': '{"prompt":"rich"}' });
const rich = call({
  from: user,
  to: odd,
  at: 10,
  under: prompt,
  method: 'SendStreamingMessage',
  taskId: 't',
  state: 'failed',
  chunks,
});

let collector: Collector;
beforeAll(async () => {
  collector = await startCollector();
  // Pairs of them start in the same millisecond, which paging must not trip over.
  const others = Array.from({ length: 6 }, (_, index) =>
    call({ from: user, to: plain, at: 1000 * (1 + (index >> 1)), text: `plain ${index}` }),
  );
  const executed = execution(rich.server, chunks, { thrown: 'no model' });
  await post(collector.url, spansExport([prompt, ...rich.spans, executed, ...others.flatMap(({ spans }) => spans)]));
  const log = { traceId: prompt.traceId, body: { stringValue: 'said' }, attributes: pairs({ level: 1 }) };
  await post(collector.url, { signal: 'logs', body: { resourceLogs: [{ scopeLogs: [{ logRecords: [log] }] }] } });
  const metric = { name: 'heat', gauge: { dataPoints: [{ asDouble: 1.5, timeUnixNano: '1000000' }] } };
  await post(collector.url, {
    signal: 'metrics',
    body: { resourceMetrics: [{ scopeMetrics: [{ metrics: [metric] }] }] },
  });
  await collector.caughtUp();
});
afterAll(() => collector.stop());

test('every JSON route answers as its OpenAPI description says', async () => {
  const { paths } = await collector.get('/openapi.json');
  await expect.poll(async () => (await collector.get('/findings')).items).not.toEqual([]);
  const [finding] = (await collector.get('/findings')).items;
  const values = {
    id: prompt.traceId,
    traceId: prompt.traceId,
    callId: `${prompt.traceId}-${rich.client.spanId}`,
    spanId: prompt.spanId,
    name: odd.name,
    a: prompt.traceId,
    b: prompt.traceId,
  };
  const ajv = new Ajv2020({ validateFormats: false });
  const checked: string[] = [];
  for (const [path, { get }] of Object.entries(paths)) {
    const schema = get?.responses[200].content?.['application/json']?.schema;
    if (!schema) continue;
    const known = path.includes('/findings/') ? finding : values;
    const required = (get.parameters ?? []).filter((one) => one.in === 'query' && one.required);
    const query = new URLSearchParams(required.map(({ name }) => [name, known[name]]));
    const filled = path.replace(/{(\w+)}/g, (_, name) => encodeURIComponent(known[name]));
    const reply = await fetch(`${collector.url}${filled}?${query}`);
    ajv.validate(schema, await reply.json());
    expect([reply.status, ajv.errors], path).toEqual([200, null]);
    checked.push(path);
  }
  const fixed = [
    'status',
    'conversations',
    'conversations/{id}',
    'traces/{traceId}',
    'agents',
    'findings',
    'alerts',
    'instances/{id}/commands',
  ];
  expect(checked).toEqual(expect.arrayContaining(['/healthz', ...fixed.map((path) => `/api/v1/${path}`)]));
  expect(Object.keys(paths)).toEqual(expect.arrayContaining(['/v1/traces', '/v1/metrics', '/v1/logs', '/metrics']));
});

test.each([
  ['conversations', 7],
  ['traces', 7],
  ['agents', 3],
  ['pairs', 2],
])('paging through /%s gives each item once', async (list, count) => {
  const paged = [];
  let cursor = '';
  do {
    const page = await collector.get(`/${list}?limit=1${cursor && `&cursor=${cursor}`}`);
    paged.push(...page.items);
    cursor = page.next;
  } while (cursor);
  expect(paged).toHaveLength(count);
  expect(paged).toEqual((await collector.get(`/${list}`)).items);
});

test.each([
  [{ agent: odd.name }, ['rich']],
  [{ agent: 'nobody' }, []],
  [{ status: 'failed' }, ['rich']],
  [{ errors: 'true' }, ['rich']],
  [{ q: 'plain', from: time(2050), to: time(2900) }, ['plain 2', 'plain 3']],
  [{ q: '', agent: '', to: '2026-01-01T01:00:00.900+01:00' }, ['rich']],
])('the filter %j finds %j', async (filter, titles) => {
  const { items } = await collector.get(`/conversations?${new URLSearchParams(filter)}`);
  expect(items.map((item) => item.title).sort()).toEqual(titles);
});

test("a call's raw views hold each side's chunks with their times", async () => {
  const { id, calls } = await collector.get(`/conversations/${prompt.traceId.toUpperCase()}`);
  const { views } = await collector.get(`/conversations/${id}/calls/${calls[0].id}/raw`);
  expect(views.map(({ side, agent }) => [side, agent])).toEqual([
    ['client', 'user'],
    ['server', odd.name],
    ['execution', odd.name],
  ]);
  expect(views[0].request.body).toBe(rich.client.attributes['a2ascope.request.body']);
  expect(views[0].chunks).toEqual(
    chunks.map((item, index) => ({ index, offsetMs: 26 + 24 * index, body: JSON.stringify(item) })),
  );
});

test.each([
  ['conversations?limit=0', 400, /limit/],
  ['conversations?from=yesterday', 400, /from/],
  [`conversations?from=${time(9)}&to=${time(1)}`, 400, /from must not be after to/],
  ['conversations?cursor=nonsense', 400, /cursor/],
  ['agents?cursor=nonsense', 400, /cursor/],
  ['conversations/nonsense', 404, /No conversation/],
  [`traces/${'1'.repeat(32)}`, 404, /No trace/],
  ['agents/nobody', 404, /No agent/],
  ['nothing', 404, /No route/],
])('%s is answered with %i and the reason', async (path, statusCode, reason) => {
  const reply = await fetch(`${collector.url}/api/v1/${path}`);
  expect([reply.status, await reply.json()]).toMatchObject([
    statusCode,
    { statusCode, message: expect.stringMatching(reason) },
  ]);
});

test('/metrics is Prometheus text', async () => {
  const { spans } = await collector.get('/status');
  expect(await (await fetch(`${collector.url}/metrics`)).text()).toContain(`\na2ascope_stored_spans ${spans}\n`);
});

test('a listener hears which conversation changed', async () => {
  const own = await startCollector();
  try {
    const events = await fetch(`${own.url}/api/v1/events`);
    await post(own.url, spansExport(rich.spans));
    let heard = '';
    for await (const text of events.body.pipeThrough(new TextDecoderStream())) {
      heard += text;
      if (heard.includes(prompt.traceId)) break;
    }
    expect(heard).toContain(`event: change\ndata: {"traceIds":["${prompt.traceId}"]}\n\n`);
  } finally {
    await own.stop();
  }
});
