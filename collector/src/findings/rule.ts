/** What a file in kinds/ implements, and what it is given. */

import type { Call } from '../model/calls.js';
import type { Activity } from '../model/conversation.js';
import type { Instance } from '../model/instances.js';
import type { Confidence, Evidence, Kind } from './finding.js';
import type { Memory, Recall } from './memory.js';

/** Defaults that the configuration can change. A name that ends in `Ms` is a duration. */
export type Thresholds = Record<string, number>;

export interface Rule<Limits extends Thresholds = Thresholds> {
  kind: Kind;
  thresholds: Limits;
  /** A finding of one of these kinds that shares evidence with this one is its cause. The first that fits wins. */
  causedBy?: readonly Kind[];
  /**
   * Says only that something failed. It is dropped when a finding of another kind has its first evidence, and what
   * it passed up to its callers is then part of that finding.
   */
  generic?: boolean;
  /** Is never why a call failed or hung, so it drops no generic finding. */
  incidental?: boolean;
  /** Runs for every changed activity, before any of them is judged. */
  learn?(activity: Activity, memory: Memory): void;
  /** Runs whenever the activity changes, so it must be cheap on healthy traffic. What it stops returning is withdrawn. */
  judge(scene: Scene, limits: Limits): Verdict[];
}

export interface Scene {
  /** A conversation, a lone card fetch, or a trace with no calls. Times in it are the agents', corrected for skew. */
  activity: Activity;
  memory: Recall;
  /** Every call that named or returned this task id, in any conversation and at any agent, oldest first. */
  callsAboutTask(taskId: string): Call[];
  /** The agent's instances that run the SDK, ended ones included. Empty for an agent that is seen only from outside. */
  instancesOf(agent: string): Instance[];
  /**
   * Whether the collector has listened for `waitMs`, capped by `--stall-after`, since the latest news of `call` arrived.
   * If not, the activity is judged again when it has. Ask only once all else points to a fault.
   */
  waited(call: Call, waitMs: number): boolean;
  /** `--stall-after`, for a period that is already over and so is measured on the agents' clocks. */
  stallAfterMs: number;
}

/**
 * A rule need not allow for late telemetry. A verdict is held back until every agent in the activity has reported past
 * the moment of its evidence, and for longer while a side of one of those calls may still arrive.
 */
export interface Verdict {
  /** The first is where the fault showed, and with `variant` it identifies the finding, so it must not wander. */
  evidence: [Evidence, ...Evidence[]];
  /** Which of the kind's cases this is, such as `expired`. With the agents involved, it groups repeats of one fault. */
  variant: string;
  /** Where the fault began. Null when that is a caller that was not observed. */
  agent: string | null;
  /** `note` is for hints and warnings. */
  level: Confidence | 'note';
  /** What happened, in a sentence, with the real names and addresses. */
  summary: string;
  fix: string;
  /** Set when this activity itself shows that the fault is over. */
  resolved?: boolean;
}

/** Infers the thresholds' names for `judge`. */
export function defineRule<Limits extends Thresholds>(rule: Rule<Limits>): Rule {
  return rule as Rule;
}
