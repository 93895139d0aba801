import { expect, test } from 'vitest';
import { savePrices } from '../../collector/src/store/knowledge.js';
import { type Attributes, call, EPOCH_MS, execution, newTraceId, root, type TestSpan } from '../support/telemetry.js';
import { chat, copied, hostOf, hostServer, inside, TOOL } from './host-spans.js';
import { conversationsOf, openPipeline } from './pipeline.js';

const [user, planner, writer] = [{ name: 'user' }, { name: 'planner' }, { name: 'writer' }];

/** The usage of one call, whose executor makes the spans. */
async function usageOf(spansIn: (executed: TestSpan) => TestSpan[]) {
  const sent = call({ from: user, to: writer, at: 0 });
  const executed = execution(sent.server, []);
  const [conversation] = await conversationsOf(sent.spans, executed, spansIn(executed));
  expect(conversation.calls[0].usage ?? conversation.usage).toEqual(conversation.usage);
  return { ...conversation.usage, byModel: conversation.usageByModel };
}
const usageOfOne = (attributes: Attributes) => usageOf((executed) => [inside(executed, attributes)]);

test.each([
  [
    'GenAI',
    { ...chat('latest', 1000, 100), 'gen_ai.response.model': 'gpt-4o', 'gen_ai.usage.cache_read.input_tokens': 400 },
  ],
  [
    'OpenInference',
    {
      'openinference.span.kind': 'LLM',
      'llm.provider': 'openai',
      'llm.model_name': 'gpt-4o',
      'llm.token_count.prompt': 1000,
      'llm.token_count.completion': 100,
      'llm.token_count.prompt_details.cache_read': 400,
    },
  ],
  [
    'OpenLLMetry',
    {
      'llm.request.type': 'chat',
      'gen_ai.system': 'OpenAI',
      'gen_ai.request.model': 'gpt-4o',
      'gen_ai.usage.prompt_tokens': '1000',
      'gen_ai.usage.completion_tokens': 100,
      'gen_ai.usage.cache_read_input_tokens': 400,
    },
  ],
])('%s spans are read and priced', async (_, attributes) => {
  const figures = { modelCalls: 1, uncountedCalls: 0, inputTokens: 1000, outputTokens: 100, cachedTokens: 400 };
  // 600 at $2.50, 400 at $1.25 and 100 at $10 a million.
  const usage = { ...figures, costUsd: 0.003, unpricedTokens: 0 };
  expect(await usageOfOne(attributes)).toEqual({
    ...usage,
    byModel: [{ provider: 'openai', model: 'gpt-4o', ...usage }],
  });
});

test.each([
  ['an unlisted model', chat('our-own', 10, 5), { costUsd: null, unpricedTokens: 15 }],
  ['a listed name on an unlisted provider', chat('gpt-4o', 10, 5, 'ollama'), { costUsd: null, unpricedTokens: 15 }],
  ['a model that is billed by the minute', chat('whisper-1', 10, 5), { costUsd: null, unpricedTokens: 15 }],
  ['no counts', chat('gpt-4o'), { modelCalls: 1, uncountedCalls: 1, costUsd: null }],
  ['impossible counts', chat('gpt-4o', -5, 1e18), { inputTokens: 0, uncountedCalls: 1, costUsd: null }],
  ['a failed request', { ...chat('gpt-4o'), 'error.type': '429' }, { modelCalls: 1, uncountedCalls: 0 }],
  [
    'a total alone',
    { ...chat('text-embedding-3-small'), 'llm.usage.total_tokens': 1e6 },
    { inputTokens: 1e6, costUsd: 0.02 },
  ],
  [
    'input that leaves out the cache',
    { ...chat('gpt-4o', 10, 5), 'gen_ai.usage.cache_read_input_tokens': 90 },
    { inputTokens: 100, cachedTokens: 90 },
  ],
  ["Google's own spelling", chat('models/gemini-2.5-flash', 1e5, 0, 'gcp.gen_ai'), { costUsd: 0.03 }],
  [
    "a router's spelling",
    { ...chat('openai/gpt-4o', 1000, 0), 'gen_ai.provider.name': undefined },
    { costUsd: 0.0025 },
  ],
  ['a prompt past a price tier', chat('claude-sonnet-4-5', 300_000, 0, 'anthropic'), { costUsd: 1.8 }],
])('%s', async (_, attributes, expected) => {
  expect(await usageOfOne(attributes)).toMatchObject(expected);
});

const agentSum = (input: number) => ({ ...chat('gpt-4o', input, 0), 'gen_ai.operation.name': 'invoke_agent' });

test.each([
  ["a framework's span around its client library's", [chat('gpt-4o', 10, 0), {}, chat('gpt-4o', 10, 0)], 1, 10],
  ['counts on the outer span only', [chat('gpt-4o', 10, 0), chat('gpt-4o')], 1, 10],
  ['counts on the inner span only', [chat('gpt-4o'), chat('gpt-4o', 10, 0)], 1, 10],
  ['counts on neither', [chat('gpt-4o'), chat('gpt-4o')], 1, 0],
  ["an agent's sum of its model calls", [agentSum(10), chat('gpt-4o', 10, 0)], 1, 10],
  ["an agent's sum, and nothing finer", [agentSum(10), agentSum(10), chat('gpt-4o')], 1, 10],
  ['a model call by a tool that a model called', [chat('gpt-4o', 10, 0), TOOL, chat('gpt-4o', 5, 0)], 2, 15],
])('nested spans: %s', async (_, nesting, modelCalls, inputTokens) => {
  const usage = await usageOf((executed) => {
    let parent = executed;
    return nesting.map((attributes) => {
      parent = inside(parent, attributes);
      return parent;
    });
  });
  expect(usage).toMatchObject({ modelCalls, inputTokens });
});

