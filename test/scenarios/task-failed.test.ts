import { expect } from 'vitest';
import { scenarios } from './stage/index.js';

const scenario = scenarios();

const ask = async ({ connect, params }) => (await connect(params.url)).send('What is the weather in Lyon?');

scenario('a failure that is passed up is blamed on the agent where it began', async (stage) => {
  const weather = await stage.agent('weather', {
    execute: () => {
      throw new RangeError('no station near Lyon');
    },
  });
  const planner = await stage.agent('planner', {
    params: { url: weather.url },
    execute: async (turn) => {
      turn.state('working');
      const { state } = await (await turn.connect(turn.params.url)).send(turn.text);
      turn.state(state, 'The forecast is not available');
    },
  });
  await stage.user(ask, { url: planner.url });
  const summary = expect.stringContaining('RangeError: no station near Lyon');
  const [finding] = await stage.expectFindings([
    { kind: 'task-failed', agent: weather.name, confidence: 'confirmed', summary },
  ]);
  expect(finding.evidence.map((call) => call.callee)).toEqual([weather.name, planner.name]);
});

scenario('a failure that a retry mends is no finding', async (stage) => {
  const weather = await stage.agent('weather', {
    execute: (turn) => {
      turn.memo.tries = (turn.memo.tries ?? 0) + 1;
      return turn.memo.tries === 1 ? turn.state('failed', 'The station timed out') : 'Sunny';
    },
  });
  const planner = await stage.agent('planner', {
    params: { url: weather.url },
    execute: async (turn) => {
      const peer = await turn.connect(turn.params.url);
      await peer.send(turn.text);
      return (await peer.send(turn.text)).text;
    },
  });
  expect(await stage.user(ask, { url: planner.url })).toMatchObject({ value: { text: 'Sunny' } });
  await stage.expectFindings([]);
});
