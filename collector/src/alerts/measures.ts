/** What each type of rule about figures makes of the calls in its window. */

import type { Usage } from '../api/schemas/usage.js';
import { duration, plural } from '../findings/wording.js';
import { tokensIn } from '../model/prices.js';
import { percentileMs, type Tally, total } from '../model/tally.js';
import type { Rule } from './rules.js';

/** `usage` is read only for a measure that asks for it. */
export type Figures = Tally & { usage: Usage };

export interface Measure {
  readsUsage?: boolean;
  /** What there were too few of, when that is not calls to the agent. */
  lacks?: string;
  /** The calls that `min_calls` counts, and the fewest with which there is data at all. */
  volume(tally: Figures): number;
  leastVolume: number;
  holds(tally: Figures, rule: Rule): boolean;
  /** `calls` is `calls to weather` or `calls from planner to weather`. */
  describe(
    tally: Figures,
    rule: Rule,
    subject: { agent: string; calls: string },
  ): { title: string; summary: string; fix: string };
}

const lately = ({ windowMs }: Rule): string => `in the last ${duration(windowMs)}`;

function counting(noun: string, count: (tally: Tally) => number): Measure {
  return {
    volume: (tally) => tally.calls,
    leastVolume: 0,
    holds: (tally, { above, below }) => count(tally) > above || count(tally) < below,
    describe(tally, rule, { agent, calls }) {
      const isHigh = count(tally) > rule.above;
      const what =
        noun === 'call' ? `There were ${count(tally)} ${calls}` : `The ${calls} had ${plural(count(tally), noun)}`;
      return {
        title: `${agent} has too ${isHigh ? 'many' : 'few'} ${noun}s`,
        summary: `${what} ${lately(rule)}, ${isHigh ? `over the limit of ${rule.above}` : `where at least ${rule.below} are expected`}.`,
        fix: isHigh
          ? `Look at ${agent}'s callers for a loop, a retry storm or a new source of traffic.`
          : `Check that ${agent}'s callers are running, and can reach it.`,
      };
    },
  };
}

const grouped = (count: number): string => count.toLocaleString('en-US');
const dollars = (usd: number): string => `$${usd >= 1 ? usd.toFixed(2) : Number(usd.toPrecision(3))}`;
const spentOn = ({ caller }: Rule, calls: string): string => (caller === undefined ? '' : ` on ${calls}`);
const lookAtSpending = (agent: string): string =>
  `Look at ${agent}'s usage by model, and at its conversations for a loop, retries or a growing prompt.`;

export const MEASURES: Record<Exclude<Rule['type'], 'finding'>, Measure> = {
  // Sends only: polls would hide failures, and a card fetch that falls back to another path is none.
  error_rate: {
    volume: (tally) => tally.sends,
    leastVolume: 1,
    holds: (tally, { above }) => tally.failedSends / tally.sends > above,
    describe({ failedSends, sends, errorsByType }, rule, { agent, calls }) {
      const [commonest] = [...errorsByType].sort((a, b) => b[1] - a[1]);
      const counted =
        sends >= Math.max(rule.minCalls, 1) || !rule.allOfLast
          ? `${failedSends} of ${sends} ${calls} failed ${lately(rule)}`
          : `The last ${rule.allOfLast} ${calls} have all failed`;
      return {
        title: `${agent} is failing`,
        summary: `${counted}${commonest ? `, most often with ${commonest[0]}` : ''}.`,
        fix: `Open ${agent}'s failed conversations to see where the failures begin.`,
      };
    },
  },
  latency: {
    volume: (tally) => total(tally.latenciesMs),
    leastVolume: 1,
    holds: (tally, { percentile, above }) => (percentileMs(tally, percentile) ?? 0) > above,
    describe: (tally, rule, { agent, calls }) => ({
      title: `${agent} is slow`,
      summary: `The p${rule.percentile} of ${calls} was ${duration(percentileMs(tally, rule.percentile) ?? 0)} ${lately(rule)}, over the limit of ${duration(rule.above)}.`,
      fix: `Open one of ${agent}'s slow conversations to see where the time goes.`,
    }),
  },
  calls: counting('call', (tally) => tally.calls),
  messages: counting('message', (tally) => tally.messages),
  tokens: {
    readsUsage: true,
    lacks: 'model calls',
    volume: ({ usage }) => usage.modelCalls,
    leastVolume: 0,
    holds: ({ usage }, { above }) => tokensIn(usage) > above,
    describe: ({ usage }, rule, { agent, calls }) => ({
      title: `${agent} is using too many tokens`,
      summary: `${agent} used ${grouped(tokensIn(usage))} tokens${spentOn(rule, calls)} ${lately(rule)}, over the limit of ${grouped(rule.above)}.`,
      fix: lookAtSpending(agent),
    }),
  },
  cost: {
    readsUsage: true,
    lacks: 'model calls with a known price',
    // An unknown cost is no data, and never a cost of nothing.
    volume: ({ usage }) => (usage.costUsd === null ? 0 : usage.modelCalls),
    leastVolume: 1,
    holds: ({ usage }, { above }) => (usage.costUsd ?? 0) > above,
    describe({ usage: { costUsd, unpricedTokens } }, rule, { agent, calls }) {
      const unpriced =
        unpricedTokens > 0 ? ` That leaves out ${grouped(unpricedTokens)} tokens with no known price.` : '';
      return {
        title: `${agent} is costing too much`,
        summary: `${agent} spent ${dollars(costUsd ?? 0)}${spentOn(rule, calls)} ${lately(rule)}, over the limit of ${dollars(rule.above)}.${unpriced}`,
        fix: lookAtSpending(agent),
      };
    },
  },
  silence: {
    volume: () => Number.POSITIVE_INFINITY,
    leastVolume: 0,
    holds: (tally) => tally.calls === 0,
    describe: (_, rule, { agent, calls }) => ({
      title: `${agent} is silent`,
      summary:
        rule.caller === undefined
          ? `${agent} has neither served nor made a call ${lately(rule)}.`
          : `There were no ${calls} ${lately(rule)}.`,
      fix: `Check that ${agent} and its callers are running, and that their telemetry reaches the collector.`,
    }),
  },
};
