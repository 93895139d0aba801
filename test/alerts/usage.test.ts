import { expect, test } from 'vitest';
import { findProblem } from '../../collector/src/alerts/rules.js';
import type { RuleSpec } from '../../collector/src/api/schemas/rules.js';
import { savePrices } from '../../collector/src/store/knowledge.js';
import { chat, copied, inside } from '../collector/host-spans.js';
import { root } from '../support/telemetry.js';
import { openTimeline, user } from './timeline.js';

const [writer, planner] = [{ name: 'writer' }, { name: 'planner' }];

/** The planner spends under a root, and the writer for two callers, partly on a model with no list price. */
async function spend(rule: Partial<RuleSpec>) {
  const timeline = await openTimeline({
    rules: [{ name: 'spend', type: 'tokens', window: '30s', keep_firing_for: '0', urgent: true, ...rule }],
  });
  await timeline.pass(1);
  const prompt = root(planner, 0, 1000);
  const [planned, direct] = [
    timeline.prepare(planner, writer, 'completed', { under: prompt }),
    timeline.prepare(user, writer),
  ];
  await timeline.report([
    ...[prompt, ...planned.spans, ...direct.spans],
    inside(prompt, chat('our-own', 2000, 0)),
    inside(planned.server, copied(chat('gpt-4o', 4000, 1000))),
    inside(direct.server, copied(chat('our-own', 500, 0))),
  ]);
  await timeline.pass(12);
  const causes = () =>
    timeline.sent.flatMap(({ alerts }) => alerts.filter(({ isNews }) => isNews).map(({ cause }) => cause)).sort();
  return { timeline, causes };
}

test.each([
  [{ above: 5500 }, []],
  [
    { above: 1999 },
    [
      'planner used 2,000 tokens in the last 30 s, over the limit of 1,999.',
      'writer used 5,500 tokens in the last 30 s, over the limit of 1,999.',
    ],
  ],
  [
    { above: 1999, caller: '*' },
    ['writer used 5,000 tokens on calls from planner to writer in the last 30 s, over the limit of 1,999.'],
  ],
  [{ type: 'cost', above: 0.02 }, []],
  [
    { type: 'cost', above: 0.01 },
    ['writer spent $0.02 in the last 30 s, over the limit of $0.01. That leaves out 500 tokens with no known price.'],
  ],
] as const)('the rule %j', async (rule, expected) => {
  expect((await spend(rule)).causes()).toEqual(expected);
});

test('an unknown cost is no data', async () => {
  const { causes } = await spend({ type: 'cost', agent: 'planner', above: 1, no_data: 'fire', window: '10s' });
  expect(causes()).toEqual([
    'There were too few model calls with a known price by planner in the last 10 s to evaluate spend.',
  ]);
});

test('a cost rule follows an override, and resolves when the spending has left its window', async () => {
  const { timeline } = await spend({ type: 'cost', agent: 'planner', above: 1 });
  expect(timeline.told()).toEqual([]);
  await savePrices(timeline.pipeline.store, [{ model: 'our-own', input: 1000, output: 1000 }]);
  await timeline.pass(60);
  expect(timeline.told()).toEqual(['firing: planner is costing too much', 'resolved: planner is costing too much']);
});

test.each(['tokens', 'cost'] as const)('a %s rule needs a number above', (type) => {
  expect(findProblem({ name: 'a', type }, [])).toMatchObject({ key: 'above' });
  expect(findProblem({ name: 'a', type, above: '5s' }, [])).toEqual({ key: 'above', complaint: 'must be a number' });
});
