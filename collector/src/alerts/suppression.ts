/** Why a firing alert may page nobody: it is silenced, or its cause pages in its place. */

import type { Alert, Silence } from '../model/alerts.js';
import { fits } from '../model/patterns.js';
import { callsTo, type Reading } from './reading.js';

/** Failures go on being reported for a moment after their cause is over. */
const AFTERMATH_MS = 15_000;

export function isSuppressed({ inhibition, silencedBy }: Alert): boolean {
  return inhibition !== null || silencedBy.length > 0;
}

export function statusOfSilence({ startMs, endMs }: Silence, nowMs: number): 'pending' | 'active' | 'expired' {
  return nowMs >= endMs ? 'expired' : nowMs < startMs ? 'pending' : 'active';
}

/** `readings` holds the latest at which each alert held. Findings come first, since only they can cause any other. */
export function suppress(
  alerts: Alert[],
  readings: ReadonlyMap<string, Reading>,
  silences: Silence[],
  nowMs: number,
): Alert[] {
  const active = silences.filter((silence) => statusOfSilence(silence, nowMs) === 'active');
  const firing = alerts.filter(({ status }) => status === 'firing');
  const causes = new Set(firing.toSorted((a, b) => Number('kind' in b.labels) - Number('kind' in a.labels)));
  const inhibitions = new Map<Alert, Alert['inhibition']>();
  for (const alert of [...causes]) {
    const reading = readings.get(alert.id);
    const cause =
      reading &&
      [...causes].find((other) => other !== alert && explains(other, readings.get(other.id), alert, reading));
    const isAccountedFor = !reading?.holdsAfter(alert.inhibition?.untilMs ?? 0);
    const inhibition = cause
      ? { byId: cause.id, untilMs: cause.heldMs + AFTERMATH_MS }
      : isAccountedFor
        ? alert.inhibition
        : null;
    inhibitions.set(alert, inhibition);
    if (inhibition) causes.delete(alert);
  }
  return alerts.map((alert) => {
    if (alert.status === 'resolved') return alert;
    const silencedBy = active.filter((silence) => matches(silence, alert)).map(({ id }) => id);
    return { ...alert, silencedBy, inhibition: inhibitions.get(alert) ?? null };
  });
}

function matches({ matchers }: Silence, { labels }: Alert): boolean {
  return matchers.every(({ label, value, negate = false }) => fits(labels[label] ?? '', value) !== negate);
}

function explains(cause: Alert, causeReading: Reading | undefined, alert: Alert, { faults }: Reading): boolean {
  const causeFaults = causeReading?.faults ?? [];
  const kind = cause.labels.kind;
  if ('kind' in alert.labels) {
    const signatures = causeFaults.map(({ latest }) => latest.signature);
    return kind !== undefined && faults.every(({ causeSignature }) => signatures.includes(causeSignature ?? ''));
  }
  const isSameAgent = cause.agent === alert.agent;
  if (isSameAgent && (kind === 'agent-down' || kind === 'deadlock')) return true;
  // One agent's figures explain those of another only by the same rule.
  if (kind === undefined && (isSameAgent || cause.rule !== alert.rule)) return false;
  const explained = callsTo(alert.agent, causeFaults);
  return explained > 0 && explained >= callsTo(alert.agent, faults) - (isSameAgent ? explained : 0);
}
