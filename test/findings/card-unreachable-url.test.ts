import { expect, test } from 'vitest';
import {
  CARD_PATH,
  card,
  fetchCard,
  findingsOf,
  HOME,
  judge,
  NO_SUCH_HOST,
  NOTHING,
  oldCard,
  REFUSED,
  saying,
  send,
  served,
  user,
} from './reach.js';

const kind = 'card-unreachable-url';
const LOCAL = `http://localhost:9000${CARD_PATH}`;

test.each([
  ['http://0.0.0.0:9000/rpc', { error: REFUSED }, 'a bind address that no other machine can call'],
  ['http://[::]:9000/rpc', { error: REFUSED }, 'a bind address'],
  ['https://agent.example.com/rpc', { error: NO_SUCH_HOST }, 'a placeholder for its host'],
  ['http://your-domain.com/rpc', { status: 405 }, 'a placeholder for its host'],
  ['http://localhost:9000/rpc', { error: REFUSED }, "the caller's own machine"],
  ['http://weather.default.svc.cluster.local/rpc', { error: NO_SUCH_HOST }, 'inside its own network'],
  ['http://10.0.3.7:8080/rpc', { error: REFUSED }, 'inside its own network'],
  ['http://weather.acme.test/rpc', { status: 301 }, 'plain HTTP'],
  [`${HOME}/rpc/rpc`, { status: 404 }, 'repeats its path prefix'],
  ['https://wether.acme.test/rpc', { error: NO_SUCH_HOST }, 'names another host'],
])('a call to the advertised %s that fails is blamed on the card', async (url, failure, why) => {
  const findings = await findingsOf(fetchCard(0, card(url)), send({ at: 100, url, seenBy: 'client', ...failure }));
  expect(findings).toMatchObject([{ kind, agent: 'weather', confidence: 'confirmed', summary: saying(why) }]);
  expect(findings[0]?.summary).toContain(`card at ${HOME}${CARD_PATH} advertises ${url}`);
  expect(findings[0]?.fix).toContain(`probably ${HOME}/rpc.`);
});

test.each([
  [HOME + CARD_PATH, "the card's own address"],
  [`${HOME}/v1/message:send`, 'a single operation'],
  [`${HOME}/a2a`, 'not where it serves A2A'],
])('so is a 404 from the path %s', async (url, why) => {
  const attributes = { 'a2ascope.binding': 'JSONRPC' };
  const findings = await findingsOf(fetchCard(0, card(url)), send({ at: 100, url, status: 404, attributes }));
  expect(findings).toMatchObject([{ kind, summary: saying(why) }]);
});

test('an additional interface of a 0.3 card is checked too, and retries are one finding', async () => {
  const additionalInterfaces = [{ url: 'http://0.0.0.0:9000/rest', transport: 'HTTP+JSON' }];
  const { spans, under } = served('failed');
  const failing = { url: 'http://0.0.0.0:9000/rest/v1/message:send', dialect: '0.3', error: REFUSED, under };
  const findings = await findingsOf([
    ...spans,
    ...fetchCard(10, oldCard(undefined, { additionalInterfaces }), { dialect: '0.3', under }),
    ...[100, 1000].flatMap((at) => send({ at, ...failing })),
  ]);
  expect(findings).toMatchObject([{ kind, agent: 'weather' }]);
  expect(findings[0]?.evidence.map(({ callee }) => callee)).toEqual(['weather', 'weather', 'weather', 'planner']);
});

test('seen from the server alone, forwarded headers give the address, and silence is only suspected', async () => {
  const headers = {
    'a2a-version': '1.0',
    'user-agent': 'node',
    forwarded: 'for=1.2.3.4;proto=https;host=weather.acme.test',
  };
  const fetched = fetchCard(0, card('http://0.0.0.0:9000/rpc'), { url: LOCAL, seenBy: 'server', headers });
  expect(await findingsOf(fetched)).toMatchObject([
    {
      kind,
      confidence: 'suspected',
      summary: saying('either fail or take a route that is not observed'),
      fix: saying(`${HOME}/rpc`),
    },
  ]);
  expect(await findingsOf(fetched, send({ at: 100, seenBy: 'server' }))).toEqual([]);
});

test.each([
  ['an observed one', {}],
  ['one that says so', { seenBy: 'server' as const, headers: { 'user-agent': 'AgentIndexBot/1.0' } }],
])('a crawler raises nothing: %s', async (_, spec) => {
  expect(await findingsOf(fetchCard(0, card('https://example.com/rpc'), spec))).toEqual([]);
});

test('a wildcard that works on one machine is a note', async () => {
  const { spans, under } = served('completed');
  const url = 'http://0.0.0.0:9000/rpc';
  expect(
    await judge([...spans, ...fetchCard(10, card(url), { url: LOCAL, under }), ...send({ at: 100, url, under })]),
  ).toMatchObject({
    findings: [],
    notes: [{ kind, summary: saying('works only on the same machine') }],
  });
});

test.each([
  ['loopback under another name', LOCAL, 'http://127.0.0.1:9000/rpc'],
  ['a registry that names another host', `https://registry.acme.test/weather${CARD_PATH}`, `${HOME}/rpc`],
  ['a cluster name inside the cluster', `http://weather:8080${CARD_PATH}`, 'http://weather.default.svc:8080/rpc'],
  ['a private address that answers this caller', HOME + CARD_PATH, 'https://10.0.3.7/rpc'],
])('%s is healthy', async (_, from, url) => {
  const { spans, under } = served('completed');
  expect(
    await judge([...spans, ...fetchCard(10, card(url), { url: from, under }), ...send({ at: 100, url, under })]),
  ).toMatchObject(NOTHING);
});

test('a gRPC endpoint has its own port and no scheme', async () => {
  const { spans, under } = served('completed');
  const supportedInterfaces = [{ url: 'localhost:50051', protocolBinding: 'GRPC', protocolVersion: '1.0' }];
  expect(
    await judge([...spans, ...fetchCard(10, card('', { supportedInterfaces }), { url: LOCAL, under })]),
  ).toMatchObject(NOTHING);
});

test('an address that has answered a caller is cleared for that caller alone', async () => {
  const url = 'http://10.0.3.7/rpc';
  const findings = await findingsOf(
    fetchCard(0, card(url)),
    send({ at: 100, url }),
    send({ at: 60_000, url, error: REFUSED }),
    send({ at: 70_000, url, error: REFUSED, from: user }),
  );
  expect(findings.map((finding) => [finding.evidence[0]?.caller, finding.kind]).sort()).toEqual([
    ['planner', 'agent-unreachable'],
    ['user', kind],
  ]);
});
