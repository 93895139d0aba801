// What only Python's A2A SDK does.
import { expect } from 'vitest';
import { scenarios } from './stage/index.js';

const scenario = scenarios();

scenario(
  'a callback to the task that is waiting for it is a deadlock, since 1.x runs one message of a task at a time',
  async (stage) => {
    const execute = async (turn) => {
      if (turn.isContinued) return 'Lyon';
      turn.state('working');
      const peer = await turn.connect(turn.params.url);
      return (await (turn.text === 'go' ? peer.send(turn.taskId) : peer.send('Which city?', { taskId: turn.text })))
        .text;
    };
    const [planner, weather] = await Promise.all(['planner', 'weather'].map((role) => stage.agent(role, { execute })));
    await Promise.all([planner.set({ url: weather.url }), weather.set({ url: planner.url })]);
    void stage.user(async ({ connect, params }) => (await connect(params.url)).send('go'), { url: planner.url });
    const [{ ring }] = await stage.expectFindings([{ kind: 'deadlock', status: 'open', confidence: 'confirmed' }]);
    expect(new Set(ring.map(({ agent }) => agent))).toEqual(new Set([planner.name, weather.name]));
  },
  { node: [], python: ['1.x'], sample: '1.x' },
);

scenario(
  'an executor that raises is named, though 0.3 cuts its stream and leaves a task that nobody waits for working',
  async (stage) => {
    const weather = await stage.agent('weather', {
      execute: async (turn) => {
        turn.state('working');
        await turn.pause(200);
        throw new RangeError(`no station near ${turn.text}`);
      },
    });
    await stage.user(
      async ({ connect, params }) => {
        const peer = await connect(params.url);
        await peer.send('Lyon', { wait: false });
        for await (const _ of peer.stream('Nice'));
      },
      { url: weather.url },
    );
    const kinds = [stage.version === '0.3' ? 'stream-broken' : 'task-failed', 'task-failed'];
    const findings = await stage.expectFindings(kinds.map((kind) => ({ kind, agent: weather.name })));
    for (const city of ['Lyon', 'Nice']) {
      expect(findings.map(({ summary }) => summary)).toContainEqual(expect.stringContaining(`no station near ${city}`));
    }
  },
  { node: [], sample: '0.3' },
);
