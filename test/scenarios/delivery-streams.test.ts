import { once } from 'node:events';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, vi } from 'vitest';
import { scenarios } from './stage/index.js';

const scenario = scenarios();

const read = async ({ connect, params }) => {
  const events = [];
  for await (const event of (await connect(params.url)).stream('Tell me about Lyon')) events.push(event);
  return events;
};

scenario('streams that end early, never end or are no streams are each named', async (stage) => {
  const writer = await stage.agent('writer', {
    execute: (turn) => {
      turn.state('working');
      turn.artifact('Lyon lies');
      if (turn.text === 'linger') turn.state('completed');
      else turn.bus.finished();
    },
    routes: ({ app, express }) =>
      app.post('/rpc', express.json(), ({ body }, response, next) => {
        const { text } = body.params.message.parts[0];
        if (text === 'page') return response.send('<h1>Welcome</h1>');
        if (text === 'linger') response.end = () => response;
        next();
      }),
  });
  const user = stage.user(
    async ({ connect, params }) => {
      const peer = await connect(params.url);
      const drain = async (text) => {
        for await (const _ of peer.stream(text));
      };
      await Promise.allSettled(['stop', 'page', 'linger'].map(drain));
    },
    { url: writer.url },
  );
  const broken = { kind: 'stream-broken', agent: writer.name, confidence: 'confirmed' };
  const findings = await stage.expectFindings([broken, broken, broken]);
  for (const words of [
    'with the task still working',
    'HTTP 200 and text/html',
    'stayed open after its task was completed',
  ]) {
    expect(findings.map(({ summary }) => summary)).toContainEqual(expect.stringContaining(words));
  }
  await stage.close();
  await user;
});

scenario(
  'a stream that a crash cut is a consequence of the crash',
  async (stage) => {
    const writer = await stage.agent('writer', {
      execute: async (turn) => {
        turn.state('working');
        for (let n = 0; ; n++) {
          turn.artifact(`Line ${n}. `, { append: n > 0 });
          await turn.pause(300);
        }
      },
    });
    const user = stage.user(read, { url: writer.url });
    const isReported = async () =>
      (await stage.collector.get('/agents?limit=1000')).items.some(
        ({ name, instances, doing }) => name === writer.name && instances.length > 0 && doing.running > 0,
      );
    await vi.waitUntil(isReported, { timeout: 90_000, interval: 250 });
    await writer.stop('SIGKILL');
    await user;
    const [down, broken] = await stage.expectFindings([
      { kind: 'agent-down' },
      { kind: 'stream-broken', agent: writer.name },
    ]);
    expect(broken.causeId).toBe(down.id);
  },
  { node: ['1.x'] },
);

/** Passes each reply on only once it is whole, as a proxy with buffering does. */
async function bufferingProxy(target: () => string) {
  const server = createServer((incoming, outgoing) => {
    const { method, headers } = incoming;
    const upstream = request(target() + incoming.url, { method, headers }, async (reply) => {
      const body = Buffer.concat(await reply.toArray());
      outgoing.writeHead(reply.statusCode, reply.headers).end(body);
    });
    incoming.pipe(upstream);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, close: () => server.close() };
}

scenario('a proxy that holds events back is found', async (stage) => {
  const proxy = await bufferingProxy(() => writer.url);
  const writer = await stage.agent('writer', {
    params: { publicUrl: proxy.url },
    routes: ({ card, dialect, params }) =>
      Object.assign(card, dialect.card(card.name, [['JSONRPC', `${params.publicUrl}/rpc`]])),
    execute: async (turn) => {
      for (const place of ['the old town', 'the rivers', 'the hills', 'the markets', 'the silk trade']) {
        turn.state('working', `Reading about ${place}`);
        await turn.pause(900);
      }
      return 'Lyon lies on two rivers.';
    },
  });
  await stage.user(read, { url: proxy.url }).finally(proxy.close);
  await stage.expectFindings([{ kind: 'stream-buffered', agent: writer.name, confidence: 'confirmed' }]);
});

scenario('an answer that is doubled is laid to the agent that doubled it', async (stage) => {
  const writer = await stage.agent('writer', {
    execute: (turn) => {
      const chunks = ['Lyon lies where the Rhône meets the Saône. ', 'Its old town has covered passages.'];
      turn.artifact(chunks[0]);
      turn.artifact(chunks[1], { append: true });
      turn.artifact(chunks.join(''), { append: turn.text === 'carelessly', lastChunk: true });
      turn.state('completed');
    },
  });
  const planner = await stage.agent('planner', {
    params: { url: writer.url },
    execute: async (turn) => {
      const peer = await turn.connect(turn.params.url);
      if (turn.text === 'carelessly') return (await peer.send(turn.text)).text;
      let answer = '';
      for await (const { text } of peer.stream(turn.text)) answer += text;
      return answer;
    },
  });
  await stage.user(
    async ({ connect, params }) => {
      const peer = await connect(params.url);
      for (const text of ['carelessly', 'with care']) await peer.send(text);
    },
    { url: planner.url },
  );
  const findings = await stage.expectFindings([{ kind: 'artifact-corrupt' }, { kind: 'artifact-corrupt' }]);
  expect(Object.fromEntries(findings.map(({ agent, summary }) => [agent, summary]))).toEqual({
    [writer.name]: expect.stringContaining('repeats all the text before it'),
    [planner.name]: expect.stringContaining('answer on twice over'),
  });
});

scenario(
  'healthy streams of every shape raise nothing',
  async (stage) => {
    const writer = await stage.agent('writer', {
      binding: stage.version === '0.3' ? 'JSONRPC' : 'HTTP+JSON',
      execute: async (turn) => {
        if (turn.text === 'ask') return turn.state('input-required', 'Which Lyon?');
        turn.state('working');
        if (turn.text === 'think first') await turn.pause(2300);
        const words = 'Lyon lies where the very very wide Rhône meets the Saône'.split(' ');
        for (const [n, word] of words.entries()) {
          turn.artifact(`${word} `, { append: n > 0 });
          if (turn.text === 'slowly') await turn.pause(250);
        }
        turn.artifact('', { append: true, lastChunk: true });
        turn.artifact(`${words.join(' ')}.`, { lastChunk: true });
        turn.state('completed', `${words.join(' ')}.`);
      },
    });
    const { value } = await stage.user(
      async ({ connect, params, pause }) => {
        const peer = await connect(params.url);
        const last = async (events, onFirst = () => {}) => {
          let state = '';
          for await (const event of events) {
            if (!state) await onFirst();
            state = event.state ?? state;
          }
          return state;
        };
        const reconnect = async () => {
          const leaving = new AbortController();
          const { value } = await peer.stream('slowly', { signal: leaving.signal }).next();
          leaving.abort();
          await last(peer.subscribe(value.taskId));
          return (await peer.get(value.taskId)).state;
        };
        const plain = ['ask', 'at once', 'think first', 'slowly'].map((text) => last(peer.stream(text)));
        return Promise.all([...plain, last(peer.stream('slowly'), () => pause(3000)), reconnect()]);
      },
      { url: writer.url },
    );
    expect(value).toEqual(['input-required', ...Array(5).fill('completed')]);
    await stage.expectFindings([]);
  },
  { sample: '1.x' },
);
