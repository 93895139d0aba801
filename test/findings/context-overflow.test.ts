import { expect, test } from 'vitest';
import { message, task } from '../support/telemetry.js';
import { containing, findingsOf, hotels, modelSpan, planner, turn, user, verdictsOf, weather } from './exchanges.js';

const kind = 'context-overflow';
const TOO_LONG = "This model's maximum context length is 8192 tokens. However, your messages resulted in 9000 tokens.";

test.each([
  TOO_LONG,
  'Error code: 400 - prompt is too long: 210000 tokens > 200000 maximum',
  'The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).',
  'ValidationException: Input is too long for requested model.',
  'litellm.ContextWindowExceededError',
  'Your input exceeds the context window of this model.',
])('a task that fails with “%s” is one finding, on the deepest agent', async (says) => {
  const outer = turn(user, planner, { at: 0, tookMs: 500, state: 'failed', says });
  const inner = turn(planner, weather, { at: 100, under: outer.server, state: 'failed', says });
  expect(await findingsOf(outer, inner)).toMatchObject([{ kind, agent: 'weather', confidence: 'confirmed' }]);
});

test.each([
  { layer: 'http', type: '413', message: '' },
  { layer: 'rpc', type: '-32600', message: 'Payload too large' },
  { layer: 'rpc', type: 'RESOURCE_EXHAUSTED', message: 'Received message larger than max (5000000 vs. 4194304)' },
])('a request refused with $type is blamed on its sender', async (error) => {
  const send = turn(user, weather, { at: 0, error, attributes: { 'a2ascope.request.size': 5_000_000 } });
  expect(await findingsOf(send)).toMatchObject([{ kind, agent: 'user', summary: containing('5000 kB') }]);
});

test('a model span shows it with content off', async () => {
  const send = turn(user, weather, { at: 0, state: 'failed', hidden: true });
  expect(await findingsOf(send, modelSpan(send.server, { 'error.type': 'context_length_exceeded' }))).toMatchObject([
    { kind },
  ]);
});

test('an overflow that is given as the answer is also a hidden failure', async () => {
  const findings = await findingsOf(turn(user, weather, { at: 0, says: TOO_LONG }));
  const cause = findings.find((finding) => finding.kind === kind);
  expect(findings.filter((finding) => finding !== cause)).toMatchObject([
    { kind: 'hidden-failure', causeId: cause?.id },
  ]);
});

test('a limit on tokens a minute is not an overflow', async () => {
  const says = 'Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 41000.';
  const findings = await findingsOf(turn(user, weather, { at: 0, state: 'failed', says }));
  expect(findings).toHaveLength(1);
  expect(findings[0]?.kind).not.toBe(kind);
});

test('a large document, a prompt that was shortened, an output cap and talk of limits are no finding', async () => {
  const [shortened, capped] = [turn(user, weather, { at: 0 }), turn(user, weather, { at: 200 })];
  expect(
    await findingsOf(
      shortened,
      modelSpan(shortened.server, { 'error.type': 'BadRequestError' }, { thrown: TOO_LONG }),
      modelSpan(shortened.server, {}, { startMs: shortened.server.startMs + 30 }),
      capped,
      modelSpan(capped.server, { 'gen_ai.response.finish_reasons': ['length'], 'gen_ai.request.max_tokens': 50 }),
      turn(user, weather, { at: 400, text: 'word '.repeat(50_000) }),
      turn(user, weather, { at: 600, says: 'The maximum context length of that model is 8192 tokens.' }),
    ),
  ).toEqual([]);
});

test('requests that each hold the one before get a note', async () => {
  const lines = ['Plan a trip.', 'To Lyon, in May.', 'For two adults.', 'By night train.'];
  const turns = lines.map((_, n) =>
    turn(user, weather, { at: n * 200, ids: { contextId: 'c' }, text: lines.slice(0, n + 1).join(' ') }),
  );
  expect(await verdictsOf(...turns.slice(0, 3))).toEqual({ findings: [], notes: [] });
  expect(await verdictsOf(...turns)).toMatchObject({
    findings: [],
    notes: [{ kind, summary: containing('last 4 requests') }],
  });
});

test.each([true, false])('a long history gets a note only if it is passed on (%s)', async (isPassedOn) => {
  const history = [1, 2, 3, 4].map((n) => message(`h${n}`, `Line ${n}. ${'word '.repeat(1000)}`));
  const reply = task('t1', 'completed', { history });
  const outer = turn(user, planner, { at: 0, tookMs: 900 });
  const long = turn(planner, weather, {
    at: 100,
    under: outer.server,
    taskId: 't1',
    reply,
    attributes: { 'a2ascope.response.size': 21_000 },
  });
  const next = turn(planner, hotels, {
    at: 300,
    under: outer.server,
    text: isPassedOn ? JSON.stringify(reply) : 'A room, please.',
  });
  expect(await verdictsOf(outer, long, next)).toMatchObject({
    findings: [],
    notes: isPassedOn ? [{ kind, summary: containing('History') }] : [],
  });
});
