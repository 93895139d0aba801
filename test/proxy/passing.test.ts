// The bytes on both sides of the proxy, read from bare sockets. Its collector is dead throughout.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer as createHttpsServer } from 'node:https';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { listen, ownTempDir } from '../sdk/harness.js';
import { cliPath, freePort, launch } from '../support/processes.js';
import { hasProgram } from '../support/programs.js';
import { type RunningProxy, startProxy } from './harness.js';

const target = createServer({ allowHalfOpen: true });
let proxy: RunningProxy;
let targetUrl: string;
let deadCollector: string;

beforeAll(async () => {
  await once(target.listen(0, '127.0.0.1'), 'listening');
  targetUrl = `http://127.0.0.1:${(target.address() as AddressInfo).port}`;
  deadCollector = `http://127.0.0.1:${await freePort()}`;
  proxy = await startProxy(targetUrl, deadCollector);
});
afterAll(async () => {
  await proxy.stop();
  target.close();
});

function watch(socket: Socket) {
  let heard = '';
  onTestFinished(() => void socket.destroy());
  socket
    .setNoDelay()
    .setEncoding('latin1')
    .on('error', () => {});
  socket.on('data', (text) => {
    heard += text;
  });
  return {
    socket,
    heard: () => heard,
    ended: new Promise((resolve) => socket.on('end', resolve).on('close', resolve)),
    say: (text: string) => socket.write(text, 'latin1'),
    hears: (text: string) => expect.poll(() => heard, { interval: 5 }).toContain(text),
  };
}

/** Sends the start of a request, and gives both ends of the exchange. */
async function begin(request: string) {
  const arrival = once(target, 'connection');
  const caller = watch(connect(proxy.port, '127.0.0.1'));
  caller.say(request);
  return { caller, agent: watch((await arrival)[0]) };
}

async function ownProxy(...args: Parameters<typeof startProxy>) {
  const own = await startProxy(...args);
  onTestFinished(own.stop);
  return own;
}

const head = (...lines: string[]) => [...lines, '', ''].join('\r\n');
const chunk = (text: string) => `${text.length.toString(16)}\r\n${text}\r\n`;
const GET = head('GET /x HTTP/1.1', 'Host: agent');
const STREAM = head('HTTP/1.1 200 OK', 'Content-Type: text/event-stream', 'Transfer-Encoding: chunked');
const post = (body: string, ...lines: string[]) =>
  head(
    'POST /rpc HTTP/1.1',
    'Host: agent',
    'Content-Type: application/json',
    `Content-Length: ${body.length}`,
    ...lines,
  ) + body;
const message = { kind: 'message', messageId: 'm', role: 'user', parts: [{ kind: 'text', text: 'hi' }] };
const SEND = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'message/stream', params: { message } });

test.each([
  [
    'case, order and repeats',
    head(
      'GET /a/../b?q=%2f&&x HTTP/1.1',
      'x-B: 1',
      'HOST: agent',
      'Cookie: a',
      'X-b: 2',
      'cookie: b',
      'X-Latin: caf\xe9',
    ),
    `${head('HTTP/1.1 418 Not Today', 'set-COOKIE: a', 'Content-Length: 3', 'Set-Cookie: b', 'X-Latin: \xe9')}\x00\xff\x80`,
  ],
  [
    'a download with a name that is not ASCII',
    GET,
    `${head('HTTP/1.1 200 OK', 'Content-Length: 1', 'Content-Disposition: attachment; filename="caf\xc3\xa9"')}x`,
  ],
  [
    'chunks and trailers',
    `${head('PUT /file HTTP/1.1', 'Host: agent', 'Transfer-Encoding: chunked', 'Trailer: X-Sum')}${chunk('abc')}0\r\nX-Sum: 1\r\n\r\n`,
    `${head('HTTP/1.1 200 OK', 'Trailer: x-Sum', 'transfer-encoding: chunked')}${chunk('def')}0\r\nx-Sum: 2\r\nx-Sum: 3\r\n\r\n`,
  ],
  [
    'JSON that is not A2A',
    post('{"prompt":"hi"}', 'Connection: keep-alive'),
    head('HTTP/1.1 204 No Content', 'Keep-Alive: timeout=9'),
  ],
  [
    'a POST with no body',
    head('POST /ping HTTP/1.1', 'Host: agent'),
    head('HTTP/1.1 302 Found', 'Location: /there', 'Content-Length: 0'),
  ],
  ['HEAD', head('HEAD / HTTP/1.1', 'Host: agent'), head('HTTP/1.1 200 OK', 'Content-Length: 70')],
  ['early hints', GET, head('HTTP/1.1 103 Early Hints', 'Link: </a>') + head('HTTP/1.1 304 Not Modified')],
])('%s pass byte for byte, twice on one connection', async (_, request, response) => {
  const { caller, agent } = await begin(request);
  for (const times of [1, 2]) {
    if (times === 2) caller.say(request);
    await expect.poll(agent.heard, { interval: 5, timeout: 10_000 }).toBe(request.repeat(times));
    agent.say(response);
    await expect.poll(caller.heard, { interval: 5, timeout: 10_000 }).toBe(response.repeat(times));
  }
});

