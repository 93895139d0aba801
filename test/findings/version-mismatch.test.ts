import { expect, test } from 'vitest';
import { execution } from '../support/telemetry.js';
import { card, fetchCard, findingsOf, HOME, http, judge, NOTHING, oldCard, saying, send, served } from './reach.js';

const kind = 'version-mismatch';
const rpc = (type: string, message: string) => ({ layer: 'rpc', type, message });
const NO_METHOD = rpc('-32601', 'Method not found');
const NO_VERSION = rpc(
  'VERSION_NOT_SUPPORTED',
  "The requested A2A protocol version '0.3' is not supported. Supported versions: 1.0",
);
const wire = (method: string) => ({ attributes: { 'a2ascope.wire_method': method } });

test('a 0.3 call to a 1.0 agent', async () => {
  expect(await findingsOf(send({ at: 0, dialect: '0.3', error: NO_VERSION, ...wire('message/send') }))).toMatchObject([
    {
      ...{ kind, agent: 'planner', confidence: 'confirmed' },
      summary:
        'planner sent message/send in A2A 0.3 and weather refused it with VERSION_NOT_SUPPORTED, as it speaks 1.0.',
      fix: saying('Upgrade planner to A2A 1.0, or turn on 0.3 compatibility in weather'),
    },
  ]);
});

test.each([
  ['an unknown method', { error: NO_METHOD }],
  [
    'a validator',
    { error: rpc('-32600', "Input tag 'SendMessage' found using 'method' does not match any of the expected tags") },
  ],
  ['a REST route', { status: 404, url: `${HOME}/rpc/message:send` }],
])('a 1.0 call to a 0.3 agent, refused by %s', async (_, refusal) => {
  expect(await findingsOf(fetchCard(0, oldCard(), { dialect: '0.3' }), send({ at: 100, ...refusal }))).toMatchObject([
    { kind, confidence: 'confirmed', summary: saying('as it speaks 0.3'), fix: saying('Upgrade weather') },
  ]);
});

test('with nothing known of the agent, an unknown send is only suspected', async () => {
  expect(await findingsOf(send({ at: 0, error: NO_METHOD }))).toMatchObject([{ kind, confidence: 'suspected' }]);
});

test('a missing header is blamed on the caller, or on what removed it', async () => {
  expect(await findingsOf(send({ at: 0, headers: {}, error: NO_VERSION }))).toMatchObject([
    { kind, agent: 'planner', summary: saying('with no A2A-Version header') },
  ]);
  const { spans, server } = http({ at: 0, error: NO_VERSION });
  server.attributes['a2ascope.request.headers'] = '{}';
  expect(await findingsOf(spans)).toMatchObject([{ kind, agent: 'weather', summary: saying('removed on the way') }]);
});

test('a card that lists a version that is not served', async () => {
  const findings = await findingsOf(
    fetchCard(0, card()),
    send({ at: 100, dialect: '0.3' }),
    send({ at: 9000, error: NO_METHOD }),
  );
  expect(findings).toMatchObject([
    { kind, agent: 'weather', summary: saying('its card lists 1.0 at that address; it accepts only 0.3') },
  ]);
});

test('a reply in the other version, but not data that looks like one', async () => {
  const reply = (result: object) => ({
    at: 0,
    reply: { jsonrpc: '2.0', id: 1, result },
    taskId: undefined,
    state: undefined,
  });
  const old = {
    kind: 'message',
    messageId: 'm',
    role: 'agent',
    parts: [
      { kind: 'text', text: '"ROLE_AGENT"' },
      { kind: 'data', data: { role: 'ROLE_AGENT' } },
    ],
  };
  const current = { message: { messageId: 'm', role: 'ROLE_AGENT', parts: [{ data: { kind: 'task' } }] } };
  const [asNew, asOld] = [wire('SendMessage'), { dialect: '0.3', ...wire('message/send') }];
  expect(await findingsOf(send({ ...reply(old), ...asNew }))).toMatchObject([
    { kind, agent: 'weather', summary: saying('asked in A2A 1.0, but weather replied in 0.3') },
  ]);
  expect(await findingsOf(send({ ...reply(current), ...asOld }))).toMatchObject([
    { kind, summary: saying('replied in 1.0') },
  ]);
  expect(await judge(send({ ...reply(old), ...asOld }), send({ ...reply(current), ...asNew }))).toMatchObject(NOTHING);
});

test('a client that gives up on the card is a finding, and one that only falls silent a note', async () => {
  const giveUp = (state: string, thrown?: string) => {
    const { spans, under } = served(state);
    return judge([...spans, execution(under, [], { thrown }), ...fetchCard(10, card(), { dialect: '0.3', under })]);
  };
  expect(await giveUp('failed', 'No compatible transport found, available transports: JSONRPC')).toMatchObject({
    findings: [{ kind, agent: 'planner', summary: saying('supportedInterfaces and no url') }],
  });
  expect(await giveUp('failed', 'JSON Error: Failed to validate agent card structure from x')).toMatchObject({
    findings: [{ kind }],
  });
  expect(await giveUp('completed')).toMatchObject({ findings: [], notes: [{ kind }] });
});

test('a refusal that a fallback makes up for is a note', async () => {
  expect(await judge(send({ at: 0, error: NO_METHOD }), send({ at: 200, dialect: '0.3' }))).toMatchObject({
    findings: [],
    notes: [{ kind, summary: saying('a later call got through') }],
  });
});

test.each([
  ['a custom method', { method: 'Unknown', error: NO_METHOD, ...wire('weather/radar') }],
  ['a method that an agent of the same version lacks', { method: 'SendStreamingMessage', error: NO_METHOD }],
  ["an application's own use of the code", { error: rpc('VERSION_NOT_SUPPORTED', 'The station is closed') }],
])('%s is no mismatch', async (_, spec) => {
  const findings = await findingsOf(
    fetchCard(0, card(undefined, { version: '0.3.0' })),
    send({ at: 100 }),
    send({ at: 9000, ...spec }),
  );
  expect(findings.filter((finding) => finding.kind !== 'task-failed')).toEqual([]);
});
