// Chains of calls: delegation-loop, dependency-cycle and trace-broken.
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, vi } from 'vitest';
import { type AgentOptions, PATIENCE, type Stage, scenarios } from './stage/index.js';

const scenario = scenarios();
const saying = (text: string) => expect.stringContaining(text);

const ask = async ({ connect, params }) => (await connect(params.url)).send('Can I have a refund?');

async function pair(stage: Stage, options: AgentOptions) {
  const [support, claims] = await Promise.all([stage.agent('support', options), stage.agent('claims', options)]);
  await Promise.all([support.set({ url: claims.url }), claims.set({ url: support.url })]);
  return { support, claims };
}

scenario(
  'a runaway loop is found while it runs, and stays one finding when the depth guard ends it',
  async (stage) => {
    const { support, claims } = await pair(stage, {
      env: { A2ASCOPE_MAX_DEPTH: '12' },
      execute: async (turn) => {
        turn.state('working');
        turn.memo.visits = (turn.memo.visits ?? 0) + 1;
        // The loop stays at this depth until the test has seen it.
        for (let beat = 0; turn.memo.visits === 3 && !turn.params.isSeen; beat++) {
          turn.state('working', `Thinking (${beat})`);
          await turn.pause(500);
        }
        const { state, text } = await (await turn.connect(turn.params.url)).send(turn.text);
        turn.state(state, text);
      },
    });
    const asked = stage.user(ask, { url: support.url });
    const running = [{ kind: 'delegation-loop', agent: claims.name, status: 'open', summary: saying('so far') }];
    await vi.waitFor(async () => expect(await stage.findings()).toMatchObject(running), PATIENCE);
    const [{ id }] = await stage.findings();
    await Promise.all([support.set({ isSeen: true }), claims.set({ isSeen: true })]);

    expect(await asked).toMatchObject(support.threw());
    const summary = expect.stringMatching(/took 13 calls and .* before the depth guard ended it/);
    await stage.expectFindings([{ id, kind: 'delegation-loop', agent: claims.name, confidence: 'confirmed', summary }]);
  },
  { sample: '1.x' },
);

scenario('an orchestrator that asks the same again after each answer repeats work', async (stage) => {
  const claims = await stage.agent('claims');
  const support = await stage.agent('support', {
    params: { url: claims.url },
    execute: async (turn) => {
      turn.state('working');
      const peer = await turn.connect(turn.params.url);
      for (const text of [turn.text, turn.text, turn.text]) await peer.send(text);
      return 'Yes';
    },
  });
  await stage.user(ask, { url: support.url });
  await stage.expectFindings([{ kind: 'delegation-loop', agent: support.name, summary: saying('3 calls') }]);
});

scenario('a plan whose steps wait for each other explains why its task hangs', async (stage) => {
  const planner = await stage.agent('planner', {
    execute: async (turn) => {
      turn.state('working');
      const steps = [
        { id: 'pay', dependsOn: ['book'] },
        { id: 'book', dependsOn: ['pay'] },
        { id: 'mail', dependsOn: ['book'] },
      ];
      (await turn.loadSdk()).declarePlan(steps, { name: 'trip' });
      await turn.never();
    },
  });
  await stage.user(async ({ connect, params }) => (await connect(params.url)).send('Book it', { wait: false }), {
    url: planner.url,
  });
  const summary = saying('a ring (pay → book → pay), so pay, book and mail can never start');
  await stage.expectFindings([{ kind: 'dependency-cycle', agent: planner.name, summary }]);
});

scenario('a proxy that drops the trace headers is named', async (stage) => {
  const claims = await stage.agent('claims', {
    routes: ({ app, card, params }) =>
      app.get('/.well-known/agent-card.json', (_, response) =>
        response.type('json').send(JSON.stringify(card).replaceAll(params.from, params.to)),
      ),
  });
  const proxy = createServer((incoming, outgoing) => {
    const { traceparent: _, ...headers } = incoming.headers;
    const forwarded = request(`${claims.url}${incoming.url}`, { method: incoming.method, headers }, (reply) =>
      reply.pipe(outgoing.writeHead(reply.statusCode ?? 502, reply.headers)),
    );
    incoming.pipe(forwarded);
  }).listen(0, '127.0.0.1');
  try {
    await once(proxy, 'listening');
    const url = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
    await claims.set({ from: claims.url, to: url });
    expect(await stage.user(ask, { url })).toMatchObject({ value: { state: 'completed' } });
    await stage.expectFindings([{ kind: 'trace-broken', agent: claims.name, summary: saying('it did not arrive') }]);
  } finally {
    proxy.close();
    proxy.closeAllConnections();
  }
});

scenario(
  'a callback, rounds of review, a fan-out, polls and a diamond plan are healthy',
  async (stage) => {
    const { support } = await pair(stage, {
      execute: async (turn) => {
        turn.state('working');
        const peer = await turn.connect(turn.params.url);
        if (turn.text === 'Check the claim') return (await peer.send('Which train was it?')).text;
        if (!turn.text.includes('refund')) return 'Fine';

        const steps = [
          { id: 'check' },
          { id: 'draft', dependsOn: ['check'] },
          { id: 'price', dependsOn: ['check'] },
          { id: 'pay', dependsOn: ['draft', 'price'] },
        ];
        const plan = (await turn.loadSdk()).declarePlan(steps);
        await plan.step('check', () => peer.send('Check the claim'));
        for (const draft of ['Dear Sir', 'Dear customer', 'Dear Ada'])
          await plan.step('draft', () => peer.send(`Review: ${draft}`));
        await plan.step('price', () => Promise.all(['Lyon', 'Nice', 'Metz'].map((city) => peer.send(`Price ${city}`))));
        const { taskId } = await plan.step('pay', () => peer.send('Pay', { wait: false }));
        for (let polls = 1; (await peer.get(taskId)).state !== 'completed' || polls < 3; polls++) await turn.pause(50);
        return 'Paid';
      },
    });
    expect(await stage.user(ask, { url: support.url })).toMatchObject({ value: { text: 'Paid' } });
    await stage.expectFindings([]);
  },
  { sample: '0.3' },
);
