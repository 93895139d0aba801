import { isSend } from '#sdk/wire/model';
import type { Call } from '../../../model/calls.js';
import { groupBy, keyOf } from '../../../model/collections.js';
import type { Activity } from '../../../model/conversation.js';
import { hasFailed, hasSucceeded, requestText } from '../../failures.js';
import { defineRule, type Verdict } from '../../rule.js';
import { callerAtStart, callerName, duration, plural } from '../../wording.js';
import { endOf } from './attempts.js';
import { retryAfterMs } from './retry-after.js';

/** A caller retries sooner than it was told to, or over and over with no back-off. */
export const retryStorm = defineRule({
  kind: 'retry-storm',
  thresholds: { retries: 5, calmGapMs: 10_000 },
  causedBy: [
    'rate-limited',
    'agent-down',
    'auth-failure',
    'version-mismatch',
    'card-unreachable-url',
    'unadvertised-target',
    'card-invalid',
    'context-overflow',
    'task-not-found',
    'message-to-finished-task',
    'stream-broken',
    'abandoned-work',
    'agent-unreachable',
    'task-failed',
  ],
  judge({ activity }, { retries, calmGapMs }) {
    if (!activity.calls.some((call) => hasFailed(activity, call))) return [];
    const storms = seriesOf(activity).flatMap((series) => {
      const storm = tooSoon(series) ?? withoutBackOff(series, retries, calmGapMs);
      return storm ? { series, storm } : [];
    });
    const byPair = groupBy(storms, ({ series: [call] }) => keyOf(call.caller, call.callee));
    return [...byPair.values()].flatMap((group): Verdict | [] => {
      const [first, ...others] = group;
      if (!first) return [];
      return {
        ...first.storm,
        evidence: [...first.series, ...others.flatMap(({ series }) => series)],
        agent: first.series[0].caller,
        level: 'confirmed',
        resolved: group.every(({ series }) => hasSucceeded(activity, series.at(-1) as Call)),
      };
    });
  },
});

/** Attempts at one thing, each made after the one before had failed. */
type Series = [Call, ...Call[]];
type Storm = Pick<Verdict, 'variant' | 'summary' | 'fix'>;

function seriesOf(activity: Activity): Series[] {
  const sameRequest = groupBy(activity.calls, (call) => {
    if (call.method === 'PushNotification') return undefined;
    // Most clients give each attempt a new message id. With content off, only a repeated id shows a retry.
    const what = isSend(call.method) ? requestText(call) || call.messageId || call.id : call.requestTaskId;
    return keyOf(call.caller, call.callee, call.method, call.parent?.id, what);
  });
  return [...sameRequest.values()].flatMap((calls) => {
    const all: Series[] = [];
    for (const call of calls) {
      const series = all.at(-1);
      const previous = series?.at(-1);
      // Calls that overlap were made side by side.
      const follows = previous?.endMs != null && hasFailed(activity, previous) && call.startMs >= previous.endMs - 1;
      if (follows) series?.push(call);
      else all.push([call]);
    }
    return all.filter((series) => series.length > 1);
  });
}

function gapsOf(series: Series): number[] {
  return series.slice(1).map((retry, index) => Math.max(0, retry.startMs - endOf(series[index] as Call)));
}

/** Timers fire a little early, and the wait is counted from the reply's head and not its end. */
const EARLY_SHARE = 0.8;

function tooSoon(series: Series): Storm | undefined {
  const early = gapsOf(series).flatMap((gapMs, index) => {
    const askedMs = retryAfterMs(series[index] as Call) ?? 0;
    return gapMs < askedMs * EARLY_SHARE ? { gapMs, askedMs } : [];
  });
  const [first] = early;
  if (!first) return undefined;
  const [{ caller, callee }] = series;
  const again = early.length > 1 ? `, and was too early ${plural(early.length, 'time')} in all` : '';
  return {
    variant: 'too soon',
    summary: `${callee} told ${callerName(caller)} to wait ${duration(first.askedMs)}, but it tried again after ${duration(first.gapMs)}${again}.`,
    fix: `Have ${callerName(caller)} wait for at least Retry-After, with jitter, and retry at one layer only.`,
  };
}

/** Growth of less than this is the noise of a busy machine. */
const LEAST_GROWTH_MS = 20;

function withoutBackOff(series: Series, retries: number, calmGapMs: number): Storm | undefined {
  const [call] = series;
  // Polls and the search for a card at start-up are meant to be steady, and so is a caller that obeys Retry-After.
  if (!isSend(call.method) || series.length <= retries || retryAfterMs(call)) return undefined;
  // Only the first gaps count, because a back-off levels out at its cap.
  const gaps = gapsOf(series).slice(0, Math.max(2, retries));
  const half = Math.floor(gaps.length / 2);
  const mean = (values: number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;
  const [earlyMs, lateMs] = [mean(gaps.slice(0, half)), mean(gaps.slice(-half))];
  if (lateMs > Math.max(earlyMs * 1.5, earlyMs + LEAST_GROWTH_MS) || mean(gaps) >= calmGapMs) return undefined;
  return {
    variant: 'no back-off',
    summary: `${callerAtStart(call.caller)} retried a failed call to ${call.callee} ${plural(series.length - 1, 'time')}, about ${duration(mean(gaps))} apart, without backing off.`,
    fix: `Have ${callerName(call.caller)} double its wait after each failure, with jitter, and give up after a few. Retry at one layer only, and only errors that can pass.`,
  };
}
