import { expect, test } from 'vitest';
import { heartbeatExport, progressExport } from '../support/otlp-json.js';
import { type Attributes, call, EPOCH_MS, execution, statusUpdate } from '../support/telemetry.js';
import { chat, copied, inside } from './host-spans.js';
import { conversationsOf, openPipeline } from './pipeline.js';

const [user, crew] = [{ name: 'user' }, { name: 'crew', card: 'Travel Desk' }];
const invoke = (name: string): Attributes => ({ 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.agent.name': name });
const agentCopy = (name: string): Attributes => ({ 'a2ascope.kind': 'agent', 'a2ascope.inner_agent.name': name });
const node = (name: string): Attributes => ({
  'openinference.span.kind': 'CHAIN',
  metadata: JSON.stringify({ langgraph_node: name }),
});

function served() {
  const sent = call({ from: user, to: crew, at: 0, tookMs: 1000 });
  const executed = execution(sent.server, []);
  return { executed, spans: [...sent.spans, executed] };
}

test.each([
  ['step', invoke('Planner'), ['Planner']],
  ['step', invoke('crew_agent'), []],
  ['step', invoke('travel desk'), []],
  ['step', invoke('Strands Agents'), []],
  ['step', { 'gen_ai.operation.name': 'invoke_agent' }, []],
  ['step', { ...chat('gpt-4o'), 'gen_ai.agent.name': 'Planner' }, []],
  ['Critic', { 'openinference.span.kind': 'AGENT' }, ['Critic']],
  ['supervisor', node('supervisor'), ['supervisor']],
  ['RunnableSequence', node('supervisor'), []],
  ['tools', node('tools'), []],
])("the host's own span %s with %j names %j", async (name, attributes, expected) => {
  const { executed, spans } = served();
  const [{ innerAgents }] = await conversationsOf(spans, inside(executed, attributes, [10, 20], { name }));
  expect(innerAgents.map((agent) => agent.name)).toEqual(expected);
});

test('a stand-in for a remote agent gets no lane, and its call leaves from the agent around it', async () => {
  const { executed, spans } = served();
  const pipeline = inside(executed, agentCopy('Pipeline'), [10, 900]);
  const standIn = inside(pipeline, agentCopy('writer_agent'), [20, 800]);
  const sent = call({ from: crew, to: { name: 'Writer' }, at: 30, under: standIn });
  const [{ innerAgents, calls }] = await conversationsOf(spans, pipeline, standIn, sent.spans);
  expect(innerAgents).toMatchObject([{ name: 'Pipeline' }]);
  expect(calls[1]).toMatchObject({ parentId: calls[0].id, caller: 'crew', innerCallerId: innerAgents[0].id });
});

test("an agent's runs share a lane, and two descriptions of one run are one", async () => {
  const { executed, spans } = served();
  const first = inside(executed, agentCopy('Critic'), [10, 100]);
  const repeated = inside(first, invoke('Critic'), [11, 99]);
  const second = inside(executed, agentCopy('Critic'), [200, 300]);
  const used = [inside(repeated, copied(chat('gpt-4o', 5, 0))), inside(second, copied(chat('gpt-4o', 7, 0)))];
  const [{ innerAgents }] = await conversationsOf(spans, first, repeated, second, used);
  expect(innerAgents).toMatchObject([
    { usage: { inputTokens: 12 }, runs: [{ usage: { inputTokens: 5 } }, { offsetMs: 200, usage: { inputTokens: 7 } }] },
  ]);
});

test("an agent's own count of tokens stands in only where no model call has one", async () => {
  const { executed, spans } = served();
  const run = inside(executed, { ...agentCopy('Critic'), 'gen_ai.usage.input_tokens': 9 });
  const [alone] = await conversationsOf(spans, run);
  expect(alone).toMatchObject({ usage: { inputTokens: 9 }, innerAgents: [{ usage: { inputTokens: 9 } }] });
  const [both] = await conversationsOf(spans, run, inside(run, copied(chat('gpt-4o', 9, 0))));
  expect(both.usage).toMatchObject({ modelCalls: 1, inputTokens: 9 });
});

test('an open agent span is no work, so it does not excuse a silence', async () => {
  const { server } = call({ from: user, to: crew, at: 0, taskId: 't', seenBy: 'server' });
  const executed = execution(server, [statusUpdate('t', 'working')]);
  const open = [server, executed, inside(executed, agentCopy('Critic'))];
  const pipeline = openPipeline({ stallAfterMs: 2000 });
  for (const span of open) await pipeline.ingest(progressExport(span, 0, [0, 1]), EPOCH_MS + 100);
  for (let second = 1; second <= 5; second++) {
    const nowMs = EPOCH_MS + second * 1000;
    await pipeline.ingest(
      heartbeatExport(crew, second, { 'a2ascope.open': open.map(({ spanId }) => spanId) }, nowMs),
      nowMs,
    );
    await pipeline.tick(nowMs);
  }
  expect(await pipeline.query('getConversation', server.traceId)).toMatchObject({
    calls: [{ work: [] }],
    findings: [{ kind: 'task-stuck', agent: 'crew', summary: expect.stringContaining('no open work') }],
  });
});

test('the request that carries a hand-off is work only until its far side is seen', async () => {
  const handOff = call({ from: user, to: crew, at: 0 });
  const post = inside(handOff.client, copied({}), undefined, { name: 'POST crew:80' });
  const pipeline = openPipeline();
  const work = async () => (await pipeline.conversations())[0].calls[0].work.map(({ target }) => target);
  for (const span of [handOff.client, post]) await pipeline.ingest(progressExport(span));
  await pipeline.catchUp();
  expect(await work()).toEqual(['POST crew:80']);
  await pipeline.ingest(progressExport(handOff.server));
  await pipeline.catchUp();
  expect(await work()).toEqual([]);
});
