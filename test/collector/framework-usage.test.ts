import { expect, test } from 'vitest';
import { call, execution, type TestSpan } from '../support/telemetry.js';
import { chat, copied, inside } from './host-spans.js';
import { conversationsOf } from './pipeline.js';

async function usageByModel(spansIn: (executed: TestSpan) => TestSpan[]) {
  const sent = call({ from: { name: 'user' }, to: { name: 'writer' }, at: 0 });
  const executed = execution(sent.server, []);
  const [conversation] = await conversationsOf(sent.spans, executed, spansIn(executed));
  return conversation.usageByModel;
}

test.each([
  ['strands-agents', 'gpt-4o', null, 0.0025],
  ['gemini', 'gpt-4o', null, 0.0025],
  ['gcp.gemini', 'gpt-4o', null, 0.0025],
  ['gemini', 'gemini-2.5-flash', 'gemini', 0.0003],
])('a span that says %s serves %s has the provider %s', async (said, model, provider, costUsd) => {
  const usage = await usageByModel((executed) => [inside(executed, chat(model, 1000, 0, said))]);
  expect(usage).toMatchObject([{ provider, model, costUsd }]);
});

test.each([
  ['openinference.instrumentation.langchain', true, 10],
  ['openinference.instrumentation.langchain', false, 10],
  ['a.client.that.no.adapter.covers', true, 20],
])("a host's export from %s, beside an adapter's span (%s), gives %i tokens", async (scope, isAdapted, inputTokens) => {
  const usage = await usageByModel((executed) => [
    { ...inside(executed, chat('gpt-4o', 10, 0)), scope },
    ...(isAdapted ? [inside(executed, copied(chat('gpt-4o', 10, 0)))] : []),
  ]);
  expect(usage).toMatchObject([{ inputTokens }]);
});
