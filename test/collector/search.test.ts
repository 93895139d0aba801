import { expect, test } from 'vitest';
import { artifactUpdate, call, message, task } from '../support/telemetry.js';
import { openPipeline } from './pipeline.js';

const [user, agent] = [{ name: 'user' }, { name: 'agent' }];

const TEXTS = {
  english: 'The quick brown fox jumps',
  reordered: 'A brown and quick dog',
  french: "Quel temps fait-il à Orléans l'ÉTÉ, au cœur de la ville ?",
  german: 'Wie ist die Straße?',
  japanese: '明日の東京の天気を教えてください。コーヒーも',
  chinese: '请告诉我北京明天的天气',
  korean: '서울의 날씨는 어때요',
  mixed: 'GPT4を使う',
};

async function searchable() {
  const pipeline = openPipeline();
  await pipeline.send(
    ...Object.values(TEXTS).map((text, index) => call({ from: user, to: agent, at: index * 1000, text }).spans),
  );
  return pipeline;
}

const SEARCHES: [string, string[]][] = [
  ['QUICK', ['english', 'reordered']],
  ['quick fox', ['english']],
  ['"quick brown"', ['english']],
  ['“quick brown”', ['english']],
  ['"brown quick"', []],
  ['"quick brown', ['english']],
  ['qui', []],
  ['été', ['french']],
  ['ORLEANS coeur', ['french']],
  ['"fait-il à"', ['french']],
  ['STRASSE', ['german']],
  ['東京', ['japanese']],
  ['東京の天気', ['japanese']],
  ['東京の天氣', []],
  ['京', ['japanese', 'chinese']],
  ['も', ['japanese']],
  ['ｺｰﾋｰ', ['japanese']],
  ['北京 天气', ['chinese']],
  ['날씨', ['korean']],
  ['gpt4を', ['mixed']],
  ['quick OR 東京', []],
  ['NEAR(quick fox)', []],
  ["* '); DROP TABLE spans; --", []],
  ['%', []],
];

test('words and phrases are found whatever their case, accents or script, and nothing in a query is syntax', async () => {
  const pipeline = await searchable();
  for (const [query, expected] of SEARCHES)
    expect.soft(await pipeline.search(query), query).toEqual(expected.map((name) => TEXTS[name]).sort());
});

test('words may lie in different messages, data parts, artifacts, errors and ids', async () => {
  const pipeline = openPipeline();
  const about = { from: user, to: agent, contextId: 'ctx-77aa' };
  const taskId = '4f9d2c1e-0b7a-4c55-9d3e-2a6f8b1c7e90';
  const chunks = [
    task(taskId, 'working'),
    artifactUpdate(taskId, 'hippo'),
    artifactUpdate(taskId, 'potamus swims', true),
  ];
  const data = { message: { ...message('reply-9', ''), parts: [{ data: { city: 'line\nTromsø', days: 31 } }] } };
  const first = call({ ...about, at: 0, text: 'opening', method: 'SendStreamingMessage', taskId, chunks });
  await pipeline.send(
    first.spans,
    call({ ...about, at: 1000, reply: data }).spans,
    call({ ...about, at: 2000, error: { layer: 'rpc', type: 'TASK_NOT_FOUND', message: 'No such thing' } }).spans,
    call({ from: user, to: agent, at: 3000, text: 'unrelated' }).spans,
  );
  const queries = ['"hippopotamus swims" tromsø', 'city 31', '"no such thing"', 'task_not_found', taskId.toUpperCase()];
  for (const query of [...queries, 'ctx-77aa', 'reply-9', first.client.traceId]) {
    expect(await pipeline.search(query), query).toEqual(['opening']);
  }
  expect(await pipeline.search('opening unrelated')).toEqual([]);
});
