import { expect, test } from 'vitest';
import { EPOCH_MS, span, type TestSpan } from '../support/telemetry.js';
import {
  CARD_PATH,
  card,
  fetchCard,
  findingsOf,
  HOME,
  NO_SUCH_HOST,
  planner,
  REFUSED,
  saying,
  send,
  served,
  user,
} from './reach.js';

const kind = 'unadvertised-target';
const GUESS = 'http://localhost:8000';

function tool(under: TestSpan, url: string, fields: Partial<TestSpan> = {}): TestSpan {
  const attributes = {
    'gen_ai.operation.name': 'execute_tool',
    'gen_ai.tool.call.arguments': JSON.stringify({ target_agent_url: url }),
  };
  const place = { traceId: under.traceId, parentSpanId: under.spanId, startMs: EPOCH_MS + 90 };
  return span(planner, { name: 'execute_tool a2a_send_message', attributes, ...place, ...fields });
}

test.each([
  [
    'http://0.0.0.0:9000/rpc',
    REFUSED,
    'is a bind address that no other machine can call',
    'the connection was refused',
  ],
  ['https://agent.example.com/rpc', NO_SUCH_HOST, 'has a placeholder for its host', 'the name did not resolve'],
])(
  'a card with %s, its correction, the old address and a guess are told step by step',
  async (url, error, which, outcome) => {
    const { spans, under } = served('failed', { at: 100_000 });
    const batches = [
      fetchCard(0, card(url)),
      send({ at: 100, url, error }),
      fetchCard(60_000, card()),
      [
        ...spans,
        ...send({ at: 100_100, url, error, under }),
        ...send({ at: 101_000, url: `${GUESS}/rpc`, error: REFUSED, knowsCard: false, under }),
      ],
    ];
    const story = [
      [
        'card-unreachable-url',
        'weather',
        `weather's card at ${HOME}${CARD_PATH} advertises ${url}, which ${which}; planner called it and ${outcome}.`,
      ],
      [
        kind,
        'planner',
        `After its call to ${url} failed, planner called ${GUESS}/rpc, which no card has ever held, and the connection was refused; weather's card gives ${HOME}/rpc.`,
      ],
      [
        kind,
        'planner',
        `weather's card used to advertise ${url} and has given ${HOME}/rpc for at least 40 s, but planner still called the old address and ${outcome}.`,
      ],
    ];
    for (const arrivals of [batches, [batches.toReversed().flat()]]) {
      const findings = await findingsOf(...arrivals);
      expect(findings.map((finding) => [finding.kind, finding.agent, finding.summary]).sort()).toEqual(story);
    }
  },
);

test('an address that worked until the card dropped it is stale', async () => {
  const url = 'https://old.acme.test/rpc';
  const findings = await findingsOf(
    fetchCard(0, card(url)),
    send({ at: 100, url }),
    fetchCard(9000, card(), { from: user }),
    send({ at: 20_000, url, status: 502, seenBy: 'client' }),
  );
  expect(findings).toMatchObject([{ kind, agent: 'planner', fix: saying(`still hold ${url}`) }]);
});

test('looking for a card at an unknown address is a guess for certain only if a model chose it', async () => {
  const look = (chosen: boolean) => {
    const { spans, under } = served('failed');
    const failing = fetchCard(100, undefined, { url: GUESS + CARD_PATH, error: REFUSED, under });
    return findingsOf(fetchCard(-1000, card()), [...spans, ...failing, ...(chosen ? [tool(under, GUESS)] : [])]);
  };
  expect(await look(true)).toMatchObject([
    { kind, confidence: 'confirmed', summary: saying(`looked for a card at ${GUESS}`) },
  ]);
  expect(await look(false)).toMatchObject([{ kind, confidence: 'suspected', fix: saying('configuration') }]);
});

test('a guessed path on the right host', async () => {
  const findings = await findingsOf(
    fetchCard(0, card()),
    send({ at: 100, url: `${HOME}/a2a`, status: 404, knowsCard: false }),
  );
  expect(findings).toMatchObject([{ kind, confidence: 'confirmed', summary: saying(`${HOME}/a2a`) }]);
});

test('a failed tool span is enough where its call was not seen', async () => {
  const { spans, under } = served('failed');
  const failed = (url: string) =>
    findingsOf(fetchCard(-1000, card()), [
      ...spans,
      tool(under, url, {
        thrown: 'no agent there',
        attributes: { ...tool(under, url).attributes, 'error.type': 'ValueError' },
      }),
    ]);
  expect(await failed(GUESS)).toMatchObject([{ kind, agent: 'planner', confidence: 'suspected' }]);
  expect(await failed(HOME)).toMatchObject([{ kind: 'task-failed' }]);
});

test.each([
  ['has answered before', [send({ at: 50, url: `${GUESS}/rpc` })], { error: REFUSED }],
  ['is a gateway', [], { status: 502, seenBy: 'client' as const }],
  ['is from a configured card', [], { error: REFUSED, to: { name: 'maps', card: 'maps' } }],
  ['is called by one that reads no cards', [], { error: REFUSED, from: user }],
])('an address that %s is only unreachable', async (_, before, failure) => {
  const findings = await findingsOf(
    fetchCard(0, card()),
    ...before,
    send({ at: 60_000, url: `${GUESS}/rpc`, ...failure }),
  );
  expect(findings).toMatchObject([{ kind: 'agent-unreachable' }]);
});

test('an unadvertised or dropped address that works is no fault', async () => {
  const url = 'https://old.acme.test/rpc';
  expect(
    await findingsOf(
      fetchCard(0, card(url)),
      fetchCard(100, card()),
      send({ at: 200, url }),
      send({ at: 400, url: `${GUESS}/rpc` }),
    ),
  ).toEqual([]);
});

test('a card that was corrected between a fetch as 0.3 and one as 1.0 makes the old address stale', async () => {
  const url = 'http://0.0.0.0:9000/rpc';
  const batches = [
    fetchCard(0, card(url), { dialect: '0.3' }),
    fetchCard(60_000, card()),
    send({ at: 100_000, url, error: REFUSED }),
  ];
  expect(await findingsOf(...batches)).toMatchObject([
    { kind, agent: 'planner', summary: saying('used to advertise') },
  ]);
});
