import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { runScript, startEcho } from '../sdk/harness.js';
import { type Collector, startCollector } from '../support/collector.js';
import { cliPath, launch, tempDir } from '../support/processes.js';
import { bearer, call, statusOf, TOKEN_ENV, TOKENS } from './tokens.js';

let collector: Collector;
let api: string;
beforeAll(async () => {
  collector = await startCollector({ env: TOKEN_ENV });
  api = `${collector.url}/api/v1`;
});
afterAll(() => collector.stop());

async function logIn(token: string, url = api) {
  const { headers } = await call(`${url}/session`, { body: { token } });
  return { cookie: headers['set-cookie'][0].split(';')[0] };
}

test('every route in the OpenAPI document lets in its own role and no other', async () => {
  const { paths } = await collector.get('/openapi.json');
  const holders = {
    nobody: [{}, []],
    ingest: [bearer(TOKENS.ingest), ['ingest']],
    read: [bearer(TOKENS.read), ['read']],
    admin: [bearer(TOKENS.admin), ['read', 'admin']],
    'read cookie': [await logIn(TOKENS.read), ['read']],
    'admin cookie': [await logIn(TOKENS.admin), ['read', 'admin']],
  };
  const routesOf = { open: [], ingest: [], read: [], admin: [] };
  for (const [path, operations] of Object.entries(paths)) {
    for (const [method, { security }] of Object.entries(operations)) {
      const role = security?.[0].token[0] ?? 'open';
      routesOf[role].push(`${method} ${path}`);
      if (role === 'open') continue;
      for (const [holder, [headers, roles]] of Object.entries(holders)) {
        const status = await statusOf(collector.url + path.replace(/{\w+}/g, 'x'), { method, headers });
        const outcome = [401, 403].includes(status) || status >= 429 ? status : 'in';
        const expected = roles.includes(role) ? 'in' : roles.length > 0 ? 403 : 401;
        expect.soft(outcome, `${holder}: ${method} ${path}`).toBe(expected);
      }
    }
  }
  expect(routesOf.open.sort()).toEqual([
    'delete /api/v1/session',
    'get /api/v1/openapi.json',
    'get /api/v1/session',
    'get /healthz',
    'post /api/v1/session',
  ]);
  expect(routesOf.ingest.sort()).toEqual([
    'get /api/v1/instances/{id}/commands',
    'post /v1/logs',
    'post /v1/metrics',
    'post /v1/traces',
  ]);
  expect(routesOf.read).toEqual(expect.arrayContaining(['get /metrics', 'get /api/v1/events']));
  expect(routesOf.read.filter((route) => !route.startsWith('get '))).toEqual([]);
  expect(routesOf.admin).toEqual(expect.arrayContaining(['post /api/v1/findings/{id}/break', 'post /api/v1/imports']));
});

test('a token counts in no URL, and no other spelling of a path avoids the need for one', async () => {
  for (const path of [`/api/v1/agents?token=${TOKENS.read}`, '/%61pi/v1/agents', '/api/v1/%61gents', '/%6detrics']) {
    expect(await statusOf(collector.url, { path }), path).toBe(401);
  }
  expect(await statusOf(`${api}/agents`, { method: 'HEAD' })).toBe(401);
  expect(await statusOf(`${collector.url}/conversations`)).toBe(200);
});

test("an agent's calls arrive with the ingest token, and the command line reads with the read token", async () => {
  const script = `await (await post('${(await startEcho()).url}', 'Knock knock')).text()`;
  const as = (token: string) => ({ endpoint: collector.url, env: { A2ASCOPE_TOKEN: token } });
  expect(await runScript(script, as(TOKENS.read))).toContain('403');
  await runScript(script, as(TOKENS.ingest));
  const list = async (token: string) => {
    const running = launch(process.execPath, [cliPath, 'ls', '--endpoint', collector.url], as(token));
    await running.exited;
    return running.output();
  };
  await expect.poll(async () => (await list(TOKENS.read)).match(/Knock knock/g)).toHaveLength(1);
  expect(await list('')).toContain('A2ASCOPE_TOKEN');
});

