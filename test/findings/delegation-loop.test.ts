import { expect, test } from 'vitest';
import type { Emitter } from '../support/telemetry.js';
import {
  containing,
  findingsOf,
  hotels,
  modelSpan,
  planner,
  type TurnSpec,
  turn,
  user,
  verdictsOf,
  weather,
} from './exchanges.js';

const kind = 'delegation-loop';

/** Each send is made while the one before it is served. */
function chain(agents: Emitter[], specOf: (hop: number) => Partial<TurnSpec> = () => ({})) {
  const hops: ReturnType<typeof turn>[] = [];
  for (const [hop, to] of agents.entries()) {
    const timing = { at: hop * 10, tookMs: (agents.length - hop) * 20, under: hops.at(-1)?.server };
    hops.push(turn(agents[hop - 1] ?? user, to, { ...timing, ...specOf(hop) }));
  }
  return hops;
}

const pingPong = (hops: number) => Array.from({ length: hops }, (_, hop) => (hop % 2 ? weather : planner));
const DRAFTS = ['Write of Lyon', 'Review this river town', 'Add its food', 'Check my silk passage', 'Shorten it'];

test('a ring is one finding, with its cost and the failures that it ends in', async () => {
  const hops = chain(pingPong(40), () => ({ state: 'failed', says: 'Too many cases' }));
  const models = hops.map(({ server }) =>
    modelSpan(server, { 'gen_ai.usage.input_tokens': 90, 'gen_ai.usage.output_tokens': 10 }),
  );
  expect(await findingsOf(...hops, ...models)).toMatchObject([
    {
      ...{ kind, agent: 'weather', confidence: 'confirmed' },
      summary:
        'planner and weather pass a request round in a ring (planner → weather → planner), which took 40 calls, 800 ms and 4000 tokens.',
    },
  ]);
});

test('agents that hand the last failure up as their answer add no finding', async () => {
  const hops = chain(pingPong(8), (hop) => ({
    state: hop === 7 ? 'failed' : 'completed',
    says: 'Agent execution error: too deep',
  }));
  expect(await findingsOf(...hops)).toMatchObject([{ kind }]);
});

test.each([
  [
    'twice with the same words',
    () => chain(pingPong(4), (hop) => ({ text: hop < 2 ? 'Refund  me' : 'refund me' })),
    'confirmed',
  ],
  ['three times with a counter', () => chain(pingPong(5), (hop) => ({ text: `Hop ${hop}` })), 'suspected'],
  ['three times with content off', () => chain(pingPong(5), () => ({ hidden: true })), 'suspected'],
  ['by calling itself', () => chain([planner, planner, planner]), 'confirmed'],
  [
    'under clock skew',
    () => chain(pingPong(6).map((agent) => (agent === weather ? { ...agent, skewMs: -5000 } : agent))),
    'confirmed',
  ],
  [
    'until the depth guard refuses',
    () =>
      chain(pingPong(5), (hop) => ({
        text: DRAFTS[hop],
        ...(hop === 4 ? { error: { layer: 'connection', type: 'DEPTH_LIMIT' } } : { state: 'failed' }),
      })),
    'confirmed',
  ],
])('an agent that is reached %s is in a loop', async (_, traffic, confidence) => {
  expect(await findingsOf(...traffic())).toMatchObject([{ kind, confidence }]);
});

test('nested rounds that each say something new get a note', async () => {
  expect(await verdictsOf(...chain(pingPong(5), (hop) => ({ text: DRAFTS[hop] })))).toMatchObject({
    findings: [],
    notes: [{ kind }],
  });
});

function siblings(specOf: (round: number) => Partial<TurnSpec>, count = 3) {
  const outer = turn(user, planner, { at: 0, tookMs: 2000 });
  return [
    outer,
    ...Array.from({ length: count }, (_, round) =>
      turn(planner, weather, { at: 100 + round * 200, under: outer.server, ...specOf(round) }),
    ),
  ];
}

test('the same request with the same answer, three times, is repeated work', async () => {
  expect(await findingsOf(...siblings(() => ({})))).toMatchObject([
    { kind, agent: 'planner', confidence: 'confirmed', summary: containing('3 calls') },
  ]);
});

test.each([
  ['one callback', () => chain(pingPong(3), (hop) => ({ text: DRAFTS[hop] }))],
  ['one callback with content off', () => chain(pingPong(3), () => ({ hidden: true }))],
  [
    "a gateway with its backend's name",
    () => chain([planner, { ...planner, instance: 'backend' }, hotels], () => ({ messageId: 'm' })),
  ],
  ['rounds whose content changes', () => siblings((round) => ({ text: DRAFTS[round] }))],
  ['rounds with content off', () => siblings(() => ({ hidden: true }))],
  ['asking until the answer changes', () => siblings((round) => ({ says: round < 4 ? 'Not yet' : 'Ready' }), 5)],
  ['samples taken side by side', () => siblings(() => ({ at: 100 }))],
  ['retries after errors', () => siblings((round) => ({ state: round < 2 ? 'failed' : 'completed' }))],
  [
    'one question from three users',
    () => [0, 200, 400].flatMap((at) => chain([planner, weather], (hop) => ({ at: at + hop * 10 }))),
  ],
])('%s is no loop', async (_, traffic) => {
  expect(await findingsOf(...traffic())).toEqual([]);
});
