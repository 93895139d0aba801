import { KINDS } from '../api/schemas/kinds.js';

export { KINDS };

export type Kind = (typeof KINDS)[number];

/** These span conversations, and are judged from what is open now. */
export const LIVE_KINDS = ['deadlock', 'agent-down', 'task-stuck'] as const satisfies Kind[];

export type Confidence = 'confirmed' | 'suspected';

/** A call, a root or a plan. Its id is `traceId-spanId`. */
export interface Evidence {
  id: string;
  traceId: string;
}

/** Evidence as a finding keeps it, so that it can be told without its records. A root or a plan has only a callee. */
export interface Citation extends Evidence {
  caller: string | null;
  callee: string | null;
  /** The callee had the call in hand when it died. */
  lost: boolean;
  /** The id that it was cited by before its caller's side arrived. */
  formerId?: string;
}

export interface Finding {
  id: string;
  kind: Kind;
  /** A note is shown on its call, but is no finding: nothing counts it or lists it. */
  isNote: boolean;
  status: 'open' | 'resolved' | 'withdrawn';
  confidence: Confidence;
  causeId: string | null;
  /** The culprit. Null when it is a caller that was not observed. */
  agent: string | null;
  summary: string;
  fix: string;
  /** Equal for the same fault in different conversations. */
  signature: string;
  /** When it was raised and when it ended, by the collector's clock. */
  raisedMs: number;
  endedMs: number | null;
  /** A later send between these two that has no fault shows that this one is over. */
  clearedBy: { caller: string | null; callee: string; afterMs: number } | null;
  /** The first is where the fault showed. */
  evidence: Citation[];
  ring: RingMember[] | null;
  intervention: Intervention | null;
  /** The instance whose end took an agent down, and when it was last heard. */
  death: { instanceId: string; heardMs: number; how: string } | null;
}

export interface Mute {
  kind: Kind;
  agent: string;
}

/** Each member waits on the next, and the last on the first. */
export interface RingMember {
  agent: string;
  taskId: string | null;
  /** The send that started this execution. */
  callId: string;
  /** `queue`: it has not started, and the next member holds the worker. */
  waitsBy: 'call' | 'poll' | 'queue';
  /** When the wait began, by the collector's clock. */
  sinceMs: number;
  /** The waiting call, where its agent lets a2ascope abort it. */
  breakable: { instanceId: string; callId: string; taskId: string | null } | null;
}

/** That a2ascope was asked to break a deadlock, and which wait it chose. */
export interface Intervention {
  by: 'user' | 'policy';
  atMs: number;
  agent: string;
  instanceId: string;
  callId: string;
  taskId: string | null;
}
