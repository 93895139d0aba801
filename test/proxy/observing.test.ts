// What the collector makes of agents behind the proxy.
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { type Agent, send, startAgent } from '../agents/index.js';
import { type Collector, startCollector } from '../support/collector.js';
import { freePort } from '../support/processes.js';
import { type RunningProxy, startProxy } from './harness.js';

let collector: Collector;
let caller: Agent;
const started: (Agent | RunningProxy)[] = [];

function kept<Started extends Agent | RunningProxy>(one: Started): Started {
  started.push(one);
  return one;
}

/** An agent on the official SDK, behind a proxy. */
async function behindProxy(name: string, { hasSdk = false, flags = [] as string[] } = {}) {
  const agent = kept(
    await startAgent('official-0.3.mjs', { endpoint: collector.url, name, nodeArgs: hasSdk ? undefined : [] }),
  );
  return { agent, proxy: kept(await startProxy(agent.url, collector.url, flags)) };
}

beforeAll(async () => {
  collector = await startCollector({ args: ['--stall-after', '1s'] });
  caller = kept(await startAgent('official-0.3.mjs', { endpoint: collector.url, env: { A2ASCOPE_NAME: 'caller' } }));
});
afterAll(() => Promise.all([collector.stop(), ...started.map((one) => one.stop('SIGKILL'))]));

const prompt = async (through: { url: string }, agent: { url: string }, question: string) => {
  const body = JSON.stringify({ agent: agent.url, question });
  return (
    await fetch(`${through.url}/prompt`, { method: 'POST', headers: { 'content-type': 'application/json' }, body })
  ).text();
};

/** The one conversation that holds these words, once it is as expected and has been judged. */
function eventually(words: string, expected: object) {
  return vi.waitFor(
    async () => {
      const { items } = await collector.get(`/conversations?q=${words}`);
      expect(items).toHaveLength(1);
      const traces = (await collector.get('/traces?limit=200')).items;
      const conversation = await collector.get(`/conversations/${items[0].id}`);
      expect(conversation).toMatchObject(expected);
      if (conversation.status !== 'active')
        expect(traces).toContainEqual(expect.objectContaining({ id: conversation.id, judging: false }));
      return conversation;
    },
    { timeout: 40_000, interval: 200 },
  );
}

describe.concurrent('an agent behind the proxy', () => {
  test('has its calls and content, and its card as it served it, with no finding or note', async () => {
    const { agent, proxy } = await behindProxy('Plain');
    expect(await prompt(caller, proxy, 'say apples')).toContain('apples');
    const sides = { caller: 'caller', callee: 'Plain', seenBy: ['client', 'proxy'], notes: [], error: null };
    await eventually('apples', {
      status: 'completed',
      calls: [
        { method: 'GetAgentCard', ...sides },
        { method: 'SendMessage', state: 'completed', url: `${proxy.url}/rpc`, ...sides },
      ],
      coverage: [{ agent: 'Plain', source: 'proxy' }],
      findings: [],
    });
    await (await send(proxy, 'chunks 3; say pears', { stream: true })).text();
    await eventually('pears', {
      calls: [{ caller: null, callee: 'Plain', seenBy: ['proxy'], chunkCount: 7 }],
      findings: [],
    });
    expect((await collector.get('/agents/Plain/cards')).items).toMatchObject([
      { card: { url: `${agent.url}/rpc` }, problems: [] },
    ]);
    expect(await collector.get('/agents/Plain')).toMatchObject({
      health: 'healthy',
      served: { calls: 3 },
      instances: [],
      coverage: { source: 'proxy' },
    });
  });

  test('that has the SDK too has each call and root once, and its crash is its own', async () => {
    const { agent, proxy } = await behindProxy('Both', { hasSdk: true, flags: ['--capture-route', '/prompt'] });
    await prompt(caller, proxy, 'say plums');
    const sides = { caller: 'caller', callee: 'Both', seenBy: ['client', 'proxy', 'server'], notes: [] };
    await eventually('plums', { calls: [sides, sides], coverage: [], findings: [] });

    const { result } = await (await send(proxy, 'say quinces; ask')).json();
    await (await send(proxy, 'say more', { message: { contextId: result.contextId } })).text();
    const turn = { caller: null, seenBy: ['proxy', 'server'] };
    await eventually('quinces', { calls: [turn, turn] });

    await prompt(proxy, caller, 'say limes');
    await eventually('limes', {
      roots: [{ agent: 'Both' }],
      calls: [{ caller: 'Both' }, { caller: 'Both' }],
      findings: [],
    });

    await agent.stop('SIGKILL');
    expect((await send(proxy, 'say figs')).status).toBe(502);
    await eventually('figs', { findings: [{ kind: 'agent-down', agent: 'Both' }] });
  });

  test('that hangs is an open wait, and then stuck', async () => {
    const { agent, proxy } = await behindProxy('Slow', { flags: ['--name', 'slow'] });
    const reply = send(proxy, 'say grapes; wait go', { stream: true }).then((response) => response.text());
    await eventually('grapes', {
      calls: [{ callee: 'slow', open: true, waiting: true, state: 'working' }],
      findings: [
        {
          kind: 'task-stuck',
          agent: 'slow',
          summary: expect.stringMatching(/after ([4-9]|\d\d).*only through a proxy/),
        },
      ],
    });
    await agent.release('go');
    await reply;
    await eventually('grapes', { status: 'completed', findings: [{ status: 'resolved' }] });
  });

  test('that is dead is a 502, and is blamed', async () => {
    const target = `http://127.0.0.1:${await freePort()}`;
    const proxy = kept(await startProxy(target, collector.url, ['--name', 'gone']));
    const blame = {
      kind: 'agent-unreachable',
      agent: 'gone',
      confidence: 'confirmed',
      summary: expect.stringContaining(`${target}/`),
    };
    expect((await send(proxy, 'say melons', { headers: { 'user-agent': 'curl/8' } })).status).toBe(502);
    await eventually('melons', {
      status: 'failed',
      calls: [{ httpStatus: 502, error: { type: 'ECONNREFUSED' } }],
      findings: [blame],
    });

    await (await send(caller, `call ${proxy.url} dates`)).text();
    await eventually('dates', {
      findings: [{ ...blame, summary: expect.stringContaining('for caller: the connection was refused') }],
    });
  });

  test('that dies in mid-stream has broken its stream', async () => {
    const { agent, proxy } = await behindProxy('Cut', { flags: ['--name', 'cut'] });
    const response = await send(proxy, 'say lemons; wait never', { stream: true });
    await eventually('lemons', { calls: [{ state: 'working' }] });
    await agent.stop('SIGKILL');
    await expect(response.text()).rejects.toThrow();
    await eventually('lemons', { status: 'failed', findings: [{ kind: 'stream-broken', agent: 'cut' }] });
  });
});
