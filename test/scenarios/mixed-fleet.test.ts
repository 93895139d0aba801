// Node and Python agents in one conversation. The scenario's own language is Node, and each runs on both versions.
import { expect, vi } from 'vitest';
import { PATIENCE, scenarios } from './stage/index.js';

const scenario = scenarios();
const MIXED = { python: [], isMixed: true };
const inPython = { language: 'Python' } as const;

const ask = async ({ connect, params }) => (await connect(params.url)).send('go');

scenario(
  'one conversation spans Python, Node and Python again, over sends, streams and turns',
  async (stage) => {
    const weather = await stage.agent('weather', {
      ...inPython,
      execute: (turn) => {
        turn.state('working');
        turn.artifact('Sunny ');
        turn.artifact(`in ${turn.text}`, { append: true, lastChunk: true });
        turn.state('completed');
      },
    });
    const planner = await stage.agent('planner', {
      params: { url: weather.url },
      execute: async (turn) => {
        if (!turn.isContinued) return turn.state('input-required', 'Which city?');
        turn.state('working');
        let answer = '';
        for await (const { text } of (await turn.connect(turn.params.url)).stream(turn.text)) answer += text;
        return answer;
      },
    });
    const user = await stage.user(
      async ({ connect, params }) => {
        const peer = await connect(params.url);
        const { taskId, contextId } = await peer.send('Forecast');
        return peer.send('Lyon', { taskId, contextId });
      },
      { url: planner.url },
      inPython,
    );
    expect(user).toMatchObject({ value: { state: 'completed', text: 'Sunny in Lyon' } });
    await stage.expectFindings([]);

    const sends = async () =>
      (await stage.conversations()).map(({ status, calls }) => ({
        status,
        calls: calls.filter(({ method }) => method !== 'GetAgentCard'),
      }));
    const call = (caller, callee, method, state) => ({
      caller: caller.name,
      callee: callee.name,
      method,
      state,
      inferred: false,
    });
    const expected = [
      {
        status: 'completed',
        calls: [
          call(user, planner, 'SendMessage', 'input-required'),
          call(user, planner, 'SendMessage', 'completed'),
          call(planner, weather, 'SendStreamingMessage', 'completed'),
        ],
      },
    ];
    await vi.waitFor(async () => expect(await sends()).toMatchObject(expected), PATIENCE);
  },
  MIXED,
);

scenario(
  'a deadlock between a Node agent and a Python agent is found, and broken in Python',
  async (stage) => {
    const execute = (turn) => {
      turn.memo.lock ??= turn.createLock();
      return turn.memo.lock(async () => {
        turn.state('working');
        return turn.text === 'check'
          ? 'Done'
          : (await (await turn.connect(turn.params.next)).send(turn.params.says)).text;
      });
    };
    const [booking, billing] = await Promise.all([
      stage.agent('booking', { execute }),
      stage.agent('billing', { execute, env: { A2ASCOPE_BREAK_DEADLOCKS: '1' }, ...inPython }),
    ]);
    await Promise.all([
      booking.set({ next: billing.url, says: 'go' }),
      billing.set({ next: booking.url, says: 'check' }),
    ]);
    const answer = stage.user(ask, { url: booking.url });

    const deadlock = { kind: 'deadlock', agent: billing.name, confidence: 'confirmed' };
    const [{ id, ring }] = await stage.expectFindings([{ ...deadlock, status: 'open', breakable: true }]);
    expect(ring).toMatchObject([
      { agent: billing.name, waitsBy: 'call' },
      { agent: booking.name, waitsBy: 'queue' },
      { agent: booking.name, waitsBy: 'call' },
    ]);
    expect(await stage.conversations()).toMatchObject([{ findings: [{ id }] }]);

    expect((await fetch(`${stage.collector.url}/api/v1/findings/${id}/break`, { method: 'POST' })).status).toBe(200);
    expect(await answer).toMatchObject(booking.threw(`${billing.name} → ${booking.name} → ${billing.name}`));
    await stage.expectFindings([{ ...deadlock, status: 'resolved', intervention: { agent: billing.name } }]);
  },
  MIXED,
);
