/** The default rules, and a rule as it was written turned into one that can be evaluated. */

import type { RuleSpec, Severity } from '../api/schemas/rules.js';
import { KINDS, type Kind } from '../findings/finding.js';
import { parseDuration } from '../model/durations.js';
import { suggest } from '../model/suggest.js';

/** The 20 s ride out a restart that fails again, and still resolve within 30 s of a fault's end. */
const AT_ONCE = { type: 'finding', severity: 'critical', urgent: true, keep_firing_for: '20s' } as const;

export const DEFAULT_RULES: readonly RuleSpec[] = [
  { name: 'agent-down', kinds: ['agent-down'], ...AT_ONCE },
  { name: 'deadlock', kinds: ['deadlock'], ...AT_ONCE },
  { name: 'delegation-loop', type: 'finding', kinds: ['delegation-loop'], severity: 'error' },
  { name: 'task-stuck', type: 'finding', kinds: ['task-stuck'], severity: 'warning' },
  { name: 'error-rate', type: 'error_rate', above: 0.25, min_calls: 10, all_of_last: 3, severity: 'error' },
  {
    name: 'misconfiguration',
    type: 'finding',
    kinds: ['version-mismatch', 'card-invalid', 'card-unreachable-url', 'unadvertised-target', 'auth-failure'],
    window: '1h',
    min_calls: 3,
    severity: 'error',
  },
];

export interface Rule {
  name: string;
  type: RuleSpec['type'];
  agent: string;
  /** Undefined when all of an agent's callers count together. */
  caller: string | undefined;
  /** For latency, in milliseconds. */
  above: number;
  below: number;
  percentile: number;
  allOfLast: number | undefined;
  kinds: readonly Kind[];
  includesSuspected: boolean;
  windowMs: number;
  minCalls: number;
  forMs: number;
  keepFiringMs: number;
  severity: Severity;
  noData: NonNullable<RuleSpec['no_data']>;
  urgent: boolean;
  /** Undefined for all. */
  channels: string[] | undefined;
}

const toNumber = (value: string | number): number =>
  typeof value === 'number' ? value : (parseDuration(value) as number);

/** `spec` must fit its schema. */
export function compileRule(spec: RuleSpec): Rule {
  const { name, type, caller, channels } = spec;
  return {
    ...{ name, type, caller, channels },
    agent: spec.agent ?? '*',
    above: toNumber(spec.above ?? Number.POSITIVE_INFINITY),
    below: toNumber(spec.below ?? Number.NEGATIVE_INFINITY),
    percentile: spec.percentile ?? 95,
    allOfLast: spec.all_of_last,
    kinds: spec.kinds?.length ? spec.kinds : KINDS,
    includesSuspected: spec.include_suspected ?? false,
    windowMs: toNumber(spec.window ?? '5m'),
    minCalls: spec.min_calls ?? 0,
    forMs: toNumber(spec.for ?? 0),
    keepFiringMs: toNumber(spec.keep_firing_for ?? '1m'),
    severity: spec.severity ?? 'warning',
    noData: spec.no_data ?? 'ok',
    urgent: spec.urgent ?? false,
  };
}

/** The keys that only some types take. */
export const OWN_KEYS: Record<RuleSpec['type'], (keyof RuleSpec)[]> = {
  error_rate: ['above', 'all_of_last'],
  latency: ['above', 'percentile'],
  calls: ['above', 'below'],
  messages: ['above', 'below'],
  tokens: ['above'],
  cost: ['above'],
  silence: [],
  finding: ['kinds', 'include_suspected'],
};

const [LEAST_WINDOW_MS, MOST_WINDOW_MS] = [10_000, 31 * 86_400_000];

export interface RuleProblem {
  key: keyof RuleSpec;
  complaint: string;
}

/** What a rule's schema cannot say. */
export function findProblem(spec: RuleSpec, channelNames: string[]): RuleProblem | undefined {
  const { type, above, below } = spec;
  const own = OWN_KEYS[type];
  const foreign = Object.values(OWN_KEYS)
    .flat()
    .find((key) => spec[key] !== undefined && !own.includes(key));
  if (foreign) return { key: foreign, complaint: `does not apply to a rule of type ${type}` };
  if (own.includes('above') && above === undefined && below === undefined && spec.enabled !== false) {
    return {
      key: 'above',
      complaint: `${own.includes('below') ? 'or below ' : ''}is needed by a rule of type ${type}`,
    };
  }
  for (const key of ['above', 'below'] as const) {
    if (spec[key] === undefined || (typeof spec[key] === 'string') === (type === 'latency')) continue;
    return { key, complaint: type === 'latency' ? 'must be a duration such as 2s' : 'must be a number' };
  }
  if (type === 'error_rate' && Number(above) >= 1)
    return { key: 'above', complaint: 'must be a share below 1, such as 0.1 for 10%' };
  const { windowMs } = compileRule(spec);
  if (windowMs < LEAST_WINDOW_MS || windowMs > MOST_WINDOW_MS)
    return { key: 'window', complaint: 'must be from 10s to 31d' };
  const unknown = spec.channels?.find((name) => !channelNames.includes(name));
  if (unknown === undefined) return undefined;
  return { key: 'channels', complaint: `names ${unknown}, which is no channel. ${suggest(unknown, channelNames)}` };
}