test("the login's cookie is out of a page's reach, is useless from another site, and ends at logout", async () => {
  const { headers } = await call(`${api}/session`, { body: { token: TOKENS.admin } });
  expect(headers['set-cookie'][0]).toMatch(/; HttpOnly; SameSite=Strict$/);
  expect(headers['set-cookie'][0]).not.toContain(TOKENS.admin);
  expect(await statusOf(`${api}/session`, { body: { token: TOKENS.ingest } })).toBe(403);

  const session = await logIn(TOKENS.admin);
  const mute = (more: object) =>
    statusOf(`${api}/mutes`, { body: { kind: 'deadlock', agent: 'a' }, headers: { ...session, ...more } });
  expect(await mute({ origin: collector.url })).toBe(200);
  expect(await mute({ origin: 'http://127.0.0.1:1' })).toBe(403);
  expect(await mute({ 'sec-fetch-site': 'same-site' })).toBe(403);
  expect(await mute({ cookie: session.cookie.replace(/=1/, '=2') })).toBe(401);
  await call(`${api}/session`, { method: 'DELETE', headers: session });
  expect(await mute({})).toBe(401);
});

test('what an admin does is logged, as one plain line without the token', async () => {
  const body = { kind: 'deadlock', agent: 'evil\n\u001b[2J\u009b' };
  await call(`${api}/mutes`, { body, headers: bearer(TOKENS.admin) });
  const [line] = await collector.running.waitFor(/audit: .*evil.*\n/);
  expect(line).toBe(
    'audit: POST /api/v1/mutes {"kind":"deadlock","agent":"evil\\n\\u001b[2J\\u009b"} answered 200, to admin token 1 at 127.0.0.1\n',
  );
  for (const token of Object.values(TOKENS)) expect(collector.running.output()).not.toContain(token);
});

test.runIf(process.platform === 'linux')('guessing is cut off, and one wrong agent locks nobody out', async () => {
  const from = (localAddress: string, token: string) =>
    statusOf(`${api}/agents`, { localAddress, headers: bearer(token) });
  for (let attempt = 0; attempt < 10; attempt++) expect(await from('127.0.0.2', 'stale')).toBe(401);
  expect(await from('127.0.0.2', 'stale')).toBe(429);
  expect(await from('127.0.0.2', TOKENS.read)).toBe(200);

  for (let guess = 0; guess < 10; guess++) await from('127.0.0.2', `guess-${guess}`);
  expect(await from('127.0.0.2', TOKENS.admin), 'a right guess').toBe(429);
  const login = await call(`${api}/session`, { localAddress: '127.0.0.2', body: { token: TOKENS.admin } });
  expect([login.status, Number(login.headers['retry-after']) > 0]).toEqual([429, true]);
  expect(await from('127.0.0.2', TOKENS.read), 'a token that it had used').toBe(200);
  expect(await from('127.0.0.3', TOKENS.admin), 'another address').toBe(200);
});

test('a token is rotated with an overlap and no restart, and its logins end with it', async () => {
  const folder = tempDir();
  onTestFinished(folder.remove);
  const file = join(folder.path, 'a2ascope.yaml');
  writeFileSync(file, 'read-token: old');
  const rotating = await startCollector({ args: ['--config', file] });
  onTestFinished(() => rotating.stop());
  const session = await logIn('old', `${rotating.url}/api/v1`);
  async function after(text: string) {
    const before = rotating.running.output().length;
    writeFileSync(file, text);
    await expect.poll(() => rotating.running.output().slice(before)).toMatch(/configuration/);
    const holders = [bearer('old'), session, bearer('new')];
    return Promise.all(holders.map((headers) => statusOf(`${rotating.url}/api/v1/agents`, { headers })));
  }
  expect(await after('read-token: [old, new]')).toEqual([200, 200, 200]);
  expect(await after('read-token: new')).toEqual([401, 401, 200]);
  expect(await after('stall-after: 1m'), 'an edit that drops every token').toEqual([401, 401, 200]);
});
