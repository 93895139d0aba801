// Failures with a cause of their own: context-overflow and hidden-failure.
import { expect } from 'vitest';
import { scenarios } from './stage/index.js';

const scenario = scenarios();
const saying = (text: string) => expect.stringContaining(text);

scenario("a model's context limit and a server's size limit are each named once", async (stage) => {
  const limit = ({ app }) =>
    app.post('/rpc', ({ headers }, response, next) =>
      headers['content-length'] > 100_000 ? response.sendStatus(413) : next(),
    );
  const reader = await stage.agent('reader', {
    // The other official servers have a limit of their own.
    routes: stage.language === 'Python' && stage.version === '1.x' ? limit : undefined,
    execute: () => {
      throw new Error('400 prompt is too long: 210417 tokens > 200000 maximum');
    },
  });
  const planner = await stage.agent('planner', {
    params: { url: reader.url },
    execute: async (turn) => {
      turn.state('working');
      const text = turn.text === 'Send the scan' ? 'page '.repeat(60_000) : turn.text;
      turn.state((await (await turn.connect(turn.params.url)).send(text)).state, 'That did not work');
    },
  });
  await stage.user(
    async ({ connect, params }) => {
      const peer = await connect(params.url);
      for (const text of ['Read the book', 'Send the scan']) await peer.send(text).catch(() => {});
    },
    { url: planner.url },
  );
  const findings = await stage.expectFindings([{ kind: 'context-overflow' }, { kind: 'context-overflow' }]);
  expect(Object.fromEntries(findings.map(({ agent, summary }) => [agent, summary]))).toEqual({
    [reader.name]: saying('prompt is too long'),
    [planner.name]: saying('a request of 300 kB'),
  });
});

scenario("an agent that gives its child's error as the answer has hidden a failure", async (stage) => {
  const weather = await stage.agent('weather', { execute: (turn) => turn.state('failed', 'No station near Lyon') });
  const planner = await stage.agent('planner', {
    params: { url: weather.url },
    execute: async (turn) => {
      turn.state('working');
      return `Your forecast: ${(await (await turn.connect(turn.params.url)).send(turn.text)).text}`;
    },
  });
  await stage.user(async ({ connect, params }) => (await connect(params.url)).send('Forecast for Lyon'), {
    url: planner.url,
  });
  const [hidden, cause] = await stage.expectFindings([
    { kind: 'hidden-failure', agent: planner.name, confidence: 'confirmed', summary: saying('No station near Lyon') },
    { kind: 'task-failed', agent: weather.name },
  ]);
  expect(hidden.causeId).toBe(cause.id);
});

scenario('an explained error, a side effect, a large document and a fallback hide nothing', async (stage) => {
  const broken = await stage.agent('broken', { execute: (turn) => turn.state('failed', 'No station near Lyon') });
  const helper = await stage.agent('helper', {
    params: { url: broken.url },
    execute: async (turn) => {
      turn.state('working');
      if (turn.text.startsWith('Explain')) return 'TypeError: x is not a function means that x holds something else.';
      if (turn.text.startsWith('Reset')) return turn.state('completed');
      if (!turn.text.startsWith('Forecast'))
        return `I read ${turn.text.length} characters, well within my maximum context length.`;
      await (await turn.connect(turn.params.url)).send(turn.text);
      return (await (await turn.connect(turn.params.spare)).send(turn.text)).text;
    },
  });
  await helper.set({ spare: (await stage.agent('spare')).url });
  const { value } = await stage.user(
    async ({ connect, params }) => {
      const peer = await connect(params.url);
      const texts = [
        'Explain TypeError: x is not a function',
        'Reset the gauge',
        'page '.repeat(15_000),
        'Forecast for Lyon',
      ];
      return (await Promise.all(texts.map((text) => peer.send(text)))).map(({ state }) => state);
    },
    { url: helper.url },
  );
  expect(value).toEqual(['completed', 'completed', 'completed', 'completed']);
  await stage.expectFindings([]);
});