test.each([
  ['after the copy', true, false],
  ['before the copy', false, false],
  ['in a trace of its own', false, true],
])('a span that the host exports too, %s, counts once', async (_, isCopyFirst, hasOwnTrace) => {
  const pipeline = openPipeline();
  const sent = call({ from: user, to: writer, at: 0 });
  const executed = execution(sent.server, []);
  const copy = inside(executed, copied(chat('gpt-4o', 10, 0)));
  const server = hostServer(sent.server);
  const agent = inside(server, agentSum(10), undefined, hasOwnTrace ? { traceId: newTraceId() } : {});
  const own = inside(agent, chat('gpt-4o', 10, 0), undefined, { spanId: copy.spanId, emitter: hostOf(writer) });
  const exports = [
    [...sent.spans, executed, copy],
    [server, agent, own],
  ];
  for (const spans of isCopyFirst ? exports : exports.reverse()) await pipeline.send(spans);

  const once = { modelCalls: 1, inputTokens: 10 };
  expect(await pipeline.conversations()).toMatchObject([
    { usageByAgent: [{ agent: 'writer', ...once }], calls: [{ usage: once }] },
  ]);
  expect((await pipeline.query('getSeries', {})).usage).toMatchObject(once);
  expect((await pipeline.query('getSpan', copy.traceId, copy.spanId)).attributes['a2ascope.kind']).toBe('work');
  expect((await pipeline.query('getStatus')).spans).toBe(hasOwnTrace ? 7 : 6);
});

function team() {
  const prompt = root(planner, 0, 60_000);
  const server = hostServer(prompt);
  const sent = call({ from: planner, to: writer, at: 20_000, tookMs: 20_000, under: prompt });
  const executed = execution(sent.server, []);
  return [
    ...[inside(server, chat('gpt-4o', 1000, 0), [10, 500]), server],
    inside(executed, copied(chat('gpt-4o', 2000, 0)), [21_000, 22_000]),
    inside(
      executed,
      copied({ ...chat('Our-Own-7b', 300, 100, 'vllm'), 'gen_ai.usage.cache_read.input_tokens': 200 }),
      [31_000, 32_000],
    ),
    ...[executed, ...sent.spans, prompt],
  ];
}

test('usage adds up by call, agent, pair, model and time, though its spans arrive one by one', async () => {
  const pipeline = openPipeline();
  for (const span of team()) await pipeline.send(span);
  const ofPlanner = { inputTokens: 1000, costUsd: 0.0025, unpricedTokens: 0 };
  const ofWriter = { inputTokens: 2300, outputTokens: 100, costUsd: 0.005, unpricedTokens: 400 };
  const all = { modelCalls: 3, inputTokens: 3300, costUsd: 0.0075, unpricedTokens: 400 };
  const usageByModel = [
    { model: 'gpt-4o', modelCalls: 2 },
    { model: 'Our-Own-7b', costUsd: null },
  ];
  expect(await pipeline.conversations()).toMatchObject([
    {
      usage: all,
      usageByModel,
      roots: [{ usage: ofPlanner }],
      calls: [{ usage: ofWriter }],
      usageByAgent: [
        { agent: 'writer', ...ofWriter },
        { agent: 'planner', ...ofPlanner },
      ],
    },
  ]);
  expect((await pipeline.query('findAgents', {})).items).toMatchObject([{ usage: ofPlanner }, { usage: ofWriter }]);
  expect((await pipeline.query('findPairs', {})).items).toMatchObject([{ caller: 'planner', usage: ofWriter }]);

  const range = { from: new Date(EPOCH_MS).toISOString(), to: new Date(EPOCH_MS + 40_000).toISOString() };
  const series = await pipeline.query('getSeries', range);
  expect(series).toMatchObject({ usage: all, usageByModel });
  expect(series.points.map(({ usage }) => [usage.inputTokens, usage.costUsd])).toEqual([
    [1000, 0.0025],
    [0, null],
    [2000, 0.005],
    [300, null],
  ]);
  expect((await pipeline.query('getSeries', { ...range, callee: 'planner' })).usage).toMatchObject(ofPlanner);
  expect((await pipeline.query('getSeries', { ...range, caller: 'planner' })).usage).toMatchObject(ofWriter);
});

test('the first override that fits holds, for the past too', async () => {
  const pipeline = openPipeline();
  await pipeline.send(team());
  await savePrices(pipeline.store, [
    { model: '*', provider: 'azure', input: 1000, output: 1000 },
    { model: 'our-own-*', input: 10, output: 20, cache_read: 1 },
    { model: '*', input: 0, output: 0 },
  ]);
  const usage = { costUsd: 0.0032, unpricedTokens: 0 };
  expect(await pipeline.conversations()).toMatchObject([{ usage, roots: [{ usage: { costUsd: 0 } }] }]);
  expect((await pipeline.query('getAgent', 'writer', {})).usage).toMatchObject(usage);
});
