import { expect, test } from 'vitest';
import { EPOCH_MS } from '../support/telemetry.js';
import { card, fetchCard, findingsOf, HOME, http, saying, send, served } from './reach.js';

const kind = 'auth-failure';
const bearer = (more = 'fingerprint=aaaaaaaa') => ({ authorization: `Bearer [redacted] ${more}` });
const asking = (scheme: object) => fetchCard(-1000, card(undefined, { securitySchemes: { main: scheme } }));
const BEARER = { httpAuthSecurityScheme: { scheme: 'Bearer' } };
const KEY = { type: 'apiKey', in: 'header', name: 'X-Team' };

test.each([
  [BEARER, { status: 401 }, 'it carried no credential, and its card asks for a Bearer credential'],
  [
    {},
    { status: 401, replyHeaders: { 'www-authenticate': 'Basic realm="a"' } },
    'its reply asks for a Basic credential',
  ],
  [
    KEY,
    { status: 401, headers: bearer() },
    'it carried a Bearer credential, but its card asks for a key in the X-Team header',
  ],
  [KEY, { status: 401, headers: { 'x-team': 'blue' } }, 'a key in the x-team header, which was not accepted'],
  [{}, { status: 401, url: `${HOME}/rpc?key=[redacted]` }, 'a key in the key query parameter, which was not accepted'],
  [{ type: 'oauth2' }, { status: 401, headers: bearer(`exp=${EPOCH_MS / 1000 - 300}`) }, 'had expired 5 min before'],
  [BEARER, { status: 401, headers: bearer(), says: 'jwt expired' }, 'weather says has expired'],
  [
    BEARER,
    { status: 401, headers: bearer(), says: 'Invalid or expired token' },
    'was not accepted (“Invalid or expired token”)',
  ],
  [BEARER, { status: 403, headers: bearer() }, 'does not allow this'],
  [{ type: 'mutualTLS' }, { status: 403 }, 'could not be seen'],
  [
    BEARER,
    { headers: null, error: { layer: 'rpc', type: 'UNAUTHENTICATED' } },
    'whether it carried a credential could not be seen',
  ],
])('with the scheme %j, %j', async (scheme, spec, why) => {
  expect(await findingsOf(asking(scheme), send({ at: 0, ...spec }))).toMatchObject([
    { kind, agent: 'planner', confidence: 'confirmed', summary: saying(why) },
  ]);
});

test('only the same credential can have been accepted earlier', async () => {
  const refused = (headers: Record<string, string>) =>
    findingsOf(send({ at: 0, headers: bearer() }), send({ at: 60_000, status: 401, headers }));
  expect(await refused(bearer())).toMatchObject([{ kind, summary: saying('had been accepted earlier') }]);
  expect(await refused(bearer('fingerprint=bbbbbbbb'))).toMatchObject([{ kind, summary: saying('was not accepted') }]);
});

test('the hop that dropped a credential is named', async () => {
  const { spans, under } = served('failed', { headers: bearer() });
  expect(await findingsOf([...spans, ...send({ at: 100, status: 401, under })])).toMatchObject([
    {
      kind,
      agent: 'planner',
      summary: saying('planner had itself been called with a Bearer credential, but sent none on'),
    },
  ]);
  const stripped = http({ at: 0, status: 401, headers: bearer() });
  stripped.server.attributes['a2ascope.request.headers'] = '{}';
  expect(await findingsOf(stripped.spans)).toMatchObject([
    { kind, agent: 'weather', summary: saying('arrived with none') },
  ]);
});

test('a protected card that is fetched with no credential', async () => {
  expect(await findingsOf(fetchCard(0, undefined, { status: 401 }))).toMatchObject([
    { kind, fix: saying('with the card fetch') },
  ]);
});

test('an unobserved caller is not named', async () => {
  expect(await findingsOf(send({ at: 0, status: 401, seenBy: 'server' }))).toMatchObject([{ kind, agent: null }]);
});

test("another user's success does not make up for a refusal within an execution", async () => {
  const [first, second] = [served('failed', { tookMs: 500 }), served('completed', { at: 1000, tookMs: 500 })];
  const findings = await findingsOf(
    [...first.spans, ...send({ at: 100, status: 401, headers: bearer(), under: first.under })],
    [...second.spans, ...send({ at: 1100, under: second.under })],
  );
  expect(findings).toMatchObject([{ kind }]);
});

test.each([
  [
    'a challenge that is answered',
    [send({ at: 0, status: 401, messageId: 'm' }), send({ at: 200, headers: bearer(), messageId: 'm' })],
  ],
  [
    'a slow refresh and a new message',
    [send({ at: 0, status: 401, headers: bearer() }), send({ at: 8000, headers: bearer() })],
  ],
  ['a probe of the extended card', [send({ at: 0, status: 401, method: 'GetExtendedAgentCard' })]],
  ['a task that asks for authorisation', [send({ at: 0, state: 'auth-required' })]],
])('%s is no finding', async (_, batches) => {
  expect(await findingsOf(...batches)).toEqual([]);
});
