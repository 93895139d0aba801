import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { afterAll, expect, test } from 'vitest';
import { examineAgent } from '../../collector/src/cli/doctor/agent.js';
import { v1, v03 } from '../agents/dialects.mjs';
import { openStage } from '../scenarios/stage/index.js';
import { startCollector } from '../support/collector.js';
import { freePort } from '../support/processes.js';
import { ACTIVE, a2ascope, HOSTILE } from './command.js';

const servers = [];
afterAll(() => {
  for (const server of servers) server.close().closeAllConnections();
});

async function listen(handle: RequestListener, host = '127.0.0.1') {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request);
    handle(request, response);
  }).listen(0, host);
  servers.push(server);
  await once(server, 'listening');
  return { url: `http://${host}:${server.address().port}`, requests };
}

const NO_TASK = '{"jsonrpc":"2.0","id":1,"error":{"code":-32001,"message":"Task not found"}}';
/** Serves the card that `make` gives for its own address, and JSON-RPC at /rpc. */
const serveCard = (make: (url: string) => unknown, path = '/.well-known/agent-card.json') =>
  listen(({ url, headers }, response) => {
    if (url === path) response.end(JSON.stringify(make(`http://${headers.host}`)));
    else if (url === '/rpc') response.end(NO_TASK);
    else response.writeHead(url === '/locked' ? 401 : 404).end(`{"message":"Route GET:${url} not found"}`);
  });

async function examine(url: string, options: object = {}) {
  const results = await examineAgent(url, { otherHosts: false, headers: [], ...options });
  return results.map(({ level, name, message }) => `${level} ${name}: ${message}`).join('\n');
}

test('agents on the official SDKs pass, are given no task, and get no finding for it', async ({ onTestFinished }) => {
  const collector = await startCollector({ args: ['--stall-after', '2s'] });
  const stage = openStage(collector, '1.x', 'doctor');
  onTestFinished(async () => {
    await stage.close();
    await collector.stop();
  });
  const kinds = ['0.3', '1.x'].flatMap((version) => ['JSONRPC', 'HTTP+JSON'].map((binding) => ({ version, binding })));
  const agents = await Promise.all(kinds.map((kind, index) => stage.agent(`agent${index}`, kind)));
  for (const { url } of agents)
    expect(await examine(url)).toMatch(/^ok card: .*\nok contents: .*\nok address: .* answers\.$/);

  await stage.judged();
  const calls = (await stage.conversations()).flatMap((conversation) => conversation.calls);
  expect(calls.map(({ method }) => method)).toEqual(['GetTask', 'GetTask', 'GetTask', 'GetTask']);
  expect(await stage.findings()).toEqual([]);
  const { items } = await collector.get('/agents');
  expect(items.map(({ health, served }) => [health, served.errors])).toEqual(agents.map(() => ['healthy', 0]));

  // The first is on 0.3, and the third on 1.0.
  const wrongCards = [
    v1.card('a', [['JSONRPC', `${agents[0].url}/rpc`]]),
    v03.card('b', [['JSONRPC', `${agents[2].url}/rpc`]]),
  ];
  const [newer, older] = await Promise.all(wrongCards.map(async (card) => examine((await serveCard(() => card)).url)));
  expect(newer).toContain('speaks A2A 0.3, and not the 1.0 that the card states');
  expect(older).toContain('speaks A2A 1.0, and not the 0.3 that the card states');
});

test('a bad card gets the findings’ own checks, and each address is tried', async () => {
  const closed = await freePort();
  const { url } = await serveCard((own) => ({
    ...v1.card(`bad${HOSTILE}`, [
      ['JSONRPC', `http://127.0.0.1:${closed}/rpc`],
      ['HTTP+JSON', `${own}/wrong`],
      ['JSONRPC', `${own}/locked`],
      ['JSONRPC', `${own.replace('127.0.0.1', '0.0.0.0')}/rpc`],
      ['GRPC', new URL(own).host],
    ]),
    capabilities: 'none',
  }));
  const { code, stdout } = await a2ascope(['doctor', url, '--endpoint', `http://127.0.0.1:${closed}`]);
  expect(code).toBe(1);
  for (const line of [
    /✗ contents +It has no valid capabilities/,
    /! contents .* has another port than the card itself/,
    /✗ address .* cannot be reached: connection refused/,
    /✗ address .*\/wrong .* does not answer as an agent would: HTTP 404/,
    /! address .*\/locked .* asks for credentials \(HTTP 401\), but the card names none/,
    /✓ address +http:\/\/0\.0\.0\.0.* answers/,
    /✓ address .*GRPC.* takes connections/,
  ]) {
    expect(stdout).toMatch(line);
  }
  expect(stdout).not.toMatch(ACTIVE);
});

test('another host is dialled only when asked, and never gets the credentials', async () => {
  // Only Linux has more than one IPv4 loopback address.
  const other = await listen(
    (_, response) => response.end(NO_TASK),
    process.platform === 'linux' ? '127.0.0.2' : '127.0.0.1',
  );
  const otherUrl = other.url.replace('127.0.0.1', 'other.localhost');
  const redirecting = await listen((_, response) => response.writeHead(307, { location: `${otherUrl}/rpc` }).end());
  const agent = await serveCard(() =>
    v1.card('a', [
      ['JSONRPC', `${otherUrl}/rpc`],
      ['JSONRPC', redirecting.url],
      ['GRPC', new URL(otherUrl).host],
    ]),
  );

  const unasked = await examine(agent.url);
  expect(unasked.match(/tried only with --other-hosts/g)).toHaveLength(3);
  expect(await examine(redirecting.url)).toMatch(/^error card: The card redirects to another host/);
  expect(other.requests).toEqual([]);

  const flags = ['--other-hosts', '--header', 'X-Key: s3cret'];
  const asked = await a2ascope(['doctor', agent.url, ...flags], { env: { A2ASCOPE_TOKEN: 'for-the-collector' } });
  expect(asked.stdout.match(/✓ address/g)).toHaveLength(3);
  const sent = ({ requests }) => requests.map(({ headers }) => [headers['x-key'], headers.authorization]);
  expect(sent(agent).at(-1)).toEqual(['s3cret', undefined]);
  expect(sent(other).flat()).toEqual([undefined, undefined, undefined, undefined]);
});

test('where there is no card, it says what there is', async () => {
  const old = await serveCard((own) => v03.card('a', [['JSONRPC', `${own}/rpc`]]), '/.well-known/agent.json');
  expect(await examine(`${old.url}/rpc`)).toMatch(/warning card: .*only under the old name.*ok address/s);
  const cases = [
    [(_, response) => response.end('<!doctype html>'), 'gave an HTML page'],
    [(_, response) => response.end('{"ok":true}'), 'JSON that is no agent card'],
    [(_, response) => response.writeHead(403).end(), 'gave HTTP 403'],
    [(_, response) => response.end(Buffer.alloc(3e6)), 'over 2 MB'],
    [({ url }, response) => response.writeHead(302, { location: url }).end(), 'redirects without end'],
  ];
  for (const [handle, said] of cases)
    expect(await examine((await listen(handle)).url)).toMatch(new RegExp(`^error card: .*${said}`));
  expect(await examine(`127.0.0.1:${await freePort()}`)).toContain('connection refused');
});
