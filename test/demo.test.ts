import { spawnSync } from 'node:child_process';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import type { Agent } from '../collector/src/api/schemas/agents.js';
import type { Conversation, ConversationSummary } from '../collector/src/api/schemas/conversations.js';
import type { Finding } from '../collector/src/api/schemas/findings.js';
import type { TraceSummary } from '../collector/src/api/schemas/traces.js';
import { cliPath, launch, tempDir } from './support/processes.js';
import { descendantsOf, hasProgram, stillAlive } from './support/programs.js';

async function startDemo() {
  const data = tempDir();
  const running = launch(process.execPath, [cliPath, 'demo', '--port', '0', '--data', data.path], { cwd: data.path });
  const [url] = await running.waitFor(/http:\/\/127\.0\.0\.1:\d+(?=\s)/);
  const get = async <Body>(path: string) => (await fetch(`${url}/api/v1${path}`)).json() as Promise<Body>;
  const list = async () => (await get<{ items: ConversationSummary[] }>('/conversations?limit=1000')).items;
  return {
    running,
    get,
    list,
    post: (path: string) => fetch(`${url}/api/v1${path}`, { method: 'POST' }),
    hasTraffic: () => expect.poll(async () => (await list()).length, { timeout: 80_000 }).toBeGreaterThan(0),
    async stop() {
      await running.stop();
      data.remove();
    },
  };
}

