import { expect, test } from 'vitest';
import { CARD_PATH, card, fetchCard, findingsOf, HOME, judge, oldCard, saying, send, served, user } from './reach.js';

const kind = 'card-invalid';
const OLD_PATH = `${HOME}/.well-known/agent.json`;
const HIDDEN = { 'a2ascope.omitted': 'hidden', 'a2ascope.size': 900 };

test.each([
  [undefined, { status: 404 }, 'HTTP 404'],
  [undefined, { status: 405 }, 'HTTP 405'],
  [undefined, { status: 500 }, 'HTTP 500'],
  [undefined, { status: 503 }, 'HTTP 503'],
  [undefined, { body: '<!doctype html><title>App</title>' }, 'an HTML page'],
  [HIDDEN, { replyHeaders: { 'content-type': 'text/html' } }, 'an HTML page'],
  [undefined, { body: 'OK' }, 'a reply that is not JSON'],
  [{ status: 'ok' }, {}, 'JSON that is not an agent card'],
  [oldCard('', { url: undefined }), {}, 'a card with no address in it'],
])('the reply %j %j', async (reply, spec, got) => {
  expect(await findingsOf(fetchCard(0, reply, spec))).toMatchObject([
    {
      kind,
      agent: 'weather',
      confidence: 'confirmed',
      summary: `planner asked for a card at ${HOME}${CARD_PATH} and got ${got}.`,
    },
  ]);
});

test.each([
  [{ url: OLD_PATH, status: 404 }, 'both agent-card.json and the older agent.json'],
  [{ url: `${HOME}/rpc${CARD_PATH}`, status: 404 }, "the card's full address"],
  [{ url: OLD_PATH, status: 401 }, 'the older agent.json'],
])('%j is told where the card is', async (spec, fix) => {
  expect(await findingsOf(fetchCard(0, card(), { from: user }), fetchCard(100, undefined, spec))).toMatchObject([
    { kind, summary: saying(`serves its card at ${HOME}${CARD_PATH}`), fix: saying(fix) },
  ]);
});

test('it explains the failure of the agent that needed the card', async () => {
  const { spans, under } = served('failed');
  expect(await findingsOf([...spans, ...fetchCard(10, undefined, { status: 404, under })])).toMatchObject([{ kind }]);
});

test('a missing field is held against its own version, and is only a note once the card is used', async () => {
  const lacking = () =>
    fetchCard(0, oldCard(undefined, { version: undefined, skills: [{ id: 'a', name: 'A', tags: [] }] }), {
      dialect: '0.3',
    });
  const summary = saying('no valid version and skills[].description, which A2A 0.3 requires');
  expect(await findingsOf(lacking())).toMatchObject([{ kind, confidence: 'suspected', summary }]);
  expect(await findingsOf(lacking(), send({ at: 100, dialect: '0.3' }))).toEqual([]);
});

test('lists that protobuf leaves out are a note', async () => {
  const { spans, under } = served('completed');
  expect(await judge([...spans, ...fetchCard(10, card(undefined, { skills: undefined }), { under })])).toMatchObject({
    findings: [],
    notes: [{ kind, summary: saying('skills') }],
  });
});

test.each([
  [
    'a fallback to the other name',
    [fetchCard(0, undefined, { status: 404 }), fetchCard(20, card(), { url: OLD_PATH })],
  ],
  ['a start-up race', [fetchCard(0, undefined, { status: 503 }), fetchCard(7000, card())]],
  ['a card from the configuration', [fetchCard(0, undefined, { status: 404 }), send({ at: 100 })]],
  ['a 304', [fetchCard(0, undefined, { status: 304 })]],
  ['a redirect', [fetchCard(0, undefined, { status: 308, body: 'Moved', seenBy: 'server' })]],
  [
    'a scanner',
    [fetchCard(0, undefined, { status: 404, seenBy: 'server', headers: { 'user-agent': 'Mozilla/5.0 zgrab/0.x' } })],
  ],
  ['a reply that was not recorded', [fetchCard(0, undefined)]],
  ['a card that was cut', [fetchCard(0, card(undefined, { version: 7, 'a2ascope.omitted': 'cut' }))]],
])('%s is no finding', async (_, batches) => {
  expect(await findingsOf(...batches)).toEqual([]);
});
