import { expect } from 'vitest';
import { freePort } from '../support/processes.js';
import { scenarios } from './stage/index.js';

const scenario = scenarios();

scenario(
  'a timeout and a retry make the agent do the work twice',
  async (stage) => {
    const writer = await stage.agent('writer', {
      execute: async (turn) => {
        turn.memo.runs = (turn.memo.runs ?? 0) + 1;
        while (turn.text !== 'hello' && turn.memo.runs < 3) {
          turn.state('working', `Still writing at ${Date.now()}`);
          await turn.pause(300);
        }
        await turn.pause(100);
        return 'Lyon lies on two rivers.';
      },
    });
    const user = await stage.user(
      async ({ connect, params }) => {
        const peer = await connect(params.url);
        await peer.send('hello');
        const send = (signal) => peer.send('Tell me about Lyon', { messageId: params.url, signal });
        return send(AbortSignal.timeout(2000)).catch(() => send());
      },
      { url: writer.url },
    );
    const summary = expect.stringMatching(/timed out .* ran it twice at once/);
    await stage.expectFindings([{ kind: 'abandoned-work', agent: user.name, confidence: 'confirmed', summary }]);
  },
  { sample: '1.x' },
);

const keepWriting = async (turn) => {
  turn.state('working');
  for (let n = 0; !turn.memo[turn.taskId]; n++) {
    turn.artifact(`Line ${n}. `, { append: n > 0 });
    await turn.pause(400);
  }
};

const startAndCancel = async ({ connect, params }) => {
  const peer = await connect(params.url);
  return peer.cancel((await peer.send('Write for ever', { wait: false })).taskId);
};

scenario('a cancel that changes only the state, or nothing at all, is found', async (stage) => {
  const [pretender, deaf] = await Promise.all([
    stage.agent('pretender', { execute: keepWriting, outlivesCancel: true }),
    stage.agent('deaf', { execute: keepWriting, outlivesCancel: true, cancel: () => {} }),
  ]);
  const users = [pretender, deaf].map(({ url }, n) => stage.user(startAndCancel, { url }, { role: `user${n}` }));
  const findings = await stage.expectFindings([{ kind: 'cancel-ignored' }, { kind: 'cancel-ignored' }]);
  expect(Object.fromEntries(findings.map(({ agent, summary }) => [agent, summary]))).toEqual({
    [pretender.name]: expect.stringMatching(/marked its task as canceled .* published \d+ artifact chunk/),
    [deaf.name]: expect.stringContaining('the cancel has had no answer'),
  });
  await stage.close();
  await Promise.all(users);
});

/** Only /hook/open takes a push. */
const webhook = ({ app, express }) =>
  app.post('/hook/:door', express.json({ type: '*/*' }), ({ params }, response) =>
    response.sendStatus(params.door === 'open' ? 200 : 503),
  );

const sendWithPush = async ({ connect, params }) => {
  for (const [url, hook] of params.pairs) {
    await (await connect(url)).send('Tell me about Lyon', { wait: false, push: { url: hook, token: 'open-sesame' } });
  }
};

scenario(
  'pushes that are never sent, refused or misaddressed are found',
  async (stage) => {
    const [mute, writer, inbox] = await Promise.all([
      stage.agent('mute', { pushSender: () => ({ send: async () => {} }) }),
      stage.agent('writer'),
      stage.agent('inbox', { routes: webhook }),
    ]);
    const pairs = [
      [mute.url, `${inbox.url}/hook/open`],
      [writer.url, `${inbox.url}/hook/shut`],
      [writer.url, `http://127.0.0.1:${await freePort()}/hook`],
    ];
    const user = await stage.user(sendWithPush, { pairs });
    const findings = await stage.expectFindings(Array(3).fill({ kind: 'push-undelivered' }));
    expect(Object.fromEntries(findings.map(({ agent, summary }) => [agent, summary]))).toEqual({
      [mute.name]: expect.stringContaining('sent no push when its task became completed'),
      [inbox.name]: expect.stringContaining('failed with HTTP 503'),
      [user.name]: expect.stringContaining('failed with ECONNREFUSED'),
    });
  },
  { sample: '0.3' },
);

scenario('polling, pushes and cancels that work raise nothing', async (stage) => {
  const writer = await stage.agent('writer', {
    routes: webhook,
    execute: async (turn) => {
      turn.state('working');
      if (turn.text !== 'for ever') return turn.pause(500, 'Lyon lies on two rivers.');
      for (let n = 0; !turn.memo[turn.taskId]; n++) await turn.pause(200, turn.state('working', `Line ${n}`));
      turn.artifact('What there is so far');
    },
    cancel: (turn) => {
      turn.memo[turn.taskId] = true;
      turn.state('canceled');
    },
  });
  const { value } = await stage.user(
    async ({ connect, params, pause }) => {
      const peer = await connect(params.url);
      const push = { url: `${params.url}/hook/open`, token: 'open-sesame' };
      const polled = await peer.send('briefly', { wait: false, push });
      while ((await peer.get(polled.taskId)).state !== 'completed') await pause(200);
      const late = await peer.cancel(polled.taskId).catch(() => 'too late');

      const leaving = new AbortController();
      const { taskId } = (await peer.stream('for ever', { signal: leaving.signal, push }).next()).value;
      leaving.abort();
      const { state } = await peer.cancel(taskId);
      await peer.cancel(taskId).catch(() => {});
      return [late, state];
    },
    { url: writer.url },
  );
  expect(value).toEqual(['too late', 'canceled']);
  await stage.expectFindings([]);
});