describe("the demo's conversations", () => {
  let demo: Awaited<ReturnType<typeof startDemo>>;
  beforeAll(async () => {
    demo = await startDemo();
    await vi.waitFor(async () => expect(await demo.list()).not.toEqual([]), { timeout: 80_000, interval: 200 });
  });
  afterAll(() => demo?.stop());

  /** Each agent reports on its own beat, so a conversation is right only once all of them have. */
  function eventually(title: string, check: (conversation: Conversation) => void) {
    return vi.waitFor(
      async () => {
        const first = (await demo.list()).findLast((summary) => summary.title.includes(title));
        expect(first, `a conversation about "${title}"`).toBeDefined();
        const conversation = await demo.get<Conversation>(`/conversations/${first?.id}`);
        expect(conversation.calls.filter((call) => call.open)).toEqual([]);
        check(conversation);
      },
      { timeout: 40_000, interval: 300 },
    );
  }
  const hops = ({ calls }: Conversation) =>
    calls
      .filter((call) => call.method !== 'GetAgentCard')
      .map((call) => `${call.caller} > ${call.callee} ${call.method}`);
  const outcomes = ({ tasks }: Conversation) => tasks.map((task) => `${task.agent} ${task.state}`).sort();
  const partsFrom = ({ steps }: Conversation, agent: string) =>
    steps.filter((step) => step.from === agent).flatMap((step) => step.parts);

  it("show a person's question, the call that it led to, and the answer", () =>
    eventually('Lisbon from Friday', (conversation) => {
      expect(conversation).toMatchObject({ status: 'completed', agents: ['travel', 'weather'], errorCount: 0 });
      expect(conversation.roots).toMatchObject([{ agent: 'travel', name: 'POST /prompt', httpStatus: 200 }]);
      expect(hops(conversation)).toEqual(['travel > weather SendMessage']);
      expect(conversation.calls.at(-1)).toMatchObject({ seenBy: ['client', 'server'], inferred: false });
      expect(partsFrom(conversation, 'weather').map((part) => part.kind)).toEqual(['text', 'data']);
      expect(JSON.stringify(conversation.steps.at(-1))).toContain('tram 28');
      expect(conversation.roots[0]?.usage).toMatchObject({ modelCalls: 2, uncountedCalls: 0 });
    }));

  it('follow a fan-out through polls, streams and pushes', () =>
    eventually('checkout outage', (conversation) => {
      expect(conversation).toMatchObject({ status: 'completed', errorCount: 0 });
      expect(conversation.agents).toEqual(['user', 'coordinator', 'researcher', 'writer', 'reviewer']);
      expect([...new Set(hops(conversation))]).toEqual([
        'user > coordinator SendStreamingMessage',
        'coordinator > researcher SendMessage',
        'coordinator > researcher GetTask',
        'coordinator > writer SendStreamingMessage',
        'coordinator > reviewer SendMessage',
        'reviewer > coordinator PushNotification',
      ]);
      expect(outcomes(conversation)).toEqual(
        ['coordinator', 'researcher', 'reviewer', 'reviewer', 'writer', 'writer'].map((name) => `${name} completed`),
      );
      expect(conversation.usage).toMatchObject({ modelCalls: 5, uncountedCalls: 0, unpricedTokens: 0 });
      expect(conversation.usageByAgent.map(({ agent, costUsd }) => [agent, Number(costUsd) > 0]).sort()).toEqual(
        ['researcher', 'reviewer', 'writer'].map((agent) => [agent, true]),
      );
      expect(partsFrom(conversation, 'writer').at(-1)).toEqual({
        kind: 'text',
        text: expect.stringMatching(/^On Tuesday, checkout was unavailable.*before any of them expires\.$/),
      });
      expect(partsFrom(conversation, 'coordinator')).toContainEqual(
        expect.objectContaining({ kind: 'file', name: 'draft.md', sizeBytes: expect.any(Number) }),
      );
    }));

  it('join a question and its answer, which come in two traces', () =>
    eventually('announcement of offline mode', (conversation) => {
      expect(conversation.status).toBe('completed');
      expect(conversation.traceIds).toHaveLength(2);
      const entries = conversation.calls.filter((call) => call.caller === 'user' && call.method !== 'GetAgentCard');
      expect(entries.map((call) => call.state)).toEqual(['input-required', 'completed']);
    }));

  it('keep two turns between agents on one task', () =>
    eventually('Portland', (conversation) => {
      expect(hops(conversation)).toEqual(Array(2).fill('travel > weather SendMessage'));
      expect(outcomes(conversation)).toEqual(['weather completed']);
      expect(conversation.tasks[0]?.states.map(({ state }) => state)).toContain('input-required');
    }));

  it('show the exception behind a task that failed inside HTTP 200', () =>
    eventually('Reykjavik', (conversation) => {
      expect(conversation.status).toBe('failed');
      expect(conversation.calls.at(-1)).toMatchObject({
        httpStatus: 200,
        state: 'failed',
        error: null,
        exception: { message: expect.stringContaining('Station RKV') },
      });
    }));

  it.each([
    ['lunar timetable', 'failed', 'researcher failed'],
    ['loyalty programme', 'failed', 'reviewer rejected'],
    ['Draft a blog post', 'canceled', 'coordinator canceled'],
    ['Put together something', 'waiting', 'coordinator input-required'],
  ])('end "%s" as %s', (title, status, outcome) =>
    eventually(title, (conversation) => {
      expect(conversation.status).toBe(status);
      expect(outcomes(conversation)).toContain(outcome);
    }),
  );

  it.each([
    ['伏見稲荷', '京都'],
    ['CYCLISTES', 'vélos'],
  ])('are found by %s', async (word, title) => {
    const search = () => demo.get<{ items: ConversationSummary[] }>(`/conversations?q=${encodeURIComponent(word)}`);
    await expect.poll(async () => (await search()).items[0]?.title).toContain(title);
  });

  it('involve six agents and their user, each under one name', async () => {
    const names = async () => (await demo.get<{ items: Agent[] }>('/agents')).items.map(({ name }) => name).sort();
    await expect.poll(names).toEqual(['coordinator', 'researcher', 'reviewer', 'travel', 'user', 'weather', 'writer']);
  });

  const findings = async () => (await demo.get<{ items: Finding[] }>('/findings?grouped=false&limit=1000')).items;
  const named = ({ kind, agent }: Finding) => `${kind} ${agent}`;

  it('raise findings in ordinary traffic only where it fails on purpose', async () => {
    await expect
      .poll(async () => [...new Set((await findings()).map(named))].sort())
      .toEqual(['task-failed researcher', 'task-failed reviewer', 'task-failed weather']);
  });

  it.concurrent.for([
    ['deadlock', 'Book two berths', ['deadlock billing']],
    ['delegation-loop', 'three hours late', ['delegation-loop claims']],
    ['agent-down', '48 tickets', ['agent-down ticketing', 'stream-broken ticketing']],
    ['card-unreachable-url', 'a hotel near', ['card-unreachable-url hotels']],
    ['auth-failure', 'How many points', ['auth-failure concierge']],
    ['rate-limited', 'cheapest fare', ['rate-limited fares']],
    ['context-overflow', 'conditions of carriage', ['context-overflow translator']],
  ] as const)('show %s, and nothing else, when it is set off', { timeout: 180_000 }, async ([id, title, expected]) => {
    expect((await demo.post(`/demo/faults/${id}`)).status).toBe(202);
    await vi.waitFor(
      async () => {
        const summary = (await demo.list()).find((conversation) => conversation.title.includes(title));
        const conversation = await demo.get<Conversation>(`/conversations/${summary?.id}`);
        expect(conversation.findings.map(named).sort()).toEqual(expected);
        expect(conversation.findings.filter(({ causeId }) => !causeId)).toMatchObject([
          { kind: id, confidence: 'confirmed' },
        ]);
        const { items: traces } = await demo.get<{ items: TraceSummary[] }>('/traces?limit=1000');
        if (id !== 'deadlock')
          expect(traces.filter((trace) => trace.conversationId === summary?.id && trace.judging)).toEqual([]);
      },
      { timeout: 150_000, interval: 500 },
    );
  });
});

describe.runIf(hasProgram('ps', 'procps'))('the demo leaves no process behind', { timeout: 120_000 }, () => {
  it.for(['Ctrl-C', 'SIGTERM', 'SIGKILL'] as const)('after %s', async (ending, { onTestFinished }) => {
    const demo = await startDemo();
    onTestFinished(demo.stop);
    await demo.hasTraffic();
    const fleet = descendantsOf(demo.running.child.pid);
    expect(fleet.length).toBeGreaterThanOrEqual(14);

    demo.running.child.kill(ending === 'Ctrl-C' ? 'SIGINT' : ending);
    // A terminal sends it to every process of the group.
    if (ending === 'Ctrl-C') spawnSync('sh', ['-c', `kill -INT ${fleet.join(' ')}`]);
    const { code } = await demo.running.exited;

    await expect.poll(() => stillAlive(fleet)).toEqual([]);
    expect(demo.running.output()).not.toContain("The demo's");
    if (ending !== 'SIGKILL') expect(code).toBe(0);
  });
});
