/** What each type of rule about figures makes of the calls in its window. */

import { duration, plural } from '../findings/wording.js';
import { largest } from '../model/collections.js';
import { percentileMs, type Tally, total } from '../model/tally.js';
import type { Rule } from './rules.js';

export interface Measure {
  /** The calls that `min_calls` counts, and the fewest with which there is data at all. */
  volume(tally: Tally): number;
  leastVolume: number;
  holds(tally: Tally, rule: Rule): boolean;
  /** Whether a part of the window had a share in it. */
  contributes?(tally: Tally, rule: Rule): boolean;
  /** `calls` is `calls to weather` or `calls from planner to weather`. */
  describe(
    tally: Tally,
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

export const MEASURES: Record<Exclude<Rule['type'], 'finding'>, Measure> = {
  // Sends only: polls would hide failures, and a card fetch that falls back to another path is none.
  error_rate: {
    volume: (tally) => tally.sends,
    leastVolume: 1,
    holds: (tally, { above }) => tally.failedSends / tally.sends > above,
    contributes: (tally) => tally.failedSends > 0,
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
    contributes: (tally, { above }) => largest(tally.latenciesMs.keys()) > above,
    describe: (tally, rule, { agent, calls }) => ({
      title: `${agent} is slow`,
      summary: `The p${rule.percentile} of ${calls} was ${duration(percentileMs(tally, rule.percentile) ?? 0)} ${lately(rule)}, over the limit of ${duration(rule.above)}.`,
      fix: `Open one of ${agent}'s slow conversations to see where the time goes.`,
    }),
  },
  calls: counting('call', (tally) => tally.calls),
  messages: counting('message', (tally) => tally.messages),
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
