import { once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';
import { expect, vi } from 'vitest';
import { PATIENCE, scenarios } from './stage/index.js';

const scenario = scenarios();
const saying = (text: string) => expect.stringContaining(text);

const ask = async ({ connect, params }) => (await connect(params.url)).send('What is the weather in Lyon?');

/** A loopback address that refuses connections. One stays open on it, so that no other scenario is given its port. */
async function closedAddress() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  const held = connect(port, '127.0.0.1').unref();
  const [accepted] = await once(server, 'connection');
  accepted.unref();
  server.close();
  return { url: `http://127.0.0.1:${port}`, release: () => held.destroy() };
}

scenario(
  'a wrong address in a card, its correction, the remembered address and a guess are told apart',
  async (stage) => {
    const [wrong, guess] = await Promise.all([closedAddress(), closedAddress()]);
    const [weather, planner] = await Promise.all([
      stage.agent('weather', {
        params: { advertises: wrong.url },
        routes: ({ app, card, url, params }) =>
          app.get('/.well-known/agent-card.json', (_, response) =>
            response.type('json').send(JSON.stringify(card).replaceAll(url, params.advertises || url)),
          ),
      }),
      stage.agent('planner', {
        execute: async ({ connect, memo, params, state, text }) => {
          const fresh = await connect(params.url);
          // Its stored history keeps the first address that it ever learnt.
          memo.peer ??= fresh;
          try {
            return (
              await memo.peer
                .send(text)
                .catch(async (error) =>
                  params.guess ? (await connect(params.guess)).send(text) : Promise.reject(error),
                )
            ).text;
          } catch {
            return state('failed', 'The forecast is not available');
          }
        },
      }),
    ]);
    await planner.set({ url: weather.url });
    await stage.user(ask, { url: planner.url });
    const misled = {
      ...{ kind: 'card-unreachable-url', agent: weather.name, confidence: 'confirmed' },
      summary: saying(
        `advertises ${wrong.url}/rpc, which has another port than the card itself; ${planner.name} called it and the connection was refused.`,
      ),
      fix: saying(`probably ${weather.url}/rpc`),
    };
    await stage.expectFindings([misled]);

    await Promise.all([weather.set({ advertises: '' }), planner.set({ guess: guess.url })]);
    await stage.user(ask, { url: planner.url });
    const strayed = { kind: 'unadvertised-target', agent: planner.name, confidence: 'confirmed' };
    const findings = await stage.expectFindings([misled, strayed, strayed]);
    expect(findings.slice(1).map(({ summary }) => summary)).toEqual(
      expect.arrayContaining([
        saying(`card used to advertise ${wrong.url}/rpc and has given ${weather.url}/rpc`),
        saying(
          `After its call to ${wrong.url}/rpc failed, ${planner.name} looked for a card at ${guess.url}, which no card has ever held, and the connection was refused; ${weather.name}'s card gives ${weather.url}/rpc.`,
        ),
      ]),
    );

    const { items } = await stage.collector.get(`/agents/${weather.name}/cards`);
    expect(items).toMatchObject([
      {
        current: true,
        problems: [],
        changes: expect.arrayContaining([
          expect.objectContaining({ before: `"${wrong.url}/rpc"`, after: `"${weather.url}/rpc"` }),
        ]),
      },
      { current: false, problems: [{ level: 'warning' }] },
    ]);
    for (const address of [wrong, guess]) address.release();
  },
  { sample: '0.3' },
);

scenario('a card that is a web page, and an address where nothing listens', async (stage) => {
  const nobody = await closedAddress();
  const shop = await stage.agent('shop', {
    routes: ({ app }) => app.use((_, response) => response.send('<!doctype html><title>Shop</title>')),
  });
  const tryEach = ({ connect, params }) =>
    Promise.allSettled(params.urls.map((url) => connect(url))).then(() => 'tried');
  await stage.user(tryEach, { urls: [shop.url, nobody.url] });
  await stage.expectFindings([
    { kind: 'card-invalid', agent: shop.name, confidence: 'confirmed', summary: saying('got an HTML page') },
    {
      kind: 'agent-unreachable',
      confidence: 'confirmed',
      summary: saying(`${nobody.url}: the connection was refused`),
    },
  ]);
  nobody.release();
});

scenario('a fallback, a redirect, a 304, an alias and a 503 that passes are healthy', async (stage) => {
  const weather = await stage.agent('weather', {
    binding: 'HTTP+JSON',
    routes: ({ app, memo }) => {
      // Of the official servers, some answer at the older path, and some never say 304.
      app.get('/.well-known/agent.json', (_, response) => response.sendStatus(404));
      app.get('/.well-known/agent-card.json', ({ headers }, response, next) =>
        headers['if-none-match'] ? response.sendStatus(304) : next(),
      );
      app.get('/moved/.well-known/agent-card.json', (_, response) =>
        response.redirect(308, '/.well-known/agent-card.json'),
      );
      app.use('/rest', (_, response, next) => {
        memo.calls = (memo.calls ?? 0) + 1;
        return memo.calls === 1 ? response.status(503).send('Starting') : next();
      });
    },
  });
  const outcome = await stage.user(
    async ({ connect, params }) => {
      const older = await fetch(`${params.url}/.well-known/agent.json`);
      await older.text();
      const moved = await fetch(`${params.url}/moved/.well-known/agent-card.json`);
      await moved.text();
      const again = await fetch(moved.url, {
        headers: { 'if-none-match': moved.headers.get('etag') ?? '*', 'cache-control': 'max-age=0' },
      });
      const peer = await connect(params.url.replace('127.0.0.1', 'localhost'));
      const { state } = await peer.send('Lyon').catch(() => peer.send('Lyon'));
      return [older.status, moved.status, again.status, state];
    },
    { url: weather.url },
  );
  expect(outcome).toMatchObject({ value: [404, 200, 304, 'completed'] });
  const statuses = async () => (await stage.conversations()).map(({ status }) => status);
  await vi.waitFor(async () => expect(await statuses()).toEqual(['failed', 'completed']), PATIENCE);
  await stage.expectFindings([]);
});
