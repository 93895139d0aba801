/** Rules about figures: one reading for each agent, or each caller and callee pair. */

import { KINDS } from '../findings/finding.js';
import { callerName, duration } from '../findings/wording.js';
import { BUCKET_WIDTHS_MS, cover } from '../model/buckets.js';
import { groupBy, keyOf, largest, smallest } from '../model/collections.js';
import { fits } from '../model/patterns.js';
import { usageOf } from '../model/prices.js';
import { sumTallies, total } from '../model/tally.js';
import { readPrices } from '../store/knowledge.js';
import type { Fault } from '../store/store.js';
import { MEASURES } from './measures.js';
import { callersIn, callsTo, labelsOf, type Occasion, type Reading } from './reading.js';
import type { Rule } from './rules.js';

/** Up to this, a window is read in the narrowest buckets, which tell best what came after a cause. */
const FINE_WINDOW_MS = 15 * 60_000;

/** After an outage of the collector, agents have sent what they kept by then. */
const CATCH_UP_MS = 60_000;

/** How long a run of failures counts when no call follows it. */
const STREAK_MS = 86_400_000;

interface Subject {
  agent: string;
  /** Undefined for all of them. */
  caller: string | null | undefined;
  callers: (string | null)[];
}

export async function readFigures(rule: Rule, occasion: Occasion): Promise<Reading[]> {
  const { store, nowMs } = occasion;
  const measure = MEASURES[rule.type as keyof typeof MEASURES];
  const widths = rule.windowMs <= FINE_WINDOW_MS ? BUCKET_WIDTHS_MS.slice(0, 1) : BUCKET_WIDTHS_MS;
  const ranges = cover(nowMs - rule.windowMs, nowMs + 1, widths);
  const rollups = await store.findRollups(ranges);
  const used = groupBy(measure.readsUsage ? await store.findUsage(ranges) : [], ({ agent }) => agent);
  const prices = measure.readsUsage ? await readPrices(store) : [];
  const [served, made] = [groupBy(rollups, ({ callee }) => callee), groupBy(rollups, ({ caller }) => caller)];
  const judgesAbsence = rule.type === 'silence' || rule.below > 0 || rule.noData === 'fire';
  const observedSinceMs = judgesAbsence
    ? smallest([occasion.listeningSinceMs, ...(await store.getPairs()).map(({ firstMs }) => firstMs)])
    : 0;
  const isCatchingUp =
    judgesAbsence &&
    (nowMs - observedSinceMs < rule.windowMs ||
      nowMs - (occasion.putOffSinceMs ?? nowMs) > rule.windowMs / 2 ||
      nowMs - occasion.listeningSinceMs < Math.min(rule.windowMs, CATCH_UP_MS));
  let faults: Fault[] | undefined;

  const readings: Reading[] = [];
  for (const subject of await findSubjects(rule, occasion, rule.type === 'silence' || measure.readsUsage === true)) {
    const { agent, caller } = subject;
    const labels = labelsOf(rule, { agent, caller: caller === null ? callerName(null) : caller });
    const own = (served.get(agent) ?? []).filter((rollup) => caller === undefined || rollup.caller === caller);
    if (rule.type === 'silence' && caller === undefined) own.push(...(made.get(agent) ?? []));
    const spent = (used.get(agent) ?? []).filter(
      (one) => caller === undefined || (one.inCall && one.caller === caller),
    );
    const usage = usageOf(
      spent.map((one) => one.tally),
      prices,
    );
    const tally = { ...sumTallies(own.map((rollup) => rollup.tally)), usage };
    const isFiring = occasion.isFiring(labels);

    // Falling volume alone does not end what is still going wrong.
    const hasData = measure.volume(tally) >= Math.max(measure.leastVolume, isFiring ? 0 : rule.minCalls);
    let holds = hasData ? measure.holds(tally, rule) : null;
    const hasSuccess = total(tally.latenciesMs) > tally.failedSends;
    const streakMs = hasSuccess ? undefined : await findStreak(rule, subject, occasion);
    if (streakMs !== undefined) holds = true;
    if (isCatchingUp) holds = isFiring;

    if (holds)
      faults ??= await store.findFaults({
        kinds: KINDS,
        activeSinceMs: nowMs - rule.windowMs,
        openSinceMs: nowMs - rule.windowMs,
        toMs: nowMs,
      });
    const blaming = holds
      ? (faults ?? []).filter(({ latest }) => latest.agent === agent && latest.causeId === null)
      : [];
    const calls = caller === undefined ? `calls to ${agent}` : `calls from ${callerName(caller)} to ${agent}`;
    const told =
      holds === null
        ? {
            title: `${agent} has no data`,
            summary: `There were too few ${measure.lacks ? `${measure.lacks} by ${agent}` : calls} in the last ${duration(rule.windowMs)} to evaluate ${rule.name}.`,
            fix: `Check that ${agent} is being called, and that telemetry reaches the collector.`,
          }
        : measure.describe(tally, rule, { agent, calls });
    const cause = rule.type === 'error_rate' && holds ? mainCause(agent, faults ?? []) : undefined;
    const holdsAfter = (sinceMs: number): boolean => {
      const since = {
        ...sumTallies(own.flatMap(({ startMs, tally: part }) => (startMs > sinceMs ? part : []))),
        usage,
      };
      return (
        (streakMs ?? 0) > sinceMs ||
        (measure.volume(since) >= Math.max(measure.leastVolume, rule.minCalls) && measure.holds(since, rule))
      );
    };
    readings.push({
      ...{ labels, holds, faults: blaming },
      annotations: {
        title: told.title,
        summary: cause ? `${told.summary} ${cause.summary}` : told.summary,
        fix: cause?.fix ?? told.fix,
        affected: rule.type === 'error_rate' ? callersIn(blaming, agent) : [],
        findingId: cause?.id ?? null,
        conversationId: cause?.evidence[0]?.conversationId ?? null,
      },
      holdsAfter,
    });
  }
  return readings;
}

