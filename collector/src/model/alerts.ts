/** Alerts and their deliveries, as they are stored. Times are the collector's. */

import type { Matcher } from '../api/schemas/alerts.js';
import type { Severity } from '../api/schemas/rules.js';

export type Labels = Record<string, string>;

/** What is said about an alert. It changes while the alert lasts; its labels do not. */
export interface Annotations {
  title: string;
  summary: string;
  fix: string;
  /** The callers that fail or wait because of it. */
  affected: string[];
  findingId: string | null;
  conversationId: string | null;
}

/** One stretch of time for which a rule held for one set of labels. */
export interface Alert extends Annotations {
  id: string;
  fingerprint: string;
  rule: string;
  severity: Severity;
  urgent: boolean;
  agent: string | null;
  labels: Labels;
  status: 'pending' | 'firing' | 'resolved';
  sinceMs: number;
  /** When the rule began to hold, and when it last did. */
  pendingMs: number;
  heldMs: number;
  firedMs: number | null;
  resolvedMs: number | null;
  flapping: boolean;
  /** Its cause, which also accounts for whatever went wrong up to `untilMs`. */
  inhibition: { byId: string; untilMs: number } | null;
  silencedBy: string[];
  /** The last that each channel was told. One that `missed` its page is sent it again at `againMs`. */
  told: { channel: string; status: 'firing' | 'resolved' | 'missed'; atMs: number; againMs?: number }[];
  /** Nothing more can come of it. */
  archived: boolean;
}

export interface Silence {
  id: string;
  matchers: Matcher[];
  reason: string;
  startMs: number;
  endMs: number;
}

export interface Delivery<Notice = unknown> {
  id: string;
  channel: string;
  reason: 'firing' | 'resolved' | 'reminder' | 'test';
  title: string;
  alertIds: string[];
  status: 'waiting' | 'sent' | 'failed';
  attempts: number;
  error: string | null;
  createdMs: number;
  nextAttemptMs: number | null;
  finishedMs: number | null;
  /** Null once it is finished. */
  notice: Notice | null;
  /** It only keeps a receiver from forgetting, and is left out of the log once it is sent. */
  isRefresh: boolean;
}
