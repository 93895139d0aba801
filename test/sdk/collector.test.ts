// What the SDK sends, as the real collector's API shows it.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { send } from '../agents/index.js';
import { type Collector, startCollector } from '../support/collector.js';
import { ownAgent, runScript } from './harness.js';

let collector: Collector;
beforeAll(async () => {
  collector = await startCollector();
});
afterAll(() => collector.stop());

/** The only conversation that holds the word. */
async function conversationWith(word: string) {
  const { items } = await collector.get(`/conversations?q=${word}`);
  expect(items).toHaveLength(1);
  return collector.get(`/conversations/${items[0].id}`);
}

async function sendsIn(word: string) {
  const { calls } = await conversationWith(word);
  return calls.filter((call: { method: string }) => call.method.startsWith('Send'));
}

test("a person's question runs through three kinds of agent as one conversation", async () => {
  const endpoint = collector.url;
  const [front, middle, back] = await Promise.all([
    ownAgent('official-0.3.mjs', { endpoint, env: { A2ASCOPE_NAME: 'front', A2ASCOPE_CAPTURE_ROUTE: '/prompt' } }),
    ownAgent('fastify.mjs', { endpoint, name: 'Middle' }),
    ownAgent('official-0.3.cjs', { endpoint, name: 'Back' }),
  ]);
  const body = JSON.stringify({ agent: middle.url, question: `call ${back.url} say marmalade` });
  await fetch(`${front.url}/prompt`, { method: 'POST', headers: { 'content-type': 'application/json' }, body });

  const done = { state: 'completed', open: false, error: null, inferred: false, seenBy: ['client', 'server'] };
  await expect
    .poll(() => sendsIn('marmalade'))
    .toMatchObject([
      { caller: 'front', callee: 'Middle', ...done },
      { caller: 'Middle', callee: 'Back', ...done },
    ]);
  await expect
    .poll(() => conversationWith('marmalade'))
    .toMatchObject({ status: 'completed', roots: [{ agent: 'front', name: 'POST /prompt' }] });
});

test('an agent that nobody has called is listed as healthy', async () => {
  await ownAgent('official-1.mjs', { endpoint: collector.url, name: 'Newcomer' });
  await expect
    .poll(async () => (await collector.get('/agents')).items)
    .toContainEqual(expect.objectContaining({ name: 'Newcomer', health: 'healthy' }));
});

test('a call is listed while it hangs, and then with what its executor threw', async () => {
  const agent = await ownAgent('official-1.mjs', { endpoint: collector.url, name: 'Brittle' });
  const reply = send(agent, 'wait gooseberry; throw', { dialect: '1.0' });
  await expect.poll(() => sendsIn('gooseberry')).toMatchObject([{ callee: 'Brittle', open: true }]);

  await agent.release('gooseberry');
  await reply;
  await expect
    .poll(() => sendsIn('gooseberry'))
    .toMatchObject([{ open: false, state: 'failed', exception: { type: 'OutOfCheese' } }]);
});

test('hand-offs in separate traces join under one conversation id', async () => {
  await runScript(
    `import { traceCall, withConversation } from 'a2ascope';
    for (const callee of ['planner', 'booker']) {
      await withConversation('trip-7', () => traceCall({ caller: 'boss', callee, message: 'quince' }, async () => 'done'));
    }`,
    { endpoint: collector.url, nodeArgs: [] },
  );
  await expect
    .poll(() => sendsIn('quince'))
    .toMatchObject([
      { caller: 'boss', callee: 'planner', binding: 'CUSTOM' },
      { caller: 'boss', callee: 'booker', binding: 'CUSTOM' },
    ]);
});
