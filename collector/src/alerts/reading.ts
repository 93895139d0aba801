/** What evaluating a rule at one moment gives, and what it is read from. */

import type { Annotations, Labels } from '../model/alerts.js';
import type { Fault, Store } from '../store/store.js';
import type { Rule } from './rules.js';

export interface Reading {
  labels: Labels;
  /** Null when there is too little data to tell. */
  holds: boolean | null;
  annotations: Annotations;
  /** When the fault began, where that is known to be earlier than now. */
  sinceMs?: number;
  /** Whether it would hold on what came after this time alone. */
  holdsAfter(sinceMs: number): boolean;
  /** The findings that it is about or, for figures, those that blame its agent. */
  faults: Fault[];
}

export interface Occasion {
  store: Pick<Store, 'findRollups' | 'findUsage' | 'getFacts' | 'getPairs' | 'findFaults' | 'findLatestSends'>;
  nowMs: number;
  /** The time of the evaluation before. A fault that came and went since then still counts. */
  beforeMs: number;
  /** An absence of calls means nothing before this. */
  listeningSinceMs: number;
  /** Calls since this may be missing from the figures, because their long conversation has yet to be derived. */
  putOffSinceMs?: number;
  isFiring(labels: Labels): boolean;
  /** Whether an agent was forgotten after this last sign of it. */
  isForgotten(agent: string, seenMs: number): boolean;
}

/** Empty values are left out, as Prometheus leaves them. */
export function labelsOf({ name, severity }: Rule, more: Record<string, string | null | undefined>): Labels {
  const given = Object.entries(more).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return { alertname: name, severity, ...Object.fromEntries(given) };
}

/** How many calls to `agent` the faults cite. */
export function callsTo(agent: string | null | undefined, faults: Fault[]): number {
  return faults.flatMap(({ hops }) => hops).reduce((sum, { callee, count }) => sum + (callee === agent ? count : 0), 0);
}

/** The agents, other than the culprit, whose calls the faults cite. */
export function callersIn(faults: Fault[], culprit: string | null): string[] {
  const callers = faults.flatMap(({ hops }) =>
    hops.flatMap(({ caller }) => (caller === null || caller === culprit ? [] : caller)),
  );
  return [...new Set(callers)].sort();
}
