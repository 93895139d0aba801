import { expect, test } from 'vitest';
import { pairs, progressExport } from '../support/otlp-json.js';
import { artifactUpdate, call, EPOCH_MS, message, span, task } from '../support/telemetry.js';
import { inside } from './host-spans.js';
import { openPipeline, type Pipeline } from './pipeline.js';

const [user, planner, maps] = [{ name: 'user' }, { name: 'planner' }, { name: 'maps' }];
const time = (offsetMs: number) => new Date(EPOCH_MS + offsetMs).toISOString();

test('conversations are filtered by duration, and by the two ends of one call', async () => {
  const pipeline = openPipeline();
  const long = call({ from: user, to: planner, at: 0, tookMs: 5000, text: 'long' });
  await pipeline.send(
    long.spans,
    call({ from: planner, to: maps, at: 10, under: long.server }).spans,
    call({ from: user, to: maps, at: 9000, text: 'short' }).spans,
  );
  const titles = async (query: object) =>
    (await pipeline.query('findConversations', query)).items.map(({ title }) => title);
  expect(await titles({ minDurationMs: 5000 })).toEqual(['long']);
  expect(await titles({ minDurationMs: 100, maxDurationMs: 100 })).toEqual(['short']);
  expect(await titles({ caller: 'user', callee: 'maps' })).toEqual(['short']);
  expect(await titles({ caller: 'planner' })).toEqual(['long']);
  expect(await titles({ callee: 'maps', caller: '' })).toEqual(['short', 'long']);
  await expect(titles({ minDurationMs: 2, maxDurationMs: 1 })).rejects.toThrow('minDurationMs must not be more');
});

async function snippets(pipeline: Pipeline, q: string) {
  const { items } = await pipeline.query('findConversations', { q });
  return items.map(({ snippet }) => snippet?.map(({ text, match }) => (match ? `[${text}]` : text)).join(''));
}

test('any id finds its conversation', async () => {
  const pipeline = openPipeline();
  const about = { from: user, to: maps, taskId: 'task_01H/9', contextId: 'ctx-5f2a' };
  const sent = call({ ...about, at: 0, messageId: 'ask-1', state: 'working' });
  const poll = call({
    ...about,
    at: 500,
    method: 'GetTask',
    state: 'completed',
    reply: task(about.taskId, 'completed', { says: message('answer-2', 'Turn left at the mill') }),
  });
  await pipeline.send(sent.spans, poll.spans, call({ from: user, to: maps, at: 900 }).spans);
  for (const id of [
    sent.client.traceId,
    poll.client.traceId.toUpperCase(),
    about.taskId,
    about.contextId,
    'ask-1',
    'answer-2',
  ]) {
    expect(await snippets(pipeline, ` ${id}\n`)).toEqual([`Id [${id}]`]);
  }
  expect(await snippets(pipeline, `00-${poll.client.traceId}-${poll.client.spanId}-01`)).toHaveLength(1);
  expect(await snippets(pipeline, 'mill')).toEqual(['Turn left at the [mill]']);
});

test.each([
  ['Un CAFÉ à Zürich,\n\nvite', 'zurich cafe', 'Un [CAFÉ] à [Zürich], vite'],
  ['red wine, or a red car', '"red car"', 'red wine, or a [red car]'],
  ['明日の東京の天気は？', '東京の', '明日の[東京の]天気は？'],
  ['明日の東京の天気は？', '京', '明日の東[京]の天気は？'],
  ['<b>bold</b> move', 'bold', '<b>[bold]</b> move'],
  [
    `${'hay '.repeat(50_000)}needle ${'straw '.repeat(100)}`,
    'needle',
    expect.stringMatching(/^…(hay ){12}\[needle\] (straw ){24}s…$/),
  ],
  [`${'😀'.repeat(99)}!x ${'😀'.repeat(200)}`, 'x', expect.stringMatching(/^…😀+!\[x\] 😀+…$/u)],
])('a snippet marks what matched (%#)', async (text, q, expected) => {
  const pipeline = openPipeline();
  await pipeline.send(call({ from: user, to: maps, at: 0, text }).spans);
  expect(await snippets(pipeline, q)).toEqual([expected]);
  expect(await snippets(pipeline, '')).toEqual([undefined]);
});

