import { stringify } from 'yaml';
import { DEFAULT_RULES } from '../../../collector/src/alerts/rules';
import type { Rule, RuleSpec } from '../api/types';
import { KIND_TITLES } from '../findings/kinds';
import { scaled, toDraft, toSpec } from './rule-draft';

export const RULE_TYPES: Record<RuleSpec['type'], { label: string; hint: string }> = {
  error_rate: { label: 'Error rate', hint: 'The share of sends that failed' },
  latency: { label: 'Latency', hint: "A percentile of the sends' durations" },
  calls: { label: 'Calls', hint: 'Too many calls, or too few' },
  messages: { label: 'Messages', hint: 'Too many messages, or too few' },
  tokens: { label: 'Tokens', hint: "Input and output of the agent's models" },
  cost: { label: 'Cost', hint: "What the agent's models cost" },
  silence: { label: 'Silence', hint: 'The agent neither serves nor makes a call' },
  finding: { label: 'Finding', hint: 'A finding is open' },
};

/** When it holds, in a line. */
export function describeCondition(rule: RuleSpec): string {
  const { type, above, below, window = '5m' } = rule;
  if (type === 'finding') {
    const kinds = rule.kinds?.map((kind) => KIND_TITLES[kind]).join(', ') || 'Any finding';
    return rule.include_suspected ? `${kinds}, even if only suspected` : kinds;
  }
  if (type === 'silence') return `No call in ${window}`;
  if (above === undefined && below === undefined) return RULE_TYPES[type].label;
  if (type === 'error_rate') {
    const streak = rule.all_of_last ? `, or all of the last ${rule.all_of_last}` : '';
    const volume = rule.min_calls ? `at least ${rule.min_calls} ` : '';
    return `Over ${scaled(Number(above), 100)}% of ${volume}sends fail in ${window}${streak}`;
  }
  if (type === 'latency') return `p${rule.percentile ?? 95} latency over ${above} in ${window}`;
  if (type === 'cost') return `Cost over $${above} in ${window}`;
  const limits = [above !== undefined && `over ${above}`, below !== undefined && `under ${below}`];
  return `${RULE_TYPES[type].label} ${limits.filter(Boolean).join(' or ')} in ${window}`;
}

export function describeScope({ agent = '*', caller }: RuleSpec): string {
  if (caller) return `${caller} → ${agent}`;
  return agent === '*' ? 'All agents' : agent;
}

/** Ready to paste into a2ascope.yaml. */
export const toYaml = (rule: RuleSpec) => stringify({ rules: [rule] });

export const specOf = ({ source, ...spec }: Rule): RuleSpec => spec;

export const defaultOf = (name: string) => DEFAULT_RULES.find((rule) => rule.name === name);

/** Whether it says what the default of its name says, however it is written. */
export function isAsDefault(rule: RuleSpec): boolean {
  const original = defaultOf(rule.name);
  const normal = (spec: RuleSpec) => JSON.stringify(toSpec(toDraft(spec)));
  return original !== undefined && normal(original) === normal(rule);
}

export function describeSource(rule: Rule): string {
  if (rule.source === 'configuration') return 'Configuration file';
  if (!defaultOf(rule.name)) return 'Dashboard';
  return isAsDefault({ ...rule, enabled: true }) ? 'Default' : 'Default, changed';
}