test("a call differs only in its traceparent, which stays in its place and in its caller's trace", async () => {
  const sent = post(SEND, `TraceParent: 00-${'a'.repeat(32)}-${'b'.repeat(16)}-00`, 'tracestate: x=1');
  const { agent } = await begin(sent);
  await agent.hears(SEND);
  expect(agent.heard()).not.toBe(sent);
  expect(agent.heard().replace(/(?<=a{32}-)[\da-f]{16}/, 'b'.repeat(16))).toBe(sent);
});

test('the head and each piece leave before the next is written, in both directions', async () => {
  const { caller, agent } = await begin(head('POST /rpc HTTP/1.1', 'Host: agent', 'Transfer-Encoding: chunked'));
  await agent.hears('\r\n\r\n');
  agent.say(STREAM);
  await caller.hears(STREAM);
  for (const piece of ['data: {"half', '":1}\n\n', ': keep-alive\n\n']) {
    caller.say(chunk(piece));
    await agent.hears(chunk(piece));
    agent.say(chunk(piece));
    await caller.hears(chunk(piece));
  }
});

test('the target decides whether a body may follow', async () => {
  const { caller, agent } = await begin(post(SEND, 'Expect: 100-continue').replace(SEND, ''));
  await agent.hears('Expect: 100-continue');
  expect(caller.heard()).toBe('');
  agent.say(head('HTTP/1.1 100 Continue'));
  await caller.hears('100 Continue');
  caller.say(SEND);
  await agent.hears(SEND);
});

test.each(['caller', 'agent'] as const)('a writer is held back while the %s does not read', async (reader) => {
  const TOTAL = 512 << 20;
  const ends = await begin(head('PUT /file HTTP/1.1', 'Host: agent', `Content-Length: ${TOTAL}`));
  await ends.agent.hears('\r\n\r\n');
  ends.agent.say(head('HTTP/1.1 200 OK', `Content-Length: ${TOTAL}`));
  await ends.caller.hears('\r\n\r\n');
  const { socket } = ends[reader === 'caller' ? 'agent' : 'caller'];
  ends[reader].socket.pause().removeAllListeners('data');
  const block = Buffer.alloc(1 << 20);
  const drains = (signal?: AbortSignal) =>
    once(socket, 'drain', { signal }).then(
      () => true,
      () => false,
    );
  let written = 0;
  while (written < TOTAL && (socket.write(block) || (await drains(AbortSignal.timeout(400))))) written += block.length;
  expect(written).toBeLessThan(TOTAL / 8);
  ends[reader].socket.resume();
  expect(await drains()).toBe(true);
});

test.each([
  ['before the reply', ''],
  ['in mid-stream', STREAM + chunk('data: {}\n\n')],
])('a hang-up %s reaches the other end, from either', async (_, said) => {
  for (const [leaver, other] of [
    ['caller', 'agent'],
    ['agent', 'caller'],
  ] as const) {
    const ends = await begin(post(SEND));
    await ends.agent.hears(SEND);
    ends.agent.say(said);
    if (leaver === 'caller') await ends.caller.hears(said);
    ends[leaver].socket.destroySoon();
    await ends[other].ended;
    expect(ends.caller.heard()).toBe(said);
  }
});

test('a reply that ends with its connection does so, and HTTP/1.0 is sent no chunks', async () => {
  const plain = `${head('HTTP/1.1 200 OK')}all of it`;
  const chunked = `${head('HTTP/1.1 200 OK', 'Transfer-Encoding: chunked')}${chunk('all of it')}0\r\n\r\n`;
  for (const [request, response] of [
    [GET, plain],
    [head('GET / HTTP/1.0'), chunked],
  ]) {
    const { caller, agent } = await begin(request);
    await agent.hears('Host: ');
    agent.socket.end(response);
    await caller.ended;
    expect(caller.heard()).toBe(plain);
  }
});

