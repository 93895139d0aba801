// Task and context ids: task-not-found, message-to-finished-task and context-lost.
import { expect } from 'vitest';
import { scenarios } from './stage/index.js';

const scenario = scenarios();
const saying = (text: string) => expect.stringContaining(text);

const asksForCity = (turn) => {
  turn.state('working');
  return turn.isContinued || turn.text.includes('Nice') ? 'Sunny' : turn.state('input-required', 'Which city?');
};

scenario('a task id that is passed on, and one that is made up, are blamed on their callers', async (stage) => {
  const weather = await stage.agent('weather', { binding: 'HTTP+JSON' });
  const planner = await stage.agent('planner', {
    params: { url: weather.url },
    execute: async (turn) => {
      turn.state('working');
      return (await (await turn.connect(turn.params.url)).send(turn.text, { taskId: turn.taskId })).text;
    },
  });
  const user = await stage.user(
    async ({ connect, params }) => {
      const peer = await connect(params.url);
      await peer.send('Plan a trip').catch(() => {});
      await peer.stream('Plan another', { taskId: 'my-task-1' }).next();
    },
    { url: planner.url },
  );
  const findings = await stage.expectFindings([{ kind: 'task-not-found' }, { kind: 'task-not-found' }]);
  const summaries = Object.fromEntries(findings.map(({ agent, summary }) => [agent, summary]));
  expect(summaries).toEqual({
    [planner.name]: saying('the id of its own task'),
    [user.name]: saying('no agent was seen to issue'),
  });
});

scenario('a task that a restart loses is blamed on its agent', async (stage) => {
  const before = await stage.agent('weather', { execute: asksForCity });
  const { value } = await stage.user(async ({ connect, params }) => (await connect(params.url)).send('Forecast'), {
    url: before.url,
  });
  await stage.judged();
  await before.stop();
  const after = await stage.agent('weather', { execute: asksForCity });
  await stage.user(async ({ connect, params }) => (await connect(params.url)).send('Lyon', { taskId: params.taskId }), {
    url: after.url,
    taskId: value.taskId,
  });
  await stage.expectFindings([{ kind: 'task-not-found', agent: after.name, summary: saying('in a restart') }]);
});

scenario('a message to a finished task is refused, and named', async (stage) => {
  const weather = await stage.agent('weather');
  const user = await stage.user(
    async ({ connect, params }) => {
      const peer = await connect(params.url);
      const { taskId, contextId } = await peer.send('Forecast for Lyon');
      await peer.send('And tomorrow?', { taskId, contextId });
    },
    { url: weather.url },
  );
  await stage.expectFindings([
    { kind: 'message-to-finished-task', agent: user.name, summary: saying('it was refused') },
  ]);
});

scenario('an orchestrator that sends the answer with no ids is asked again', async (stage) => {
  const weather = await stage.agent('weather', { execute: asksForCity });
  const planner = await stage.agent('planner', {
    params: { url: weather.url },
    execute: async (turn) => {
      turn.state('working');
      const { state, text } = await (await turn.connect(turn.params.url)).send(turn.text);
      turn.state(state, text);
    },
  });
  await stage.user(
    async ({ connect, params }) => {
      const peer = await connect(params.url);
      const { taskId, contextId } = await peer.send('Forecast');
      await peer.send('Lyon', { taskId, contextId });
    },
    { url: planner.url },
  );
  await stage.expectFindings([
    { kind: 'context-lost', agent: planner.name, confidence: 'confirmed', summary: saying('“Which city?”') },
  ]);
});

scenario('answers, follow-ups, references, cancels and slow users lose nothing', async (stage) => {
  const weather = await stage.agent('weather', { execute: asksForCity });
  const planner = await stage.agent('planner', {
    params: { url: weather.url },
    execute: async (turn) => {
      turn.state('working');
      const peer = await turn.connect(turn.params.url);
      const { state, text, taskId } = await peer.send(turn.text, {
        taskId: turn.memo[turn.taskId],
        referenceTaskIds: [turn.taskId],
      });
      turn.memo[turn.taskId] = taskId;
      turn.state(state, text);
    },
  });
  const { value } = await stage.user(
    async ({ connect, params }) => {
      const [planner, weather] = [await connect(params.planner), await connect(params.weather)];
      const { taskId, contextId } = await planner.send('Forecast');
      const answered = await planner.send('Lyon', { taskId });
      await planner.get(taskId);
      const followUp = await planner.send('And in Nice?', { contextId, referenceTaskIds: [taskId] });
      const dropped = await weather.send('Forecast');
      await weather.send('Never mind. Nice?', { contextId: dropped.contextId });
      await weather.cancel(dropped.taskId).catch(() => {});
      const waiting = await planner.send('Forecast');
      return [answered.state, followUp.state, waiting.state];
    },
    { planner: planner.url, weather: weather.url },
  );
  expect(value).toEqual(['completed', 'completed', 'input-required']);
  await stage.expectFindings([]);
});
