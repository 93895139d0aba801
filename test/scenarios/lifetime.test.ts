import { expect, test, vi } from 'vitest';
import { startCollector } from '../support/collector.js';
import { freePort, tempDir } from '../support/processes.js';
import { openStage, PATIENCE, scenarios } from './stage/index.js';

const scenario = scenarios([]);

const ask = async ({ connect, params }) => (await connect(params.url)).send(params.text ?? 'go');
const healthOf = async (stage, { name }) => (await stage.collector.get(`/agents/${name}`)).health;

const writeForEver = async (turn) => {
  turn.state('working');
  if (turn.text !== 'go') return 'Done';
  turn.artifact('Chapter one');
  await turn.never();
};

const hasSaid = (stage, text: string) =>
  vi.waitFor(async () => expect(JSON.stringify(await stage.conversations())).toContain(text), PATIENCE);

scenario(
  'an agent that is killed in mid-task is down until it is back, and what it said is kept',
  async (stage) => {
    const options = { execute: writeForEver, port: await freePort() };
    const writer = await stage.agent('writer', options);
    const editor = await stage.agent('editor', {
      params: { url: writer.url },
      execute: async (turn) => {
        turn.state('working');
        return (await (await turn.connect(turn.params.url)).send(turn.text)).text;
      },
    });
    const answer = stage.user(ask, { url: editor.url });
    await hasSaid(stage, 'Chapter one');
    await writer.stop('SIGKILL');
    expect(await answer).toMatchObject(editor.threw());
    await stage.user(ask, { url: editor.url });

    const summary = expect.stringContaining(
      `it had 1 call in hand, from ${editor.name}; calls from ${editor.name} have gone unanswered`,
    );
    const down = { kind: 'agent-down', agent: writer.name, confidence: 'confirmed', summary };
    const [found] = await stage.expectFindings([{ ...down, status: 'open' }]);
    const [cut, refused] = await stage.conversations();
    expect([cut.findings, refused.findings]).toMatchObject([[{ id: found.id }], [{ id: found.id }]]);
    expect(cut.calls.filter((call) => call.lost)).toMatchObject([{ callee: writer.name, open: false }]);
    expect(cut.steps.find((step) => step.kind === 'artifact').parts).toMatchObject([{ text: 'Chapter one' }]);
    expect(await healthOf(stage, writer)).toBe('down');

    await stage.agent('writer', options);
    await stage.expectFindings([{ ...down, status: 'resolved' }]);
  },
  { sample: '1.x' },
);

scenario('a clean stop, a rolling restart and an event loop that is blocked for 20 s are no death', async (stage) => {
  const block = (turn) => {
    turn.state('working');
    turn.block(20_000);
    return 'Done';
  };
  const [stopped, old, busy] = await Promise.all([
    stage.agent('stopped'),
    stage.agent('rolled'),
    stage.agent('busy', { execute: block }),
  ]);
  const slowAnswer = stage.user(ask, { url: busy.url });
  await Promise.all([stopped, old].map(({ url }) => stage.user(ask, { url })));
  await stage.agent('rolled');
  const statesOf = async ({ name }) =>
    (await stage.collector.get(`/agents/${name}`)).instances.map(({ state }) => state);
  await vi.waitFor(async () => expect(await statesOf(old)).toEqual(['running', 'running']), PATIENCE);
  await Promise.all([stopped.stop(), old.stop('SIGKILL')]);

  expect(await slowAnswer).toMatchObject({ value: { text: 'Done' } });
  const states = [['stopped'], ['running', 'lost'], ['running']];
  await vi.waitFor(async () => expect(await Promise.all([stopped, old, busy].map(statesOf))).toEqual(states), PATIENCE);
  await stage.expectFindings([]);
  expect(await stage.findings('withdrawn')).toEqual([]);
});

// A cluster's restarts are in test/cluster.
test.skipIf(process.env.SCENARIO_CLUSTER).concurrent(
  'a restart of the collector takes no agent for dead, and keeps a deadlock that it had found',
  {
    timeout: 180_000,
  },
  async () => {
    const folder = tempDir();
    const options = { data: folder.path, port: await freePort() };
    let collector = await startCollector(options);
    const stage = openStage(collector, '1.x', 'restart');
    try {
      const selfish = await stage.agent('selfish', {
        env: { A2ASCOPE_BREAK_DEADLOCKS: '1' },
        execute: (turn) => {
          turn.memo.lock ??= turn.createLock();
          return turn.memo.lock(async () => {
            turn.state('working');
            return turn.text === 'go' ? (await (await turn.connect(turn.url)).send('check')).text : 'Done';
          });
        },
      });
      const answer = stage.user(ask, { url: selfish.url });
      const [{ id }] = await stage.expectFindings([{ kind: 'deadlock', status: 'open', intervention: null }]);
      await collector.stop('SIGKILL');
      await selfish.running.waitFor(/is not taking telemetry/);
      collector = await startCollector({ ...options, args: ['--break-deadlocks'] });
      expect(await answer).toMatchObject({ value: { state: 'failed' } });
      await stage.expectFindings([{ id, kind: 'deadlock', status: 'resolved', intervention: { by: 'policy' } }]);
    } finally {
      await stage.close();
      await collector.stop();
      folder.remove();
    }
  },
);
