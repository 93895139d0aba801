/** What a channel has to be told now. */

import { idOf } from '../findings/citing.js';
import { withoutQuotes } from '../findings/wording.js';
import type { Alert, Delivery } from '../model/alerts.js';
import { groupBy } from '../model/collections.js';
import type { Notice, NoticedAlert } from './channels/channel.js';
import { isSuppressed } from './suppression.js';

export interface Audience {
  channel: string;
  includesContent: boolean;
  publicUrl: string;
  groupWaitMs: number;
  repeatMs: number;
  /** Set for a receiver that forgets. */
  refreshMs: number | undefined;
  /** While it has messages waiting, a reminder would only lengthen the queue. */
  isBehind: boolean;
  isRouted(alert: Alert): boolean;
}

/** The deliveries that are due. Each comes with the alerts that it tells of. */
export function findDue(
  alerts: Alert[],
  audience: Audience,
  nowMs: number,
): { delivery: Delivery<Notice>; alerts: Alert[] }[] {
  const toldOf = ({ told }: Alert) => told.find(({ channel }) => channel === audience.channel);
  const isAnnounced = (alert: Alert): boolean => toldOf(alert)?.status === 'firing';
  const isChanged = (alert: Alert): boolean =>
    alert.status === 'firing'
      ? !isAnnounced(alert) &&
        nowMs >= (toldOf(alert)?.againMs ?? 0) &&
        !isSuppressed(alert) &&
        audience.isRouted(alert)
      : alert.status === 'resolved' && isAnnounced(alert);
  const hasWaited = (alert: Alert, share: number): boolean =>
    alert.urgent || nowMs - (alert.resolvedMs ?? (alert.firedMs as number)) >= audience.groupWaitMs * share;
  // A receiver that forgets would take a silence for the end.
  const isOverdue = (alert: Alert): boolean =>
    (audience.refreshMs !== undefined || !isSuppressed(alert)) &&
    nowMs - (toldOf(alert)?.atMs ?? nowMs) >= (audience.refreshMs ?? audience.repeatMs);

  return [...groupBy(alerts, (alert) => (alert.urgent ? alert.fingerprint : alert.rule)).values()].flatMap((group) => {
    const changed = group.filter(isChanged);
    // One that has only just fired stays behind: its cause may be about to show.
    const ready = changed.some((alert) => hasWaited(alert, 1)) ? changed.filter((alert) => hasWaited(alert, 0.5)) : [];
    const standing = group.filter((alert) => alert.status === 'firing' && isAnnounced(alert));
    const isReminder = ready.length === 0;
    const news = isReminder && !audience.isBehind ? standing.filter(isOverdue) : ready;
    const [first] = news;
    if (!first) return [];

    const reason = isReminder ? 'reminder' : news.some(({ status }) => status === 'firing') ? 'firing' : 'resolved';
    const id = idOf(
      audience.channel,
      reason,
      ...news.flatMap((alert) => [alert.id, alert.status, toldOf(alert)?.atMs ?? null]),
    );
    const groupLabels = first.urgent ? first.labels : { alertname: first.rule };
    const told = [...news, ...standing.filter((alert) => !news.includes(alert))];
    const notice: Notice = {
      id,
      reason,
      groupLabels,
      publicUrl: audience.publicUrl,
      alerts: told.map((alert) => describe(alert, news.includes(alert), audience)),
    };
    const isRefresh = isReminder && audience.refreshMs !== undefined;
    return {
      alerts: news,
      delivery: { ...toDelivery(notice, audience.channel, nowMs), alertIds: news.map((alert) => alert.id), isRefresh },
    };
  });
}

export function markTold(alert: Alert, channel: string, atMs: number): Alert {
  const status = alert.status === 'resolved' ? 'resolved' : 'firing';
  return { ...alert, told: [...alert.told.filter((told) => told.channel !== channel), { channel, status, atMs }] };
}

export function markMissed(alert: Alert, channel: string, againMs: number): Alert {
  const isMissed = (told: Alert['told'][number]): boolean => told.channel === channel && told.status === 'firing';
  return { ...alert, told: alert.told.map((told) => (isMissed(told) ? { ...told, status: 'missed', againMs } : told)) };
}

export function testDelivery(channel: string, publicUrl: string, nowMs: number): Delivery<Notice> {
  const labels = { alertname: 'test', severity: 'info' };
  const id = idOf('test', channel, nowMs);
  const alert: NoticedAlert = {
    ...{ fingerprint: id, status: 'firing', isNews: true, labels, severity: 'info', agent: null, affected: [] },
    ...{ sinceMs: nowMs, resolvedMs: null, link: `${publicUrl}/alerts` },
    title: 'A test from a2ascope',
    cause: `Someone asked for a test of the channel ${channel}.`,
    fix: 'There is nothing to do.',
  };
  return toDelivery(
    { id, reason: 'test', groupLabels: { alertname: 'test' }, publicUrl, alerts: [alert] },
    channel,
    nowMs,
  );
}

function toDelivery(notice: Notice, channel: string, nowMs: number): Delivery<Notice> {
  const [first, ...others] = notice.alerts.filter(({ isNews }) => isNews);
  return {
    ...{ id: notice.id, channel, reason: notice.reason, notice, alertIds: [], isRefresh: false },
    ...{ status: 'waiting', attempts: 0, error: null, createdMs: nowMs, nextAttemptMs: nowMs, finishedMs: null },
    title: `${first?.title}${others.length > 0 ? `, and ${others.length} more` : ''}`,
  };
}

function describe(alert: Alert, isNews: boolean, { includesContent, publicUrl }: Audience): NoticedAlert {
  const { fingerprint, labels, severity, agent, title, affected, sinceMs, resolvedMs } = alert;
  const tell = (text: string): string => (includesContent ? text : withoutQuotes(text));
  const flapping =
    alert.flapping && alert.status === 'firing'
      ? ' It keeps coming back, so it will not resolve until it has stayed away for a while.'
      : '';
  return {
    ...{ fingerprint, isNews, labels, severity, agent, title, affected, sinceMs, resolvedMs },
    status: alert.status === 'resolved' ? 'resolved' : 'firing',
    cause: tell(alert.summary) + flapping,
    fix: tell(alert.fix),
    link: publicUrl + pathOf(alert),
  };
}

function pathOf({ conversationId, findingId, agent }: Alert): string {
  if (conversationId) return `/conversations/${conversationId}`;
  if (findingId) return `/findings/${findingId}`;
  // Half a surrogate pair cannot be encoded.
  return agent === null ? '/alerts' : `/agents/${encodeURIComponent(Buffer.from(agent).toString())}`;
}
