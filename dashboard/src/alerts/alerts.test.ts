import { Value } from 'typebox/value';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { DEFAULT_RULES } from '../../../collector/src/alerts/rules';
import { RuleSpec } from '../../../collector/src/api/schemas/rules';
import type { Alert, Delivery } from '../api/types';
import { describeTold, groupByCause } from './causes';
import { layOutFirings } from './preview-lanes';
import { type Draft, findProblems, toDraft, toSpec } from './rule-draft';
import { describeCondition, describeSource, toYaml } from './rule-wording';

const EXAMPLES: [RuleSpec, string][] = [
  [
    { name: 'a', type: 'error_rate', above: 0.07, all_of_last: 3, min_calls: 10, no_data: 'keep', severity: 'error' },
    'Over 7% of at least 10 sends fail in 5m, or all of the last 3',
  ],
  [
    { name: 'b', type: 'latency', agent: '*', caller: 'plan*', above: '2s', percentile: 99.9, severity: 'info' },
    'p99.9 latency over 2s in 5m',
  ],
  [{ name: 'c', type: 'calls', above: 9, below: 0, window: '1h', severity: 'info' }, 'Calls over 9 or under 0 in 1h'],
  [
    { name: 'd', type: 'messages', below: 2, for: '0', keep_firing_for: '2m', severity: 'info' },
    'Messages under 2 in 5m',
  ],
  [{ name: 'e', type: 'tokens', above: 0, enabled: false, severity: 'info' }, 'Tokens over 0 in 5m'],
  [{ name: 'f', type: 'cost', above: 0.005, channels: ['team'], severity: 'info' }, 'Cost over $0.005 in 5m'],
  [{ name: '007', type: 'silence', window: '25h', urgent: true, severity: 'info' }, 'No call in 25h'],
  [
    { name: 'h', type: 'finding', kinds: ['deadlock'], include_suspected: true, severity: 'info' },
    'Deadlock, even if only suspected',
  ],
];

describe('a rule in the editor', () => {
  const problemsOf = (changes: Partial<Draft>) =>
    findProblems(
      { ...toDraft({ name: 'mine', type: 'calls', above: 1 }), ...changes },
      { channels: ['team'], takenNames: ['taken'] },
    );

  it('has an example here of every type and key that the collector takes', () => {
    const specs = EXAMPLES.map(([spec]) => spec);
    expect(new Set(specs.flatMap(Object.keys))).toEqual(new Set(Object.keys(RuleSpec.properties)));
    expect(new Set(specs.map(({ type }) => type))).toEqual(new Set(RuleSpec.properties.type.enum));
  });

  it.each(EXAMPLES)('keeps %o through the fields and through YAML', (spec, condition) => {
    expect(toSpec(toDraft(spec))).toEqual(spec);
    expect(problemsOf(toDraft(spec))).toEqual({});
    expect(Value.Check(RuleSpec, spec)).toBe(true);
    expect(parse(toYaml(spec))).toEqual({ rules: [spec] });
    expect(describeCondition(spec)).toBe(condition);
  });

  it('drops the keys of the type that it had before', () => {
    const draft = { ...toDraft({ name: 'a', type: 'latency', above: '2s', percentile: 50 }), type: 'silence' } as const;
    expect(toSpec(draft)).toEqual({ name: 'a', type: 'silence', severity: 'warning' });
  });

  it.each<[Partial<Draft>, keyof Draft]>([
    [{ name: '' }, 'name'],
    [{ name: 'a/b' }, 'name'],
    [{ name: '..' }, 'name'],
    [{ name: 'taken' }, 'name'],
    [{ above: '' }, 'above'],
    [{ above: '-1' }, 'above'],
    [{ above: '1,000' }, 'above'],
    [{ type: 'error_rate', above: '100' }, 'above'],
    [{ type: 'latency', above: '2' }, 'above'],
    [{ type: 'latency', above: '2s', percentile: '0' }, 'percentile'],
    [{ window: '9s' }, 'window'],
    [{ for: 'soon' }, 'for'],
    [{ min_calls: '1.5' }, 'min_calls'],
    [{ channels: ['gone'] }, 'channels'],
  ])('puts what is wrong with %o under %s', (changes, key) => {
    expect(Object.keys(problemsOf(changes))).toEqual([key]);
  });

  it('tells a default that is only off from one that was changed', () => {
    for (const rule of DEFAULT_RULES) {
      expect(describeSource({ ...rule, source: 'api', enabled: false })).toBe('Default');
      expect(describeSource({ ...rule, source: 'api', for: '3m' })).toBe('Default, changed');
    }
  });
});

describe('alerts by cause', () => {
  const alert = (id: string, fields: Partial<Alert> = {}) =>
    ({ id, status: 'firing', severity: 'error', inhibitedBy: null, silencedBy: [], ...fields }) as Alert;
  const grouped = (...alerts: Alert[]) =>
    groupByCause(alerts).map(({ alert, inhibited }) => [alert, ...inhibited].map(({ id }) => id).join(' '));

  it('puts each beneath its first cause, and what pages first', () => {
    expect(
      grouped(
        alert('far', { inhibitedBy: 'near' }),
        alert('silenced', { severity: 'critical', silencedBy: ['s'] }),
        alert('aftermath', { inhibitedBy: 'resolved' }),
        alert('near', { inhibitedBy: 'cause' }),
        alert('cause'),
        alert('grave', { severity: 'critical' }),
      ),
    ).toEqual(['grave', 'cause far near', 'silenced', 'aftermath']);
  });

  it('does not call a channel told while its page is stuck', () => {
    const page = (channel: string, status: string, id = 'a') => ({ channel, status, alertIds: [id] }) as Delivery;
    const pages = [
      page('team', 'waiting'),
      page('team', 'sent'),
      page('mail', 'waiting'),
      page('mail', 'sent', 'b'),
      page('pager', 'failed'),
    ];
    expect(describeTold(alert('a', { notified: ['team', 'mail', 'pager'] }), pages)).toBe(
      'team, mail (not delivered yet), pager (delivery failed)',
    );
  });

  it('loses none that name each other', () => {
    expect(grouped(alert('a', { inhibitedBy: 'b' }), alert('b', { inhibitedBy: 'a' }))).toEqual(['a', 'b']);
  });
});

it('lays a preview out in a lane for each subject, with what still fires reaching the end', () => {
  const at = (seconds: number) => new Date(seconds * 1000).toISOString();
  const firing = (labels: Record<string, string>, from: number, to?: number) => ({
    ...{ labels, summary: '', firedAt: at(from), resolvedAt: to ? at(to) : null },
  });
  const firings = [
    firing({ agent: 'b' }, 0, 25),
    firing({ agent: 'b', caller: 'a' }, 25, 50),
    firing({ agent: 'b' }, 50),
  ];
  const lanes = layOutFirings({ from: at(0), to: at(100), stepMs: 1, total: 3, firings });
  expect(
    lanes.map(({ name, stretches }) => `${name}: ${stretches.map(({ left, width }) => `${left}+${width}`)}`),
  ).toEqual(['b: 0+0.25,0.5+0.5', 'a → b: 0.25+0.25']);
});
