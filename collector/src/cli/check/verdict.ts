/** Holds a survey to the limits. */

import { isSend } from '#sdk/wire/model';
import type { Conversation, ConversationSummary } from '../../api/schemas/conversations.js';
import type { Finding } from '../../api/schemas/findings.js';
import { KINDS } from '../../api/schemas/kinds.js';
import { listOf } from '../../findings/wording.js';
import { type Exchange, exchangesOf } from '../../format/exchanges.js';
import { formatCount, formatDuration, formatShare, plural } from '../../format/quantities.js';
import { formatDollars } from '../../format/usage.js';
import { groupBy, keyOf, unique } from '../../model/collections.js';
import type { CheckSettings } from './settings.js';
import type { Survey } from './survey.js';

export type Outcome = 'passed' | 'failed' | 'unchecked';

const EXIT_CODES: Record<Outcome, number> = { passed: 0, failed: 1, unchecked: 2 };

export interface Check {
  name: 'collector' | 'command' | 'traffic' | 'telemetry' | 'findings' | 'error rate' | 'latency' | 'cost';
  outcome: Outcome;
  message: string;
}

export interface Report {
  outcome: Outcome;
  exitCode: number;
  checks: Check[];
  /** The kinds that were looked for. */
  kinds: Finding['kind'][];
  /** Those that fail the check. */
  findings: Finding[];
}

export type Limits = Pick<CheckSettings, 'fail-on' | 'ignore' | 'max-error-rate' | 'max-p95' | 'max-cost'>;

/** What has failed has failed, whatever else could not be checked. */
export function toReport(checks: Check[], kinds: Report['kinds'] = [], findings: Finding[] = []): Report {
  const has = (outcome: Outcome): boolean => checks.some((check) => check.outcome === outcome);
  const outcome = has('failed') ? 'failed' : has('unchecked') ? 'unchecked' : 'passed';
  return { outcome, exitCode: EXIT_CODES[outcome], checks, kinds, findings };
}

/** `command` is how the command ended, if one was run. The collector then holds that run and nothing else. */
export function judge(survey: Survey, limits: Limits, command?: Check): Report {
  const { summaries, conversations, pending, dropped } = survey;
  const failOn = limits['fail-on'];
  const kinds = KINDS.filter((kind) => (failOn.length === 0 || failOn.includes(kind)) && !limits.ignore.includes(kind));
  const heard = survey.findings.filter(
    (finding) => !finding.muted && !(command && isTeardown(finding, survey, command)),
  );
  const findings = heard.filter(({ kind }) => kinds.includes(kind));
  const hasTraffic = summaries.length > 0;
  const { 'max-error-rate': maxShare, 'max-p95': maxMs, 'max-cost': maxUsd } = limits;
  const checks: (Check | false | undefined)[] = [
    command,
    checkTraffic(summaries, command !== undefined),
    pending !== undefined && {
      ...{ name: 'telemetry', outcome: 'unchecked' },
      message: `Gave up waiting for ${pending}. Allow longer with --wait`,
    },
    // An SDK counts from its own start, so on a running collector the loss may be older than what is checked.
    dropped > 0 && {
      ...{ name: 'telemetry', outcome: command ? 'unchecked' : 'passed' },
      message: `The agents have dropped ${plural(dropped, 'record')}, so a fault may have gone unseen`,
    },
    (hasTraffic || findings.length > 0) && checkFindings(findings, heard.length - findings.length),
    hasTraffic && maxShare !== undefined && checkErrorRate(summaries, conversations, maxShare),
    hasTraffic && maxMs !== undefined && checkLatency(conversations, maxMs),
    hasTraffic && maxUsd !== undefined && checkCost(summaries, maxUsd),
  ];
  return toReport(
    checks.flatMap((check) => check || []),
    hasTraffic || findings.length > 0 ? kinds : [],
    findings,
  );
}

/** Tests kill their agents when they are done, and a test runner that hosts one ends as its tests did. */
function isTeardown({ kind, agent, evidence }: Finding, { exitedBadly }: Survey, command: Check): boolean {
  const hasCrashed = command.outcome === 'passed' && exitedBadly.includes(agent ?? '');
  return kind === 'agent-down' && evidence.length === 0 && !hasCrashed;
}

/** The occurrences of each fault, which is a kind in an agent. Causes come before consequences. */
export function faultsOf(findings: Finding[]): [Finding, ...Finding[]][] {
  const causesFirst = findings.toSorted((a, b) => Number(a.causeId !== null) - Number(b.causeId !== null));
  return [...groupBy(causesFirst, ({ kind, agent }) => keyOf(kind, agent)).values()] as [Finding, ...Finding[]][];
}

