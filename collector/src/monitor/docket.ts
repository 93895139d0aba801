import { Attr } from '#sdk/wire/telemetry';
import { arrivalOf, end } from '../findings/citing.js';
import type { Finding } from '../findings/finding.js';
import { type Bench, type Judgement, judge, type Proposal } from '../findings/judge.js';
import { activityKnownUntilMs, missingSideAllowanceMs } from '../findings/lateness.js';
import type { Memory } from '../findings/memory.js';
import type { Present } from '../findings/present.js';
import type { Scene } from '../findings/rule.js';
import type { Call } from '../model/calls.js';
import { addTo, flatMap, largest } from '../model/collections.js';
import type { Activity } from '../model/conversation.js';
import { asTexts } from '../model/records.js';
import { healthySends, type Send } from './clearing.js';

/** An activity that is waiting to be judged. */
export interface Case {
  activity: Activity;
  traceIds: string[];
  callsAboutTask: Scene['callsAboutTask'];
  dueMs: number;
  /** When each verdict that is not yet a finding was first given. */
  proposedMs: Map<string, number>;
}

export interface Ruling {
  /** Those that are new or have changed. */
  findings: Finding[];
  explained: Judgement['explained'];
  /** Whether the case is off the docket. */
  isFinal: boolean;
  /** Whether a finding waits only for what is put off. */
  isWithheld: boolean;
  /** Sends that went well in a conversation without a fault. */
  healthy: Send[];
}

/** All that is kept of an activity on which no rule has more than a note. */
export interface Acquittal {
  traceIds: string[];
  /** Those that are new or have changed. */
  notes: Finding[];
  healthy: Send[];
}

/** What is remembered of a case whose activity has been let go, to be derived again at `dueMs`. */
type Adjourned = Omit<Case, 'activity' | 'callsAboutTask'>;

/** More cases than this wait without their activities, or a flood of them would fill the memory. */
const MOST_WAITING = 500;
const ADJOURN_MS = 5000;

/** Holds each changed activity until its waiting periods are over and no late telemetry can change its verdicts. */
export class Docket {
  readonly #bench: Bench;
  readonly #memory: Memory;
  readonly #byTrace = new Map<string, Case>();
  readonly #cases = new Set<Case>();
  /** By trace. */
  readonly #adjourned = new Map<string, Adjourned>();
  readonly #acquittals = new Map<string, Acquittal>();

  constructor(bench: Bench, memory: Memory) {
    this.#bench = bench;
    this.#memory = memory;
  }