test('a snippet comes from the text with most of the words, be it an error or a stream that is still open', async () => {
  const pipeline = openPipeline();
  const chunks = [task('t', 'working'), artifactUpdate('t', 'the north '), artifactUpdate('t', 'bridge is shut', true)];
  const streamed = call({
    from: user,
    to: maps,
    at: 0,
    text: 'which bridge?',
    method: 'SendStreamingMessage',
    taskId: 't',
    chunks,
  });
  await pipeline.ingest(progressExport(streamed.client, 0, [0, 3]));
  await pipeline.send(
    call({ from: user, to: maps, at: 10, error: { layer: 'http', type: '503', message: 'Out of tiles' } }).spans,
  );
  expect(await snippets(pipeline, 'bridge north')).toEqual(['the [north] [bridge] is shut']);
  expect(await snippets(pipeline, 'tiles')).toEqual(['503 Out of [tiles]']);
});

test('traces are filtered by service, time, duration, error and attribute, and logs by trace', async () => {
  const pipeline = openPipeline();
  const slow = span(planner, { name: 'slow', endMs: EPOCH_MS + 900 });
  const query = `SELECT * FROM roads WHERE name = '${'x'.repeat(100)}'`;
  const failed = span(maps, {
    name: 'failed',
    startMs: EPOCH_MS + 1000,
    attributes: { 'error.type': 'E', note: { rows: 3 } },
  });
  await pipeline.send(slow, inside(slow, { query, rows: 3, tags: ['a', 'b'] }), failed);
  for (const [filter, names] of [
    [{ service: 'maps' }, ['failed']],
    [{ errors: true }, ['failed']],
    [{ errors: false }, ['slow']],
    [{ minDurationMs: 11 }, ['slow']],
    [{ maxDurationMs: 10 }, ['failed']],
    [{ from: time(1000) }, ['failed']],
    [{ to: time(0) }, ['slow']],
    [{ attribute: 'rows' }, ['slow']],
    [{ attribute: 'rows = 3' }, ['slow']],
    [{ attribute: 'rows=4' }, []],
    [{ attribute: 'tags=b' }, ['slow']],
    [{ attribute: `query=${query}` }, ['slow']],
    [{ attribute: 'service.instance.id=maps-1' }, ['failed']],
    [{ attribute: 'constructor' }, []],
  ]) {
    const { items, cutShort } = await pipeline.query('findTraces', filter);
    expect([items.map(({ name }) => name), cutShort], JSON.stringify(filter)).toEqual([names, false]);
  }
  await expect(pipeline.query('findTraces', { attribute: '=3' })).rejects.toThrow('attribute must be');

  const logRecords = [slow, failed, { name: 'loose' }].map(({ traceId, name }) => ({
    traceId,
    attributes: pairs({ name }),
  }));
  await pipeline.ingest({ signal: 'logs', body: { resourceLogs: [{ scopeLogs: [{ logRecords }] }] } });
  expect((await pipeline.query('findLogs', { traceId: slow.traceId })).items).toMatchObject([
    { attributes: { name: 'slow' } },
  ]);
  expect((await pipeline.query('findLogs', { traceId: 'nonsense' })).items).toEqual([]);
});

test('a search for an attribute stops after 10,000 spans, says so, and its cursor goes on from there', async () => {
  const pipeline = openPipeline();
  const [rare, large] = [span(maps, { attributes: { rare: true } }), span(maps, { startMs: EPOCH_MS + 1000 })];
  const place = { traceId: large.traceId, parentSpanId: large.spanId, startMs: large.startMs };
  await pipeline.send(
    rare,
    large,
    Array.from({ length: 10_000 }, () => span(maps, place)),
  );
  const scan = (cursor?: string) => pipeline.store.findTraces({ attribute: { key: 'rare' } }, { limit: 5, cursor });
  const first = await scan();
  expect(first).toMatchObject({ items: [], scannedToMs: large.startMs });
  expect(await scan(first.next)).toMatchObject({ items: [{ id: rare.traceId }], next: null, scannedToMs: null });
});