const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0);
const countCalls = (summaries: ConversationSummary[]): number => sum(summaries.map(({ callCount }) => callCount));
const callsIn = (conversations: Conversation[]): Exchange[] =>
  conversations.flatMap(exchangesOf).filter(({ call }) => call);

function checkTraffic(summaries: ConversationSummary[], ranCommand: boolean): Check {
  if (summaries.length === 0) {
    const advice = ranCommand
      ? 'The command made no A2A call that could be observed. Its tests may mock the network, or run in a sandbox'
      : 'No A2A traffic was seen. Widen the range, or ask "a2ascope doctor" why';
    return { name: 'traffic', outcome: 'unchecked', message: advice };
  }
  const agents = unique(summaries.flatMap((summary) => summary.agents));
  const figures = [plural(summaries.length, 'conversation'), plural(countCalls(summaries), 'call')];
  return { name: 'traffic', outcome: 'passed', message: [...figures, plural(agents.length, 'agent')].join(', ') };
}

function checkFindings(findings: Finding[], passedOver: number): Check {
  const byKind = [...groupBy(findings, ({ kind }) => kind)];
  const named = byKind.map(([kind, { length }]) => (length > 1 ? `${kind} ×${length}` : kind)).join(', ');
  return {
    name: 'findings',
    outcome: findings.length > 0 ? 'failed' : 'passed',
    message: `${named || 'None'}${passedOver > 0 ? ` (and ${formatCount(passedOver)} of kinds that do not count)` : ''}`,
  };
}

function checkErrorRate(summaries: ConversationSummary[], conversations: Conversation[], most: number): Check {
  const [failed, calls] = [callsIn(conversations).filter((call) => call.failed).length, countCalls(summaries)];
  return {
    name: 'error rate',
    outcome: failed / calls > most + Number.EPSILON ? 'failed' : 'passed',
    message: `${formatShare(failed, calls)} (${formatCount(failed)} of ${plural(calls, 'call')}); the limit is ${Number((most * 100).toPrecision(6))}%`,
  };
}

function checkLatency(conversations: Conversation[], mostMs: number): Check {
  const sends = callsIn(conversations).filter(({ method, durationMs }) => isSend(method) && durationMs !== null);
  const slowestFirst = [...groupBy(sends, ({ callee }) => callee)]
    .map(([agent, own]) => {
      const times = own.map(({ durationMs }) => Number(durationMs));
      return { agent, p95Ms: times.sort((a, b) => a - b)[Math.ceil(times.length * 0.95) - 1] as number };
    })
    .sort((a, b) => b.p95Ms - a.p95Ms);
  if (slowestFirst.length === 0) return { name: 'latency', outcome: 'unchecked', message: 'No send has ended' };
  const over = slowestFirst.filter(({ p95Ms }) => p95Ms > mostMs);
  const named = (over.length > 0 ? over : slowestFirst.slice(0, 1)).map(
    ({ agent, p95Ms }) => `${formatDuration(p95Ms)} at ${agent}`,
  );
  return {
    name: 'latency',
    outcome: over.length > 0 ? 'failed' : 'passed',
    message: `p95 is ${listOf(named)}${over.length > 0 ? '' : ', the slowest'}; the limit is ${formatDuration(mostMs)}`,
  };
}

function checkCost(summaries: ConversationSummary[], mostUsd: number): Check {
  const total = (figure: keyof ConversationSummary['usage']): number =>
    sum(summaries.map(({ usage }) => usage[figure] ?? 0));
  const [usd, unpriced, uncounted] = [total('costUsd'), total('unpricedTokens'), total('uncountedCalls')];
  const gaps = [
    unpriced > 0 && `the price of ${plural(unpriced, 'token')} is unknown (add it under "prices" in a2ascope.yaml)`,
    uncounted > 0 && `${plural(uncounted, 'model call')} reported no tokens`,
  ].filter(Boolean);
  const spent = `${gaps.length > 0 ? 'At least ' : ''}${formatDollars(usd)} for ${plural(total('modelCalls'), 'model call')}`;
  return {
    name: 'cost',
    // Sums of prices are not exact in binary.
    outcome: usd > mostUsd + 1e-12 ? 'failed' : gaps.length > 0 ? 'unchecked' : 'passed',
    message: [spent, `the limit is ${formatDollars(mostUsd)}`, ...gaps].join('; '),
  };
}
