import { expect, vi } from 'vitest';
import { PATIENCE, scenarios } from './stage/index.js';

const scenario = scenarios();
const saying = (text: string) => expect.stringContaining(text);

const ask = async ({ connect, params }) =>
  (await connect(params.url)).send('What is the weather in Lyon?', params.options);

scenario('a client and an agent of different versions', async (stage) => {
  const weather = await stage.agent('weather', { version: stage.version === '0.3' ? '1.x' : '0.3' });
  const planner = await stage.agent('planner', {
    params: { url: weather.url },
    execute: async ({ connect, params, text }) => (await (await connect(params.url)).send(text)).text,
  });
  const byHand = async ({ isOld, params }) => {
    const message = isOld
      ? { kind: 'message', messageId: crypto.randomUUID(), role: 'user', parts: [{ kind: 'text', text: 'Lyon' }] }
      : { messageId: crypto.randomUUID(), role: 'ROLE_USER', parts: [{ text: 'Lyon' }] };
    const body = JSON.stringify({
      jsonrpc: '2.0',
      id: 1,
      method: isOld ? 'message/send' : 'SendMessage',
      params: { message },
    });
    const headers = { 'content-type': 'application/json', ...(!isOld && { 'a2a-version': '1.0' }) };
    return (await fetch(`${params.url}/rpc`, { method: 'POST', headers, body })).json();
  };
  await stage.user(ask, { url: planner.url });
  const script = await stage.user(byHand, { url: weather.url }, { role: 'script' });

  const mismatch = { kind: 'version-mismatch', confidence: 'confirmed' };
  const spoken = stage.version === '0.3' ? '1.0' : '0.3';
  // Python's 1.x client speaks 0.3 by itself when the card asks for that.
  const adapts = stage.language === 'Python' && stage.version === '1.x';
  const findings = await stage.expectFindings(adapts ? [mismatch] : [mismatch, mismatch]);
  expect(Object.fromEntries(findings.map(({ agent, summary }) => [agent, summary]))).toEqual({
    ...(!adapts && { [planner.name]: saying(`card offers only ${spoken}`) }),
    [script.name]: saying(`as it speaks ${spoken}`),
  });
});

scenario('a token that is not passed on, and one that has expired', async (stage) => {
  const weather = await stage.agent('weather', {
    routes: ({ app }) => app.use('/rpc', (_, response) => response.status(401).set('www-authenticate', 'Bearer').end()),
  });
  const planner = await stage.agent('planner', {
    params: { url: weather.url },
    execute: async ({ connect, params, text }) => (await (await connect(params.url)).send(text)).text,
  });
  const claims = Buffer.from(JSON.stringify({ exp: Math.floor(Date.now() / 1000) - 7200 })).toString('base64url');
  const options = { headers: { authorization: `Bearer eyJhbGciOiJub25lIn0.${claims}.` } };
  const askBoth = ({ connect, params }) =>
    Promise.allSettled(params.urls.map(async (url) => (await connect(url)).send('Lyon', params.options))).then(
      () => 'asked',
    );
  const user = await stage.user(askBoth, { urls: [planner.url, weather.url], options });

  const refused = { kind: 'auth-failure', confidence: 'confirmed' };
  const findings = await stage.expectFindings([refused, refused]);
  expect(Object.fromEntries(findings.map(({ agent, summary }) => [agent, summary]))).toEqual({
    [planner.name]: saying('had itself been called with a Bearer credential, but sent none on'),
    [user.name]: saying('a Bearer credential that had expired 2 h before'),
  });
});

scenario('retries that ignore Retry-After are a storm, caused by the limit', async (stage) => {
  const weather = await stage.agent('weather', {
    routes: ({ app }) => app.use('/rpc', (_, response) => response.status(429).set('retry-after', '120').end()),
  });
  const planner = await stage.agent('planner', {
    params: { url: weather.url },
    execute: async ({ connect, params, text }) => {
      const peer = await connect(params.url);
      const again = () => peer.send(text);
      return (await again().catch(again).catch(again)).text;
    },
  });
  await stage.user(ask, { url: planner.url });
  const [limit, storm] = await stage.expectFindings([
    { kind: 'rate-limited', agent: weather.name, summary: saying('under its own rate limit') },
    { kind: 'retry-storm', agent: planner.name, summary: saying('too early 2 times') },
  ]);
  expect(storm.causeId).toBe(limit.id);
});

scenario('a challenge, a proper wait, a custom method and a request for authorisation are healthy', async (stage) => {
  const weather = await stage.agent('weather', {
    execute: ({ state, text }) => (text === 'private' ? state('auth-required', 'Sign in first') : 'Sunny'),
    routes: ({ app, memo }) =>
      app.use('/rpc', (request, response, next) => {
        if (!request.headers.authorization) return response.status(401).set('www-authenticate', 'Bearer').end();
        memo.calls = (memo.calls ?? 0) + 1;
        return memo.calls === 2 ? response.status(429).set('retry-after', '1').end() : next();
      }),
  });
  const planner = await stage.agent('planner', {
    params: { url: weather.url },
    execute: async ({ connect, isOld, params, pause }) => {
      const peer = await connect(params.url);
      const headers = { authorization: 'Bearer planner' };
      const first = await peer.send('Lyon').catch(() => peer.send('Lyon', { headers }));
      const second = await peer
        .send('Nice', { headers })
        .catch(() => pause(1000).then(() => peer.send('Nice', { headers })));
      const custom = await fetch(`${params.url}/rpc`, {
        method: 'POST',
        headers: { ...headers, 'content-type': 'application/json', ...(!isOld && { 'a2a-version': '1.0' }) },
        body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'weather/radar', params: {} }),
      });
      const { error } = await custom.json();
      return [first.text, second.text, error.code, (await peer.send('private', { headers })).state].join();
    },
  });
  expect(await stage.user(ask, { url: planner.url })).toMatchObject({
    value: { text: 'Sunny,Sunny,-32601,auth-required' },
  });
  const sawLastCall = async () =>
    (await stage.conversations()).some(({ calls }) => calls.some(({ state }) => state === 'auth-required'));
  await vi.waitUntil(sawLastCall, PATIENCE);
  await stage.expectFindings([]);
});
