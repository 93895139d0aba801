import { expect, test } from 'vitest';
import { EPOCH_MS, execution, message, span, type TestSpan, task } from '../support/telemetry.js';
import { findingsOf, type HttpSpec, http, saying, send, served, weather } from './reach.js';

const kind = 'rate-limited';
const failsWith = (text: string, spec: Partial<HttpSpec> = {}) =>
  http({ at: 100, taskId: 't', state: 'failed', reply: task('t', 'failed', { says: message('why', text) }), ...spec });
const within = (server: TestSpan, fields: Partial<TestSpan>) =>
  span(weather, {
    traceId: server.traceId,
    parentSpanId: server.spanId,
    startMs: EPOCH_MS + 110,
    kind: 'client',
    ...fields,
  });
const request = (status: number) => ({
  'a2ascope.kind': 'work',
  'server.address': 'llm.acme.test',
  'server.port': 443,
  'http.response.status_code': status,
});

test("an agent's own limit", async () => {
  expect(await findingsOf(send({ at: 0, status: 429, replyHeaders: { 'retry-after': '2' } }))).toMatchObject([
    {
      kind,
      agent: 'weather',
      confidence: 'confirmed',
      summary: 'weather refused planner with HTTP 429 under its own rate limit, and asked it to wait 2 s.',
    },
  ]);
  const error = { layer: 'rpc', type: 'RESOURCE_EXHAUSTED', message: 'Quota exceeded' };
  expect(await findingsOf(send({ at: 0, error }))).toMatchObject([{ kind, summary: saying('RESOURCE_EXHAUSTED') }]);
});

test.each([
  [
    'Rate limit reached for gpt-4o in organization org-1 on tokens per min (TPM): Limit 30000',
    'its model provider limited its rate',
  ],
  ["Error code: 429 - {'type': 'error', 'error': {'type': 'rate_limit_error'}}", 'its model provider limited its rate'],
  [
    'An error occurred (ThrottlingException) when calling the ConverseStream operation',
    'its model provider limited its rate',
  ],
  ['You exceeded your current quota, please check your plan and billing details.', 'is used up'],
  ['Too many requests', 'whose limit it is could not be seen'],
])('a task that fails with “%s” is blamed where it began', async (text, why) => {
  const above = served('failed', { taskId: 'p', reply: task('p', 'failed', { says: message('passed', text) }) });
  expect(await findingsOf([...above.spans, ...failsWith(text, { under: above.under }).spans])).toMatchObject([
    { kind, agent: 'weather', confidence: 'confirmed', summary: saying(why) },
  ]);
});

test('a model span or a request shows the limit where the failure does not', async () => {
  const { spans, server } = failsWith('Sorry');
  const model = within(server, {
    attributes: { 'gen_ai.request.model': 'small', 'error.type': 'TypeError' },
    thrown: 'Rate limit exceeded',
  });
  expect(await findingsOf([...spans, model])).toMatchObject([{ kind, confidence: 'confirmed' }]);
  const limited = within(server, { attributes: request(429) });
  expect(await findingsOf([...spans, limited])).toMatchObject([
    { kind, confidence: 'suspected', summary: saying('llm.acme.test:443') },
  ]);
  const retried = within(server, { attributes: request(200), startMs: EPOCH_MS + 150 });
  expect(await findingsOf([...spans, limited, retried])).toMatchObject([{ kind: 'task-failed' }]);
});

test('a limit that the agent got over, or only talks about, is no finding', async () => {
  const { spans, server } = http({ at: 100, text: 'What does “rate limit exceeded” mean?' });
  expect(await findingsOf([...spans, execution(server, []), within(server, { attributes: request(429) })])).toEqual([]);
});

test('a proper wait and a success are no finding', async () => {
  expect(
    await findingsOf(send({ at: 0, status: 429, replyHeaders: { 'retry-after': '20' } }), send({ at: 20_200 })),
  ).toEqual([]);
});

test('a message that is too large is no rate limit', async () => {
  const error = {
    layer: 'rpc',
    type: 'RESOURCE_EXHAUSTED',
    message: 'Received message larger than max (5000000 vs 4194304)',
  };
  expect((await findingsOf(send({ at: 0, error }))).map((finding) => finding.kind)).not.toContain(kind);
});

test("a model span's name is not taken for the provider's", async () => {
  const { spans, server } = failsWith('Sorry');
  const attributes = { 'a2ascope.kind': 'work', 'gen_ai.operation.name': 'chat', 'error.type': 'TypeError' };
  expect(await findingsOf([...spans, within(server, { attributes, thrown: 'Rate limit exceeded' })])).toMatchObject([
    { kind, summary: saying('its model provider limited its rate') },
  ]);
});
