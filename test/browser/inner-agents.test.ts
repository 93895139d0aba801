// A real crew under the SDK, as the API and the conversation's page show it.
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { type Agent, agentPath, PRELOAD, startAgent } from '../agents/index.js';
import { type Collector, startCollector } from '../support/collector.js';
import { freePort } from '../support/processes.js';
import { describeInBrowser, region } from './harness.js';

const PATIENTLY = { timeout: 30_000, interval: 100 };

let collector: Collector;
let agents: Agent[] = [];
let id: string;
let whileWaiting: object;

beforeAll(async () => {
  collector = await startCollector();
  const endpoint = collector.url;
  const env = {
    A2ASCOPE_NAME: 'newsroom',
    A2ASCOPE_CONTENT: 'off',
    HOST_OTLP_ENDPOINT: `http://127.0.0.1:${await freePort()}`,
  };
  agents = await Promise.all([
    startAgent('crew.mjs', { endpoint, env, nodeArgs: ['--require', agentPath('host-telemetry.cjs'), ...PRELOAD] }),
    startAgent('plain.mjs', { endpoint, env: { A2ASCOPE_NAME: 'archive' } }),
  ]);
  const [crew, archive] = agents;
  const prompt = async (job: object) =>
    (await fetch(`${crew.url}/prompt`, { method: 'POST', body: JSON.stringify(job) })).text();
  await prompt({});
  const answer = prompt({ agent: archive.url, question: 'wait go' });
  await vi.waitFor(async () => {
    [{ id }] = (await collector.get('/conversations')).items;
    whileWaiting = await collector.get(`/conversations/${id}`);
    expect(whileWaiting).toMatchObject({ innerAgents: [{}], calls: [{ seenBy: ['client', 'server'] }] });
  }, PATIENTLY);
  await archive.release('go');
  await answer;
  await vi.waitFor(
    async () => expect((await collector.get('/conversations')).items).toMatchObject([{ status: 'completed' }]),
    PATIENTLY,
  );
});
afterAll(() => Promise.all([collector.stop(), ...agents.map((agent) => agent.stop('SIGKILL'))]));

test('a member that waits on an agent is running, and is not work', () => {
  expect(whileWaiting).toMatchObject({
    innerAgents: [{ name: 'Researcher', runs: [{ open: true, durationMs: null }] }],
    calls: [{ waiting: true }],
  });
});

test('each member has its own tokens and calls, and the figures are those of the host alone', async () => {
  const conversation = await collector.get(`/conversations/${id}`);
  const [researcher, writer] = conversation.innerAgents;
  expect(conversation).toMatchObject({
    agents: ['newsroom', 'archive'],
    innerAgents: [
      { name: 'Researcher', host: 'newsroom', usage: { inputTokens: 100 }, runs: [{ startedBy: null, error: null }] },
      { name: 'Writer', usage: { inputTokens: 200 } },
      {
        name: 'Checker',
        usage: { inputTokens: 400 },
        runs: [{ startedBy: writer.id, error: { message: 'no source' } }],
      },
    ],
    calls: [{ caller: 'newsroom', innerCallerId: researcher.id }],
    usage: { modelCalls: 3, inputTokens: 700 },
    errorCount: 0,
    findings: [],
  });
  expect((await collector.get('/agents')).items).toMatchObject([
    { name: 'archive' },
    { name: 'newsroom', usage: { inputTokens: 700 } },
  ]);
  expect(JSON.stringify(await collector.get(`/traces/${id}`))).not.toContain('private draft');
});

test('a request that calls no agent leaves nothing behind', async () => {
  expect((await collector.get('/traces')).items).toMatchObject([{ id }]);
});

describeInBrowser('inner agents', (open) => {
  test('have lanes that their calls leave from, and rows in the waterfall', async () => {
    const page = await open(`${collector.url}/conversations/${id}`);
    const heads = page.getByRole('list', { name: 'Lanes' }).getByRole('listitem');
    await expect
      .poll(async () => (await heads.allTextContents()).slice(1))
      .toEqual(['newsroom', 'Researcherin newsroom', 'Writerin newsroom', 'Checkerin newsroom', 'archive']);
    const diagram = region(page, 'Sequence diagram');
    const call = diagram.locator('[data-kind="request"] .sequence-mark').last();
    expect(await call.getAttribute('style')).toMatch(/--lane: 2; --span: 3/);

    await diagram.getByRole('button', { name: /Checker ends.*400 tokens/ }).click();
    await region(page, 'Details').getByText('check.agent').first().waitFor();
    await page.goto(`${collector.url}/conversations/${id}?view=waterfall`);
    await expect.poll(() => region(page, 'Waterfall').getByRole('img', { name: 'Inner agent' }).count()).toBe(3);
  });
});
