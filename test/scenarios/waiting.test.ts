import { expect, vi } from 'vitest';
import { PATIENCE, scenarios } from './stage/index.js';

const scenario = scenarios();

const ask = async ({ connect, params }) => (await connect(params.url)).send(params.text ?? 'go');

/** One worker. `go` is passed on to `params.next`, as `params.says`; anything else is answered at once. */
const oneWorker = (turn) => {
  turn.memo.lock ??= turn.createLock();
  return turn.memo.lock(async () => {
    turn.state('working');
    if (turn.text !== 'go') return 'Done';
    console.log('holding');
    while (turn.params.paused) await turn.pause(20);
    const signal = turn.params.timeoutMs && AbortSignal.timeout(turn.params.timeoutMs);
    return (await (await turn.connect(turn.params.next)).send(turn.params.says, { signal })).text;
  });
};

/** Each agent passes `go` to the next, and the last asks the first. */
async function ringOf(stage, roles: string[], options = {}) {
  const agents = await Promise.all(roles.map((role) => stage.agent(role, { execute: oneWorker, ...options })));
  for (const [index, agent] of agents.entries()) {
    await agent.set({ next: agents[(index + 1) % agents.length].url, says: agent === agents.at(-1) ? 'check' : 'go' });
  }
  return agents;
}

const shapeOf = ({ ring }) => ring.map(({ agent, waitsBy }) => `${agent.split('.')[0]} ${waitsBy}`);

scenario(
  'two agents that each hold their only worker deadlock across two conversations',
  async (stage) => {
    const options = {
      execute: oneWorker,
      params: { paused: true, says: 'check' },
      env: { A2ASCOPE_BREAK_DEADLOCKS: '1' },
    };
    const [booking, billing] = await Promise.all([stage.agent('booking', options), stage.agent('billing', options)]);
    const answers = [booking, billing].map(({ url }) => stage.user(ask, { url }));
    await Promise.all([booking, billing].map(({ running }) => running.waitFor(/holding/)));
    await booking.set({ next: billing.url, paused: false });
    await billing.running.waitFor(/1 queued/);
    await billing.set({ next: booking.url, paused: false });

    const deadlock = { kind: 'deadlock', agent: billing.name, confidence: 'confirmed' };
    const [found] = await stage.expectFindings([{ ...deadlock, status: 'open', breakable: true }]);
    expect(shapeOf(found)).toEqual(['billing call', 'booking queue', 'booking call', 'billing queue']);
    expect(found.ring).toMatchObject(Array(4).fill({ taskId: expect.any(String), waitedMs: expect.any(Number) }));
    const conversations = await stage.conversations();
    expect(conversations.map(({ findings }) => findings.map(({ id }) => id))).toEqual([[found.id], [found.id]]);
    expect(await stage.collector.get(`/agents/${booking.name}`)).toMatchObject({
      ...{ health: 'failing', healthReason: found.summary, deadlocks: 1 },
      doing: { state: 'waiting', running: 1, queued: 1, waitingOn: [{ agent: billing.name, count: 1 }] },
    });
    expect((await stage.collector.get(`/series?callee=${booking.name}`)).deadlocks).toBe(1);
    const metrics = await (await fetch(`${stage.collector.url}/metrics`)).text();
    expect(metrics).toMatch(/^a2ascope_deadlocks_total\S* [1-9]/m);
    expect(metrics).toContain(`a2ascope_agent_deadlocks_total{agent="${booking.name}"} 1\n`);
    expect(metrics).toContain(`a2ascope_agent_open_deadlocks{agent="${booking.name}"} 1\n`);

    const breakIt = () => fetch(`${stage.collector.url}/api/v1/findings/${found.id}/break`, { method: 'POST' });
    expect((await breakIt()).status).toBe(200);
    const [booked, billed] = await Promise.all(answers);
    expect(booked).toMatchObject({ value: { state: 'completed', text: 'Done' } });
    expect(billed).toMatchObject(billing.threw(`${billing.name} → ${booking.name} → ${billing.name}`));
    await stage.expectFindings([
      { ...deadlock, status: 'resolved', intervention: { by: 'user', agent: billing.name } },
    ]);
    expect((await breakIt()).status).toBe(409);
  },
  { sample: '0.3' },
);

