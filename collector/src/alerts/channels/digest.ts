/** What the channels for people say, before each lays it out. */

import { listOf, plural } from '../../findings/wording.js';
import type { Notice, NoticedAlert } from './channel.js';
import { type Escape, safeText } from './text.js';

/** With their labels, an alert's facts fit one Slack text object (3,000), and its heading one header (150). */
const LIMITS = { heading: 150, agent: 200, cause: 1000, affected: 500, fix: 1000, link: 1000 };
const NAMED_CALLERS = 10;
const CALLER_LENGTH = 100;
const SEVERITIES = ['critical', 'error', 'warning', 'info'];

/** The gravest first, as the last may not fit. A reminder has no news, and repeats everything. */
export function alertsToShow({ alerts }: Notice): NoticedAlert[] {
  const news = alerts.filter(({ isNews }) => isNews);
  const rank = ({ status, severity }: NoticedAlert): number =>
    (status === 'firing' ? 0 : SEVERITIES.length) + SEVERITIES.indexOf(severity);
  return (news.length > 0 ? news : alerts).toSorted((a, b) => rank(a) - rank(b));
}

export function headingOf({ reason }: Notice, alert: NoticedAlert, escapeOne?: Escape): string {
  const firing = reason === 'reminder' ? 'Still firing' : 'Firing';
  const state = alert.status === 'resolved' ? 'Resolved' : `${firing} (${alert.severity})`;
  return safeText(`${reason === 'test' ? 'Test' : state}: ${alert.title}`, LIMITS.heading, escapeOne);
}

/** The whole notice in one line. */
export function headlineOf(notice: Notice, escapeOne?: Escape): string {
  const [first, ...others] = alertsToShow(notice);
  const heading = first ? headingOf(notice, first, escapeOne) : '';
  return others.length > 0 ? `${heading} (and ${others.length} more)` : heading;
}

export function factsOf(alert: NoticedAlert, escapeOne?: Escape): [label: string, text: string][] {
  const callers = alert.affected.map((caller) => safeText(caller, CALLER_LENGTH));
  const facts: [string, string][] = [
    ['Agent', safeText(alert.agent ?? '', LIMITS.agent, escapeOne)],
    ['Cause', safeText(alert.cause, LIMITS.cause, escapeOne)],
    ['Since', utc(alert.sinceMs)],
    ['Resolved', alert.resolvedMs === null ? '' : utc(alert.resolvedMs)],
    ['Affected', safeText(listOf(callers, NAMED_CALLERS), LIMITS.affected, escapeOne)],
    ['Fix', safeText(alert.fix, LIMITS.fix, escapeOne)],
  ];
  return facts.filter(([, text]) => text !== '');
}

/** A link to an agent holds its name, so it can be too long to send. */
export function linkOf(notice: Notice, { link }: NoticedAlert): string {
  return link.length > LIMITS.link ? alertsPage(notice) : link;
}

export function alertsPage({ publicUrl }: Notice): string {
  return `${publicUrl.replace(/\/$/, '')}/alerts`;
}

/** The leading items that keep within both bounds, and never none. */
export function thoseThatFit<Item>(items: Item[], most: number, room: number, sizeOf: (item: Item) => number): Item[] {
  let used = 0;
  return items.slice(0, most).filter((item, index) => {
    used += sizeOf(item);
    return index === 0 || used <= room;
  });
}

export function leftOut(count: number): string {
  return `${plural(count, 'more alert')} did not fit`;
}

function utc(ms: number): string {
  return `${new Date(ms).toISOString().slice(0, 19).replace('T', ' ')} UTC`;
}
