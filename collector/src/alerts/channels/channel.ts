/** What every channel is given, and what it answers. */

import type { Severity } from '../../api/schemas/rules.js';

/** One message about one group of alerts. It is stored in the outbox as JSON. */
export interface Notice {
  /** The same on every attempt. */
  id: string;
  reason: 'firing' | 'resolved' | 'reminder' | 'test';
  groupLabels: Record<string, string>;
  /** The dashboard's address. */
  publicUrl: string;
  /** All of the group's alerts that are firing, and those that have just resolved. Never empty. */
  alerts: NoticedAlert[];
}

/** Every text but `fingerprint` and `link` may hold an agent's name or words, and is untrusted. */
export interface NoticedAlert {
  fingerprint: string;
  status: 'firing' | 'resolved';
  /** False for an alert that the channel has been told of, and that has not changed. People need not read it again. */
  isNews: boolean;
  labels: Record<string, string>;
  severity: Severity;
  agent: string | null;
  /** One short line, such as `weather is down`. */
  title: string;
  cause: string;
  fix: string;
  /** The callers that fail or wait because of it. */
  affected: string[];
  sinceMs: number;
  resolvedMs: number | null;
  /** The conversation or, where there is none, the finding or the agent. */
  link: string;
}

/** `reason` is shown to users, so it never holds an address, a key or anything that a server echoed of them. */
export type Attempt =
  { outcome: 'sent' } | { outcome: 'retry'; reason: string; afterMs?: number } | { outcome: 'refused'; reason: string };

export interface Channel {
  /** Never rejects, and gives up by itself after a time. Sending a notice twice must do no more harm than a repeat. */
  send(notice: Notice, stop: AbortSignal): Promise<Attempt>;
  /** The least time between two messages. */
  gapMs?: number;
  /** For a receiver that forgets a firing alert unless it is repeated this often. */
  refreshMs?: number;
}
