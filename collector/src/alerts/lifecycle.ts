/** Pending, firing, resolved: what a rule's readings do to its alerts. */

import { idOf } from '../findings/citing.js';
import type { Alert, Labels } from '../model/alerts.js';
import { readFigures } from './read-figures.js';
import { readFindings } from './read-findings.js';
import type { Occasion, Reading } from './reading.js';
import type { Rule } from './rules.js';

/** An alert that fires again this soon after it resolved is flapping, and must then be clear for as long to resolve. */
export const FLAPPING_MS = 5 * 60_000;

function fingerprintOf(labels: Labels): string {
  return idOf(...Object.entries(labels).sort().flat());
}

export interface Evaluation {
  /** The rule's alerts, with those that have begun and without those that stopped pending. */
  alerts: Alert[];
  /** By alert id, for those that hold now. */
  readings: Map<string, Reading>;
}

/** `before` is the rule's alerts that are not archived. */
export async function evaluate(rule: Rule, before: Alert[], given: Omit<Occasion, 'isFiring'>): Promise<Evaluation> {
  const { nowMs } = given;
  const active = new Map(
    before.filter(({ status }) => status !== 'resolved').map((alert) => [alert.fingerprint, alert]),
  );
  const resolved = before.filter(({ status }) => status === 'resolved');
  const isFiring = (labels: Labels): boolean => active.get(fingerprintOf(labels))?.status === 'firing';
  const read = rule.type === 'finding' ? readFindings : readFigures;
  const evaluation: Evaluation = { alerts: [...resolved], readings: new Map() };

  for (const reading of await read(rule, { ...given, isFiring })) {
    const fingerprint = fingerprintOf(reading.labels);
    const known = active.get(fingerprint);
    const isKept = reading.holds === null && rule.noData === 'keep' && known?.status === 'firing';
    if (!(reading.holds ?? (rule.noData === 'fire' || isKept))) continue;
    active.delete(fingerprint);
    const alert = { ...(known ?? begin(rule, reading, nowMs)), ...(!isKept && reading.annotations), heldMs: nowMs };
    if (alert.status === 'pending' && nowMs - alert.pendingMs >= rule.forMs) {
      const flapping = resolved.some(
        (other) => other.fingerprint === fingerprint && nowMs - (other.resolvedMs as number) <= FLAPPING_MS,
      );
      Object.assign(alert, { status: 'firing', firedMs: nowMs, flapping });
    }
    evaluation.alerts.push(alert);
    evaluation.readings.set(alert.id, reading);
  }

  for (const alert of active.values()) {
    if (alert.status === 'pending') continue;
    const keepMs = Math.max(rule.keepFiringMs, alert.flapping ? FLAPPING_MS : 0);
    evaluation.alerts.push(nowMs - alert.heldMs >= keepMs ? resolve(alert, nowMs) : alert);
  }
  return evaluation;
}

export function resolve(alert: Alert, nowMs: number): Alert {
  return alert.status === 'resolved' ? alert : { ...alert, status: 'resolved', resolvedMs: nowMs };
}

function begin({ name, severity, urgent }: Rule, { labels, annotations, sinceMs }: Reading, nowMs: number): Alert {
  const fingerprint = fingerprintOf(labels);
  return {
    ...{ id: idOf(fingerprint, nowMs), fingerprint, rule: name, severity, urgent, labels, agent: labels.agent ?? null },
    ...annotations,
    ...{
      status: 'pending',
      sinceMs: sinceMs ?? nowMs,
      pendingMs: nowMs,
      heldMs: nowMs,
      firedMs: null,
      resolvedMs: null,
    },
    ...{ flapping: false, inhibition: null, silencedBy: [], told: [], archived: false },
  };
}
