/** A rule as the editor's fields hold it, to and from the rule as the API takes it. */

import { findProblem, OWN_KEYS } from '../../../collector/src/alerts/rules';
import { NAME } from '../../../collector/src/api/schemas/names';
import { parseDuration } from '../../../collector/src/model/durations';
import type { RuleSpec, Severity } from '../api/types';

const TEXTS = ['agent', 'caller', 'window', 'for', 'keep_firing_for'] as const;
const NUMBERS = ['above', 'below', 'percentile', 'all_of_last', 'min_calls'] as const;

export type TextKey = 'name' | (typeof TEXTS)[number] | (typeof NUMBERS)[number];

/** An empty text or list leaves its key to the default. An error rate's `above` is in percent. */
export interface Draft extends Record<TextKey, string> {
  type: RuleSpec['type'];
  enabled: boolean;
  kinds: string[];
  include_suspected: boolean;
  severity: Severity;
  no_data: NonNullable<RuleSpec['no_data']>;
  urgent: boolean;
  channels: string[];
}

export type Problems = Partial<Record<keyof Draft, string>>;

/** Without the noise of binary fractions: 0.07 is 7%, not 7.000000000000001%. */
export const scaled = (number: number, factor: number) => Number((number * factor).toPrecision(12));

export const takes = (type: RuleSpec['type'], key: keyof RuleSpec) =>
  OWN_KEYS[type].includes(key) || !Object.values(OWN_KEYS).some((keys) => keys.includes(key));

export function toDraft(spec: RuleSpec): Draft {
  const texts = Object.fromEntries([...TEXTS, ...NUMBERS].map((key) => [key, String(spec[key] ?? '')]));
  if (spec.type === 'error_rate' && typeof spec.above === 'number') texts.above = String(scaled(spec.above, 100));
  return {
    ...(texts as Record<TextKey, string>),
    name: spec.name,
    type: spec.type,
    enabled: spec.enabled ?? true,
    kinds: spec.kinds ?? [],
    include_suspected: spec.include_suspected ?? false,
    severity: spec.severity ?? 'warning',
    no_data: spec.no_data ?? 'ok',
    urgent: spec.urgent ?? false,
    channels: spec.channels ?? [],
  };
}

/** Only the keys that its type takes and that say something, in the order in which they read best. */
export function toSpec(draft: Draft): RuleSpec {
  const text = (key: TextKey) => draft[key].trim() || undefined;
  const number = (key: TextKey, factor = 1) => text(key) && scaled(Number(draft[key]), factor);
  const spec = {
    name: draft.name.trim(),
    type: draft.type,
    enabled: draft.enabled && undefined,
    agent: text('agent'),
    caller: text('caller'),
    kinds: draft.kinds.length > 0 ? draft.kinds : undefined,
    include_suspected: draft.include_suspected || undefined,
    percentile: number('percentile'),
    above: draft.type === 'latency' ? text('above') : number('above', draft.type === 'error_rate' ? 0.01 : 1),
    below: number('below'),
    all_of_last: number('all_of_last'),
    window: text('window'),
    min_calls: number('min_calls'),
    no_data: draft.no_data === 'ok' ? undefined : draft.no_data,
    for: text('for'),
    keep_firing_for: text('keep_firing_for'),
    severity: draft.severity,
    urgent: draft.urgent || undefined,
    channels: draft.channels.length > 0 ? draft.channels : undefined,
  };
  const entries = Object.entries(spec).filter(
    ([key, value]) => value !== undefined && takes(draft.type, key as keyof RuleSpec),
  );
  return Object.fromEntries(entries) as RuleSpec;
}

type Check = [isRight: (text: string) => boolean, complaint: string];

const numeric = (isRight: (number: number) => boolean, complaint: string): Check => [
  (text) => /^(\d+(\.\d*)?|\.\d+)(e-?\d{1,2})?$/.test(text) && isRight(Number(text)),
  complaint,
];

const DURATION: Check = [(text) => parseDuration(text) !== undefined, 'Write a duration such as 30s, 10m or 7d'];
const AMOUNT = numeric(Number.isFinite, 'Write a number, 0 or more');
const ABOVE: Partial<Record<RuleSpec['type'], Check>> = {
  latency: DURATION,
  error_rate: numeric((percent) => percent < 100, 'Write a percentage below 100'),
};

/** By field. Empty when the collector would take the rule. */
export function findProblems(draft: Draft, known: { channels: string[]; takenNames: string[] }): Problems {
  const checks: Partial<Record<TextKey, Check>> = {
    above: ABOVE[draft.type] ?? AMOUNT,
    below: AMOUNT,
    percentile: numeric((rank) => rank > 0 && rank <= 100, 'Write a number over 0 and up to 100'),
    all_of_last: numeric((n) => Number.isInteger(n) && n >= 1 && n <= 100, 'Write a whole number from 1 to 100'),
    min_calls: numeric(Number.isInteger, 'Write a whole number'),
    window: DURATION,
    for: DURATION,
    keep_firing_for: DURATION,
  };
  const problems: Problems = {};
  for (const [key, [isRight, complaint]] of Object.entries(checks) as [TextKey, Check][]) {
    const text = draft[key].trim();
    if (text && takes(draft.type, key) && !isRight(text)) problems[key] = complaint;
  }
  const spec = toSpec(draft);
  const problem = Object.keys(problems).length === 0 && findProblem({ ...spec, enabled: true }, known.channels);
  if (problem) problems[problem.key] = problem.key === 'above' ? 'Give a limit' : `This ${problem.complaint}`;
  if (!new RegExp(NAME.pattern).test(spec.name)) problems.name = `Give it ${NAME.title}`;
  else if (known.takenNames.includes(spec.name)) problems.name = 'Another rule has this name';
  return problems;
}