/** An agent that a rule names outright is watched even if it has never been seen. */
async function findSubjects(
  rule: Rule,
  { store, nowMs, isForgotten }: Occasion,
  withCallers: boolean,
): Promise<Subject[]> {
  const known = (await store.getPairs()).filter(({ firstMs }) => firstMs <= nowMs);
  const byPair = rule.caller !== undefined;
  const asCallers =
    withCallers && !byPair ? known.flatMap((pair) => (pair.caller ? { ...pair, callee: pair.caller } : [])) : [];
  const named = [rule.agent, rule.caller ?? ''].some((pattern) => pattern.includes('*'))
    ? []
    : [{ callee: rule.agent, caller: rule.caller ?? null, lastMs: 0 }];
  const pairs = [...known, ...asCallers, ...named].filter(
    ({ caller, callee }) => fits(callee, rule.agent) && fits(caller ?? '', rule.caller ?? '*'),
  );
  return [...groupBy(pairs, ({ caller, callee }) => keyOf(callee, byPair ? caller : null)).values()].flatMap(
    (group) => {
      const { caller, callee } = group[0] as (typeof pairs)[number];
      const seenMs = largest(group.map(({ lastMs }) => lastMs));
      if (isForgotten(callee, seenMs) || (byPair && caller !== null && isForgotten(caller, seenMs))) return [];
      return {
        agent: callee,
        caller: byPair ? caller : undefined,
        callers: [...new Set(group.map((pair) => pair.caller))],
      };
    },
  );
}

/** When the latest `all_of_last` sends began, if all of them have failed. */
async function findStreak(
  { allOfLast }: Rule,
  { agent, callers }: Subject,
  { store, nowMs }: Occasion,
): Promise<number | undefined> {
  if (allOfLast === undefined) return undefined;
  const sends = await store.findLatestSends(
    { callee: agent, callers, fromMs: nowMs - STREAK_MS, toMs: nowMs },
    allOfLast,
  );
  return sends.length === allOfLast && sends.every(({ failed }) => failed) ? sends.at(-1)?.startMs : undefined;
}

/** The finding behind most of an agent's failures, whoever it blames. */
function mainCause(agent: string, faults: Fault[]): Fault['latest'] | undefined {
  const causes = faults.filter((fault) => fault.latest.causeId === null && callsTo(agent, [fault]) > 0);
  return causes.sort((a, b) => callsTo(agent, [b]) - callsTo(agent, [a]))[0]?.latest;
}