test('an upgrade joins the two connections', async () => {
  const request = `${head('GET /socket HTTP/1.1', 'Host: agent', 'connection: Upgrade', 'Upgrade: websocket')}\x81early`;
  const response = `${head('HTTP/1.1 101 Switching Protocols', 'Upgrade: websocket', 'Connection: Upgrade')}\x82first`;
  const { caller, agent } = await begin(request);
  agent.say(response);
  await caller.hears('first');
  caller.socket.end('last');
  await agent.ended;
  expect([agent.heard(), caller.heard()]).toEqual([`${request}last`, response]);
});

test.each([
  ['HTTP/2', ['Connection: Upgrade, HTTP2-Settings', 'Upgrade: h2c', 'HTTP2-Settings: AAEAAEAA']],
  ['another protocol beside a body', ['Connection: Upgrade', 'Upgrade: TLS/1.2']],
])('an offer of %s is dropped, so that the call is still seen', async (_, offer) => {
  const { agent } = await begin(post(SEND, ...offer));
  await agent.hears(SEND);
  expect(agent.heard().replace(/traceparent: .{55}/, 'traceparent: x')).toBe(post(SEND, 'traceparent: x'));
});

test('no request goes anywhere but to the target', async () => {
  let strays = 0;
  const other = await listen((_, response) => response.end(String(++strays)));
  const { host } = new URL(other);
  for (const [path, passed, ...more] of [
    [`${other}/x?y`, '/x?y'],
    [other, '/'],
    [`//${host}/x`, `//${host}/x`],
    [`${other}/x`, '/x', 'Connection: upgrade', 'Upgrade: websocket'],
  ]) {
    const { agent } = await begin(head(`GET ${path} HTTP/1.1`, `Host: ${host}`, ...more));
    await agent.hears(`GET ${passed} HTTP/1.1\r\n`);
  }
  const caller = watch(connect(proxy.port, '127.0.0.1'));
  caller.say(head(`CONNECT ${host} HTTP/1.1`, `Host: ${host}`) + GET);
  await caller.ended;
  expect([caller.heard().split('\r\n')[0], strays]).toEqual(['HTTP/1.1 405 Method Not Allowed', 0]);
});

test.each([
  'SSH-2.0-nothing\r\n',
  `${head('HTTP/1.1 099 Low', 'Content-Length: 1')}x`,
  head('HTTP/1.1 200 O\x01K', 'Content-Length: 0'),
  head('HTTP/1.1 101 Unasked', 'Connection: upgrade', 'Upgrade: other'),
])('the reply %j is a 502', async (reply) => {
  const { caller, agent } = await begin(GET);
  agent.say(reply);
  await caller.hears('HTTP/1.1 502');
});

test('pipelined requests are answered in order, and a trailer that cannot come stops neither', async () => {
  const { caller, agent } = await begin(post('{}', 'Trailer: X') + GET);
  await agent.hears('{}');
  agent.say(`${head('HTTP/1.1 200 OK', 'Content-Length: 3', 'Trailer: X')}one`);
  await agent.hears(GET);
  agent.say(`${head('HTTP/1.1 200 OK', 'Content-Length: 3')}two`);
  await caller.hears('two');
  expect(caller.heard()).toMatch(/one.*two$/s);
});

test('all that came before a cut reaches a caller that reads late', async () => {
  const { caller, agent } = await begin(GET);
  caller.socket.pause();
  const said = head('HTTP/1.1 200 OK', 'Content-Length: 99999999') + 'x'.repeat(12 << 20);
  agent.socket.end(said);
  await Promise.race([once(agent.socket, 'finish'), once(AbortSignal.timeout(300), 'abort')]);
  caller.socket.resume();
  await caller.ended;
  expect(caller.heard().length).toBe(said.length);
});

const cardAt = (url: string, more = {}) => ({
  name: 'Weather',
  skills: [],
  url: `${url}/rpc`,
  additionalInterfaces: [{ url: `${url}/rest`, transport: 'HTTP+JSON' }],
  supportedInterfaces: [{ url, protocolBinding: 'JSONRPC', protocolVersion: '1.0' }],
  documentationUrl: 'docs',
  ...more,
});

/** Answers the next request with these bytes, and gives what `fetch` makes of them. */
async function served(path: string, body: Buffer | string, lines: string[] = [], init?: RequestInit) {
  target.once('connection', (socket) => {
    const sent = head('HTTP/1.1 200 OK', 'Connection: close', `Content-Length: ${Buffer.byteLength(body)}`, ...lines);
    socket.once('data', () => socket.end(Buffer.concat([Buffer.from(sent), Buffer.from(body)])));
  });
  return fetch(proxy.url + path, init);
}

