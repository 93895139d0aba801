/** Runs the rules on one activity, and settles which of their verdicts stand: one cause gives one finding. */

import type { Call } from '../model/calls.js';
import { flatMap, groupBy, largest, unique } from '../model/collections.js';
import type { Activity } from '../model/conversation.js';
import { arrivalOf, cite, distinct, idOf, isCallEvidence, raise } from './citing.js';
import { failedAncestors, hasFailed } from './failures.js';
import { type Evidence, type Finding, KINDS, type Kind } from './finding.js';
import type { Present } from './present.js';
import type { Rule, Scene, Thresholds, Verdict } from './rule.js';

export interface Bench {
  rules: readonly Rule[];
  /** What the configuration changed. */
  thresholds: Partial<Record<Kind, Thresholds>>;
  onRuleFailure(kind: Kind, error: unknown): void;
}

/** A verdict that stands, unless late telemetry overturns it. */
export interface Proposal {
  finding: Finding;
  rule: Rule;
  calls: Call[];
  /** A more specific kind is still waiting to judge one of its calls. */
  contested: boolean;
}

export interface Judgement {
  proposals: Proposal[];
  /** The kinds that could not finish: they wait for time to pass, or failed. Their earlier findings stand. */
  undecided: Set<Kind>;
  /** When the first of those waits ends. */
  dueMs: number;
  /** The ids of the calls that a specific kind explains or may yet explain, which are therefore not merely stuck. */
  explained: Set<string>;
}

/** `live` are the findings of the live kinds that have evidence in this activity. */
export function judge(
  given: Omit<Scene, 'waited' | 'instancesOf' | 'stallAfterMs'>,
  live: Finding[],
  present: Present,
  bench: Bench,
): Judgement {
  const undecided = new Set<Kind>();
  const awaited: { rule: Rule; call: Call }[] = [];
  let dueMs = Number.POSITIVE_INFINITY;

  let asking: Rule;
  const waited = (call: Call, waitMs: number): boolean => {
    const untilMs = Math.max(arrivalOf(call), present.listeningSinceMs) + Math.min(waitMs, present.stallAfterMs);
    if (present.nowMs >= untilMs) return true;
    dueMs = Math.min(dueMs, untilMs);
    undecided.add(asking.kind);
    awaited.push({ rule: asking, call });
    return false;
  };
  const { activity, memory, callsAboutTask } = given;
  const { instancesOf, stallAfterMs } = present;
  const scene: Scene = { activity, memory, callsAboutTask, waited, instancesOf, stallAfterMs };

  const all = flatMap(bench.rules, (rule) => {
    asking = rule;
    try {
      const changed = bench.thresholds[rule.kind];
      const verdicts = rule.judge(scene, changed ? { ...rule.thresholds, ...changed } : rule.thresholds);
      return verdicts.map((verdict) => propose(scene, rule, verdict, present.nowMs));
    } catch (error) {
      bench.onRuleFailure(rule.kind, error);
      undecided.add(rule.kind);
      return [];
    }
  });
  if (all.length + awaited.length === 0) return { proposals: [], undecided, dueMs, explained: new Set() };

  const proposals = dropGeneric(all, live);
  linkCauses(proposals, live);
  const awaitedByCall = groupBy(awaited, ({ call }) => call);
  for (const proposal of proposals.filter(({ rule }) => rule.generic)) {
    proposal.contested = proposal.calls.some((call) =>
      awaitedByCall.get(call)?.some(({ rule }) => absorbs(rule, proposal.rule.kind)),
    );
  }
  const explained = [
    ...flatMap(proposals, ({ rule, finding }) =>
      !finding.isNote && absorbs(rule, 'task-stuck') ? finding.evidence : [],
    ),
    ...flatMap(awaited, ({ rule, call }) => (absorbs(rule, 'task-stuck') ? call : [])),
  ];
  return { proposals, undecided, dueMs, explained: new Set(explained.map(({ id }) => id)) };
}

