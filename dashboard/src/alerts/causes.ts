import type { Alert, Delivery } from '../api/types';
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

/** The API counts a channel as notified once the page is queued, so this looks at what became of it. */
export function describeTold({ id, notified, status, silencedBy, inhibitedBy }: Alert, deliveries: Delivery[]): string {
  const told = notified.map((channel) => {
    const pages = deliveries.filter((delivery) => delivery.channel === channel && delivery.alertIds.includes(id));
    if (pages.length === 0 || pages.some((page) => page.status === 'sent')) return channel;
    return `${channel} (${pages.some((page) => page.status === 'waiting') ? 'not delivered yet' : 'delivery failed'})`;
  });
  if (told.length > 0) return told.join(', ');
  if (status === 'pending') return 'Nobody: it has not held for long enough to fire';
  if (silencedBy.length > 0) return 'Nobody: it is silenced';
  return inhibitedBy ? 'Nobody: its cause is over, and nothing new has gone wrong' : 'Nobody yet';
}