test.each([
  ['identity', Buffer.from],
  ['gzip', gzipSync],
  ['br', brotliCompressSync],
])('a card in %s gets the address that its caller dialled', async (encoding, encode) => {
  const body = encode(JSON.stringify(cardAt(targetUrl)));
  const response = await served('/.well-known/agent-card.json', body, [`Content-Encoding: ${encoding}`, 'ETag: "1"']);
  expect(await response.json()).toEqual(cardAt(proxy.url));
  expect(response.headers.get('etag')).toBe('W/"1"');
});

test('so does an extended card, over either binding, but not the same JSON at another path', async () => {
  const card = JSON.stringify(cardAt(targetUrl));
  for (const path of ['/rest/extendedAgentCard', '/rest/v1/card', '/.well-known/agent.json'])
    expect(await (await served(path, card)).json()).toEqual(cardAt(proxy.url));
  const body = JSON.stringify({ jsonrpc: '2.0', id: 7, method: 'agent/getAuthenticatedExtendedCard' });
  const reply = await served('/rpc', `{"jsonrpc":"2.0","id":7,"result":${card}}`, [], { method: 'POST', body });
  expect(await reply.json()).toEqual({ jsonrpc: '2.0', id: 7, result: cardAt(proxy.url) });
  expect(await (await served('/export', card)).text()).toBe(card);
});

test('a signed card is left alone, with a warning, and so is what is no card', async () => {
  const signed = JSON.stringify(cardAt(targetUrl, { signatures: [{ protected: 'e30', signature: 'c2ln' }] }), null, 1);
  for (const body of [signed, '<html>', ''])
    expect(await (await served('/.well-known/agent-card.json', body)).text()).toBe(body);
  await proxy.running.waitFor(/the card is signed/);
});

test.skipIf(!hasProgram('openssl'))(
  'an HTTPS target is verified by its own name, and the flags change Host and card',
  async () => {
    const [key, cert] = ['key.pem', 'cert.pem'].map((name) => join(ownTempDir(), name));
    const subject = ['-subj', '/CN=agent', '-addext', 'subjectAltName=IP:127.0.0.1', '-keyout', key, '-out', cert];
    execFileSync(
      'openssl',
      ['req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', ...subject],
      { stdio: 'pipe' },
    );
    const secure = createHttpsServer(
      { key: readFileSync(key), cert: readFileSync(cert) },
      ({ url, headers }, response) =>
        response.setHeader('x-seen', `${headers.host}${url}`).end(JSON.stringify(cardAt(base))),
    );
    await once(secure.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void secure.close().closeAllConnections());
    const host = `127.0.0.1:${(secure.address() as AddressInfo).port}`;
    const base = `https://${host}/weather`;
    const trusting = { NODE_EXTRA_CA_CERTS: cert };
    const proxies = await Promise.all([
      ownProxy(base, deadCollector, ['--advertise', 'https://public.test/w/', '--rewrite-host'], trusting),
      ownProxy(base, deadCollector, ['--keep-card'], trusting),
      ownProxy(base, deadCollector),
    ]);
    const path = '/.well-known/agent-card.json';
    const [advertised, kept, untrusted] = await Promise.all(proxies.map(({ url }) => fetch(url + path)));
    expect(await advertised.json()).toEqual(cardAt('https://public.test/w'));
    expect(advertised.headers.get('x-seen')).toBe(`${host}/weather${path}`);
    expect(await kept.json()).toEqual(cardAt(base));
    expect(kept.headers.get('x-seen')).toBe(`127.0.0.1:${proxies[1].port}/weather${path}`);
    expect([untrusted.status, await untrusted.text()]).toEqual([502, expect.stringContaining('SELF_SIGNED')]);
  },
);

test('bad flags are explained', async () => {
  const port = new URL(targetUrl).port;
  const cases: [string[], RegExp][] = [
    [['--port', '0'], /needs --target/],
    [['--target', targetUrl], /needs --port/],
    [['--port', '0', '--target', 'http://me:hunter2@127.0.0.1'], /--target must be a URL.*query\n$/],
    [['--port', port, '--target', targetUrl], /must differ/],
    [['--port', port, '--target', deadCollector], /in use/],
  ];
  await Promise.all(
    cases.map(async ([flags, expected]) => {
      const running = launch(process.execPath, [cliPath, 'proxy', ...flags]);
      expect([(await running.exited).code, running.output()]).toEqual([1, expect.stringMatching(expected)]);
    }),
  );
});