  /** Replaces the cases that held any of its traces. */
  add(activity: Activity, callsAboutTask: Case['callsAboutTask']): void {
    learnFrom(activity, this.#bench, this.#memory);
    const traceIds = activity.traces.map((trace) => trace.id);
    const proposedMs = new Map<string, number>();
    for (const id of traceIds) {
      this.#dropAcquittal(this.#acquittals.get(id));
      const earlier = this.#byTrace.get(id);
      for (const [findingId, sinceMs] of (earlier ?? this.#adjourned.get(id))?.proposedMs ?? [])
        proposedMs.set(findingId, sinceMs);
      this.#adjourned.delete(id);
      if (earlier) this.remove(earlier);
    }
    const added = { activity, traceIds, callsAboutTask, dueMs: Number.NEGATIVE_INFINITY, proposedMs };
    for (const id of traceIds) this.#byTrace.set(id, added);
    this.#cases.add(added);
  }

  caseOf({ traces: [first] }: Activity): Case | undefined {
    return first && this.#byTrace.get(first.id);
  }

  /** Lets go of a case that has only `notes`, if no rule waits or has more. A note accuses nobody, so it need not wait. */
  acquit(heard: Case, notes: Finding[], present: Present): void {
    const { activity, callsAboutTask, traceIds } = heard;
    const { proposals, undecided } = judge(
      { activity, callsAboutTask, memory: this.#memory },
      [],
      present,
      this.#bench,
    );
    if (undecided.size > 0 || proposals.some(({ finding }) => !finding.isNote)) return;
    this.remove(heard);
    const standing = new Map(notes.filter(({ status }) => status !== 'withdrawn').map((note) => [note.id, note]));
    const changed = changesTo(standing, proposals, { held: new Set(), undecided }, present.nowMs);
    const acquittal = { traceIds, notes: changed, healthy: healthySends(activity) };
    for (const id of traceIds) this.#acquittals.set(id, acquittal);
  }

  takeAcquittals(isDue: (acquittal: Acquittal) => boolean): Acquittal[] {
    const due = [...new Set(this.#acquittals.values())].filter(isDue);
    for (const acquittal of due) this.#dropAcquittal(acquittal);
    return due;
  }

  #dropAcquittal(acquittal: Acquittal | undefined): void {
    for (const id of acquittal?.traceIds ?? []) this.#acquittals.delete(id);
  }

  /** Call it after a hearing. Returns the traces of the adjourned cases that are due, which must be derived again. */
  adjournSurplus(nowMs: number): string[] {
    const recalled: string[] = [];
    for (const adjourned of this.#adjourned.values()) {
      if (adjourned.dueMs > nowMs) continue;
      adjourned.dueMs = Number.POSITIVE_INFINITY;
      for (const id of adjourned.traceIds) recalled.push(id);
    }
    for (const heard of this.#cases) {
      if (this.#cases.size <= MOST_WAITING) break;
      const { traceIds, proposedMs } = heard;
      const adjourned = { traceIds, proposedMs, dueMs: Math.max(heard.dueMs, nowMs + ADJOURN_MS) };
      for (const id of traceIds) this.#adjourned.set(id, adjourned);
      this.remove(heard);
    }
    return recalled;
  }

  due(nowMs: number): Case[] {
    return [...this.#cases].filter(({ dueMs }) => dueMs <= nowMs);
  }

  /** `known` are the findings and notes that have evidence in the activity. Unless all is read, none is raised. */
  rule(heard: Case, known: Finding[], present: Present, isAllRead: boolean): Ruling {
    const { activity, callsAboutTask } = heard;
    const { nowMs } = present;
    const isRuled = ({ kind }: Finding): boolean => this.#bench.rules.some((rule) => rule.kind === kind);
    const live = known.filter((finding) => !isRuled(finding) && finding.status !== 'withdrawn');
    const scene = { activity, callsAboutTask, memory: this.#memory };
    const { proposals, undecided, dueMs, explained } = judge(scene, live, present, this.#bench);

    const standing = new Map(
      known.filter((one) => isRuled(one) && one.status !== 'withdrawn').map((one) => [one.id, one]),
    );
    const fresh = proposals.filter(({ finding }) => !standing.has(finding.id));
    heard.proposedMs = new Map(
      fresh.map(({ finding: { id }, calls }) => [
        id,
        heard.proposedMs.get(id) ?? largest([nowMs, ...calls.map(arrivalOf)]),
      ]),
    );
    const held = this.#held(heard, fresh, present);
    const withheld = isAllRead ? [] : fresh.filter(({ finding }) => !finding.isNote && !held.has(finding.id));
    for (const { finding } of withheld) held.add(finding.id);

    const findings = changesTo(standing, proposals, { held, undecided }, nowMs);

    heard.dueMs = held.size > 0 ? nowMs : dueMs;
    const isFinal = heard.dueMs === Number.POSITIVE_INFINITY;
    if (isFinal) this.remove(heard);
    const isFaultless = isFinal && live.length === 0 && proposals.every(({ finding }) => finding.isNote);
    const healthy = isFaultless ? healthySends(activity) : [];
    return { findings, explained, isFinal, isWithheld: withheld.length > 0, healthy };
  }

  /** The ids of the new verdicts that must wait. A consequence waits for its cause. */
  #held({ activity, proposedMs }: Case, fresh: Proposal[], present: Present): Set<string> {
    if (fresh.length === 0) return new Set();
    const knownUntilMs = activityKnownUntilMs(activity, present);
    const isEarly = ({ finding, calls, contested }: Proposal): boolean => {
      const sinceMs = proposedMs.get(finding.id) as number;
      return contested || knownUntilMs < sinceMs || present.nowMs < sinceMs + missingSideAllowanceMs(calls);
    };
    const held = new Set(fresh.filter(isEarly).map(({ finding }) => finding.id));
    for (const id of held) for (const { finding } of fresh) if (finding.causeId === id) held.add(finding.id);
    return held;
  }

  remove(heard: Case): void {
    for (const id of heard.traceIds) this.#byTrace.delete(id);
    this.#cases.delete(heard);
  }
}

export function learnFrom(activity: Activity, bench: Bench, memory: Memory): void {
  for (const rule of bench.rules) {
    try {
      rule.learn?.(activity, memory);
    } catch (error) {
      bench.onRuleFailure(rule.kind, error);
    }
  }
}

/** For activities that were assembled together. */
export function taskIndex(activities: Activity[]): Scene['callsAboutTask'] {
  const byTask = new Map<string, Call[]>();
  for (const call of flatMap(activities, (activity) => activity.calls).sort((a, b) => a.startMs - b.startMs)) {
    const { requestTaskId, taskId } = call;
    if (requestTaskId !== null) addTo(byTask, requestTaskId, call);
    if (taskId !== null && taskId !== requestTaskId) addTo(byTask, taskId, call);
  }
  return lookUpIn(byTask);
}

/** Only the tasks that the activity mentions, so that a case which waits does not keep all the others in memory. */
export function narrowTo({ calls }: Activity, callsAboutTask: Scene['callsAboutTask']): Scene['callsAboutTask'] {
  const byTask = new Map<string, Call[]>();
  for (const { requestTaskId, taskId, client } of calls) {
    for (const id of [requestTaskId, taskId, ...asTexts(client?.attributes[Attr.referenceTaskIds])])
      if (id !== null) byTask.set(id, callsAboutTask(id));
  }
  return lookUpIn(byTask);
}

function lookUpIn(byTask: Map<string, Call[]>): Scene['callsAboutTask'] {
  return (taskId) => byTask.get(taskId) ?? [];
}

/** The findings that are new, have changed, or are no longer given. */
function changesTo(
  standing: Map<string, Finding>,
  proposals: Proposal[],
  { held, undecided }: { held: Set<string>; undecided: Judgement['undecided'] },
  nowMs: number,
): Finding[] {
  const given = new Set(proposals.map(({ finding }) => finding.id));
  const overturned = [...standing.values()].filter(({ id, kind }) => !given.has(id) && !undecided.has(kind));
  return [
    ...proposals.flatMap(({ finding }) => (held.has(finding.id) ? [] : update(standing.get(finding.id), finding))),
    ...overturned.map((finding) => end(finding, 'withdrawn', nowMs)),
  ];
}

/** The finding after a new verdict, or nothing if that changes nothing. What later traffic cleared stays cleared. */
function update(before: Finding | undefined, verdict: Finding): Finding[] {
  if (!before) return [verdict];
  const recurred = verdict.status === 'open' && (verdict.clearedBy?.afterMs ?? 0) > (before.endedMs ?? 0);
  const { status, endedMs } = before.status === 'resolved' && !recurred ? before : verdict;
  const after = { ...verdict, raisedMs: before.raisedMs, status, endedMs };
  const cited = new Set(before.evidence.map(({ id }) => id));
  const told = ({ status, confidence, causeId, agent, summary, fix, signature, clearedBy }: Finding): string =>
    JSON.stringify([status, confidence, causeId, agent, summary, fix, signature, clearedBy]);
  return told(after) === told(before) && after.evidence.every(({ id }) => cited.has(id)) ? [] : [after];
}