function propose({ activity }: Scene, rule: Rule, verdict: Verdict, nowMs: number): Proposal {
  const { kind } = rule;
  const { variant, agent, level, summary, fix } = verdict;
  const isNote = level === 'note';
  const shown = verdict.evidence.filter(isCallEvidence);
  const explainsFailure = !isNote && !rule.incidental;
  const passedUp = explainsFailure ? passedUpFrom(activity, shown) : [];
  const evidence = distinct<Evidence>([...verdict.evidence, ...passedUp]).map(cite);
  const [first] = shown;
  const finding = raise(
    {
      ...{ kind, isNote, agent, summary, fix, evidence },
      id: idOf(kind, variant, verdict.evidence[0].id, Number(isNote)),
      confidence: isNote ? 'suspected' : level,
      signature: idOf(kind, variant, agent, cite(verdict.evidence[0]).callee),
      clearedBy:
        first && !isNote
          ? { caller: first.caller, callee: first.callee, afterMs: largest(shown.map(arrivalOf)) }
          : null,
      ...(verdict.resolved && { status: 'resolved', endedMs: nowMs }),
    },
    nowMs,
  );
  return { finding, rule, calls: unique([...shown, ...passedUp]), contested: false };
}

/** The failures above these calls. A failed loop is cited whole, so each chain is climbed only once. */
function passedUpFrom(activity: Activity, calls: Call[]): Call[] {
  const above = new Set<Call>();
  for (const call of calls.toReversed()) {
    if (hasFailed(activity, call) && !above.has(call))
      for (const ancestor of failedAncestors(activity, call)) above.add(ancestor);
  }
  return [...above];
}

/** A consequence does not absorb its cause, and of two generic kinds the earlier in `KINDS` says more. */
function absorbs(rule: Rule, generic: Kind): boolean {
  if (rule.incidental || rule.causedBy?.includes(generic)) return false;
  return !rule.generic || KINDS.indexOf(rule.kind) < KINDS.indexOf(generic);
}

function byEvidence<Item extends { finding: Finding }>(items: Item[]): (id: string | undefined) => Item[] {
  const links = flatMap(items, (item) =>
    item.finding.isNote ? [] : item.finding.evidence.map(({ id }) => ({ id, item })),
  );
  const groups = groupBy(links, (link) => link.id);
  return (id) => groups.get(id ?? '')?.map((link) => link.item) ?? [];
}

function dropGeneric(proposals: Proposal[], live: Finding[]): Proposal[] {
  const citing = byEvidence(proposals);
  const citedLive = new Set(flatMap(live, ({ evidence }) => evidence.map(({ id }) => id)));
  return proposals.filter(({ rule, finding }) => {
    if (!rule.generic) return true;
    const firstId = finding.evidence[0]?.id ?? '';
    const specific = citing(firstId).find((other) => absorbs(other.rule, rule.kind));
    if (specific) specific.finding.evidence = distinct([...specific.finding.evidence, ...finding.evidence]);
    return !specific && !citedLive.has(firstId);
  });
}

function linkCauses(proposals: Proposal[], live: Finding[]): void {
  const citing = byEvidence<{ finding: Finding }>([...proposals, ...live.map((finding) => ({ finding }))]);
  const causeIds = new Map<string, string>();
  const leadsTo = (id: string | undefined, target: string): boolean =>
    id !== undefined && (id === target || leadsTo(causeIds.get(id), target));
  for (const { rule, finding } of proposals) {
    if (!rule.causedBy || finding.isNote) continue;
    const related = flatMap(finding.evidence, ({ id }) => citing(id)).map((item) => item.finding);
    const candidates = flatMap(rule.causedBy, (kind) => related.filter((other) => other.kind === kind));
    const cause = candidates.find(({ id }) => !leadsTo(id, finding.id));
    if (!cause) continue;
    finding.causeId = cause.id;
    causeIds.set(finding.id, cause.id);
    if (cause.status === 'resolved') Object.assign(finding, { status: 'resolved', endedMs: cause.endedMs });
  }
}
