import type { Alert } from '../api/types';
import { SEVERITIES } from './labels';

export interface Cause {
  alert: Alert;
  /** The alerts that it pages in place of, at any remove. */
  inhibited: Alert[];
}

export const isQuiet = ({ status, silencedBy, inhibitedBy }: Alert) =>
  status !== 'firing' || silencedBy.length > 0 || inhibitedBy !== null;

/** Those that page come first, the gravest at the top. One whose cause is over stands by itself. */
export function groupByCause(alerts: Alert[]): Cause[] {
  const byId = new Map(alerts.map((alert) => [alert.id, alert]));
  const causes = new Map<Alert, Alert[]>();
  for (const alert of alerts) {
    const chain = new Set<Alert>();
    let link: Alert | undefined = alert;
    for (; link && !chain.has(link); link = byId.get(link.inhibitedBy ?? '')) chain.add(link);
    // Alerts that name each other have no cause to stand beneath.
    const cause = link ? alert : ([...chain].at(-1) as Alert);
    causes.set(cause, [...(causes.get(cause) ?? []), ...(cause === alert ? [] : [alert])]);
  }
  const rank = (alert: Alert) => Number(isQuiet(alert)) * SEVERITIES.length + SEVERITIES.indexOf(alert.severity);
  return [...causes].map(([alert, inhibited]) => ({ alert, inhibited })).sort((a, b) => rank(a.alert) - rank(b.alert));
}