scenario('a ring of three is listed in order, and cannot be broken unless a member opted in', async (stage) => {
  const [first, , last] = await ringOf(stage, ['first', 'second', 'third']);
  void stage.user(ask, { url: first.url });
  const [found] = await stage.expectFindings([
    { kind: 'deadlock', agent: last.name, confidence: 'confirmed', breakable: false },
  ]);
  expect(shapeOf(found)).toEqual(['third call', 'first queue', 'first call', 'second call']);
  const refusal = await fetch(`${stage.collector.url}/api/v1/findings/${found.id}/break`, { method: 'POST' });
  expect([refusal.status, (await refusal.json()).message]).toEqual([409, expect.stringContaining('--break-deadlocks')]);
});

scenario('a self-call that ends by timeout is a deadlock that is over', async (stage) => {
  const [only] = await ringOf(stage, ['only'], { params: { timeoutMs: 8000 } });
  expect(await stage.user(ask, { url: only.url })).toMatchObject(only.threw());
  await stage.judged();
  const causes = (await stage.findings()).filter(({ causeId }) => causeId === null);
  expect(causes).toMatchObject([
    { kind: 'deadlock', status: 'resolved', summary: expect.stringContaining('waits on itself') },
  ]);
});

scenario('tasks that poll each other are a deadlock', async (stage) => {
  const execute = async (turn) => {
    turn.state('working');
    const peer = await turn.connect(turn.params.next);
    const taskId = turn.text === 'go' ? (await peer.send(turn.taskId, { wait: false })).taskId : turn.text;
    while ((await peer.get(taskId)).state !== 'completed') await turn.pause(400);
  };
  const [left] = await ringOf(stage, ['left', 'right'], { execute });
  void stage.user(ask, { url: left.url });
  const [found] = await stage.expectFindings([{ kind: 'deadlock', confidence: 'confirmed', status: 'open' }]);
  expect(shapeOf(found).sort()).toEqual(['left poll', 'right poll']);
});

scenario('a callback, a long model call and a queue that moves are no deadlock', async (stage) => {
  const model = await stage.agent('model', {
    observed: false,
    routes: ({ app, pause }) => app.get('/complete', async (_, response) => response.send(await pause(8000, 'text'))),
  });
  const execute = async (turn) => {
    if (turn.text === 'job') {
      turn.memo.lock ??= turn.createLock();
      return turn.memo.lock(async () => {
        turn.state('working');
        return turn.pause(300, 'Done');
      });
    }
    turn.state('working');
    if (turn.text === 'check') return (await fetch(`${turn.params.model}/complete`)).text();
    return (await (await turn.connect(turn.params.next)).send(turn.params.says)).text;
  };
  const [planner, expert] = await ringOf(stage, ['planner', 'expert'], { execute, params: { model: model.url } });
  const queueUp = async ({ connect, params }) => {
    const peer = await connect(params.url);
    return (await Promise.all(Array.from({ length: 25 }, () => peer.send('job')))).length;
  };
  const outcomes = await Promise.all([stage.user(ask, { url: planner.url }), stage.user(queueUp, { url: expert.url })]);
  expect(outcomes).toMatchObject([{ value: { text: 'text' } }, { value: 25 }]);
  await stage.expectFindings([]);
});

scenario('a silent callback is a stuck task at the leaf alone, until it goes on', async (stage) => {
  const execute = async (turn) => {
    turn.state('working');
    if (turn.text === 'go') return (await (await turn.connect(turn.params.next)).send(turn.params.says)).text;
    // Keep-alives are no progress.
    while (!turn.params.released) await turn.pause(300).then(() => turn.state('working', 'Still here'));
    return 'Done';
  };
  const [planner, expert] = await ringOf(stage, ['planner', 'expert'], { execute });
  const answer = stage.user(ask, { url: planner.url });
  const stuck = { kind: 'task-stuck', agent: planner.name, confidence: 'confirmed' };
  await vi.waitFor(async () => expect(await stage.findings()).toMatchObject([{ ...stuck, status: 'open' }]), PATIENCE);
  await planner.set({ released: true });
  expect(await answer).toMatchObject({ value: { text: 'Done' } });
  const [found] = await stage.expectFindings([{ ...stuck, status: 'resolved' }]);
  expect(found.evidence[0]).toMatchObject({ caller: expert.name, callee: planner.name });
});
