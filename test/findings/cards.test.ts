import { expect, test } from 'vitest';
import { makeRoom } from '../../collector/src/findings/cards/bounds.js';
import { Memory, type Shelf } from '../../collector/src/findings/memory.js';
import { openPipeline } from '../collector/pipeline.js';
import { EPOCH_MS, type TestSpan } from '../support/telemetry.js';
import { CARD_PATH, card, fetchCard, HOME, oldCard, saying } from './reach.js';

async function cardsAfter(...batches: TestSpan[][]) {
  const pipeline = openPipeline();
  for (const spans of batches) {
    await pipeline.send(spans);
    await pipeline.verdicts();
    pipeline.restartMonitor();
  }
  expect(await pipeline.query('findCards', 'planner')).toEqual({ items: [], next: null });
  return (await pipeline.query('findCards', 'weather')).items;
}

const time = (ms: number) => new Date(EPOCH_MS + ms).toISOString();
const skill = (id: string) => ({ id, name: id, description: id, tags: [] });

test('a history has each change and its problems, whatever the order of arrival', async () => {
  const wrong = card('http://0.0.0.0:9000/rpc', { skills: [skill('rain')] });
  const right = card(undefined, { version: '1.0.1', skills: [skill('fog'), skill('rain')] });
  const reordered = Object.fromEntries(Object.entries(wrong).reverse());
  const fetches = [fetchCard(0, wrong), fetchCard(1000, reordered), fetchCard(2000, right), fetchCard(3000, wrong)];

  const cards = await cardsAfter(...fetches);
  expect(cards).toMatchObject([
    { current: true, firstSeenAt: time(3000), card: wrong },
    { current: false, version: '1.0.1', protocolVersion: '1.0', fetchedFrom: HOME + CARD_PATH, problems: [] },
    {
      firstSeenAt: time(0),
      lastSeenAt: time(1000),
      changes: [],
      problems: [{ level: 'error', message: saying('bind address') }],
    },
  ]);
  expect(cards[1]?.changes).toEqual([
    { path: 'version', before: '"1.0.0"', after: '"1.0.1"' },
    { path: 'skills[fog]', before: null, after: '{"description":"fog","id":"fog","name":"fog","tags":[]}' },
    { path: 'supportedInterfaces[0].url', before: '"http://0.0.0.0:9000/rpc"', after: `"${HOME}/rpc"` },
  ]);
  const shuffled = [0, 3, 2, 1, 3].map((index) => fetches[index] ?? []);
  expect(await cardsAfter(...shuffled)).toEqual(cards);
});

test('a card that is written for the version that asks has not changed', async () => {
  const fetches = [0, 1, 2, 3].map((at) =>
    at % 2 ? fetchCard(at, card()) : fetchCard(at, oldCard(), { dialect: '0.3' }),
  );
  expect(await cardsAfter(...fetches)).toMatchObject([
    { protocolVersion: '1.0', current: true, changes: [], problems: [] },
    { protocolVersion: '0.3.0', current: true, changes: [], problems: [] },
  ]);
});

test('a card that changes as its caller begins to ask in another version has changed', async () => {
  const cards = await cardsAfter(
    fetchCard(0, card(), { dialect: '0.3' }),
    fetchCard(1000, card(undefined, { version: '2' })),
  );
  expect(cards).toMatchObject([
    { current: true, changes: [{ path: 'version', after: '"2"' }] },
    { current: false, changes: [] },
  ]);
});

test.each([
  [oldCard(undefined, { description: undefined }), 'error', 'description, which A2A 0.3 requires'],
  [card(undefined, { description: undefined }), 'warning', 'description, which A2A 1.0 requires'],
  [card(undefined, { capabilities: [] }), 'error', 'capabilities'],
  [card('/rpc'), 'error', `is not an absolute URL. Try ${HOME}/rpc`],
])('%# a card is checked against its own version', async (served, level, text) => {
  expect(await cardsAfter(fetchCard(0, served))).toMatchObject([{ problems: [{ level, message: saying(text) }] }]);
});

test('a history is bounded, and replicas that take turns do not push out what came before', async () => {
  const release = (at: number, version: string) => fetchCard(at, card(undefined, { version }));
  const rollout = Array.from({ length: 40 }, (_, index) => release(100 + index, `${2 + (index % 2)}`));
  const cards = await cardsAfter(release(0, '1'), rollout.flat());
  expect(cards).toHaveLength(20);
  expect([cards[0]?.version, cards.at(-1)?.version]).toEqual(['3', '1']);
});

test('a full shelf forgets its oldest keys', () => {
  const [memory, shelf] = [new Memory(), { name: 'times' } as Shelf<number>];
  for (let ms = 5000; ms > 0; ms--) memory.set(shelf, `${ms}`, ms);
  expect(makeRoom(memory, shelf, '7', Number)).toEqual([]);
  expect(makeRoom(memory, shelf, 'new', Number)).toHaveLength(500);
  expect([memory.get(shelf, '500'), memory.get(shelf, '501')]).toEqual([undefined, 501]);
});
