import { createHmac } from 'node:crypto';
import { annotationsOf } from './annotations.js';
import type { Channel, Notice } from './channel.js';
import { post } from './post.js';

/** Go's zero time, which Alertmanager gives as the end of a firing alert. */
const NO_END = '0001-01-01T00:00:00Z';

export function webhookChannel(spec: { name: string; url: string; secret?: string }, timeoutMs: number): Channel {
  return {
    async send(notice, stop) {
      const json = JSON.stringify(payloadOf(notice, spec.name));
      const headers = { 'x-a2ascope-delivery': notice.id, ...(spec.secret && signatureOf(json, spec.secret)) };
      return post({ url: spec.url, json, headers }, stop, timeoutMs);
    },
  };
}

/** Each attempt is signed anew, so that a receiver can turn away an old request without losing a retry. */
function signatureOf(json: string, secret: string): Record<string, string> {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const digest = createHmac('sha256', secret).update(`${timestamp}.${json}`).digest('hex');
  return { 'x-a2ascope-timestamp': timestamp, 'x-a2ascope-signature': `sha256=${digest}` };
}

function payloadOf({ groupLabels, publicUrl, alerts: noticed }: Notice, receiver: string): object {
  const alerts = noticed.map((alert) => ({
    status: alert.status,
    labels: alert.labels,
    annotations: annotationsOf(alert),
    startsAt: new Date(alert.sinceMs).toISOString(),
    endsAt: alert.resolvedMs === null ? NO_END : new Date(alert.resolvedMs).toISOString(),
    generatorURL: alert.link,
    fingerprint: alert.fingerprint,
  }));
  const group = Object.keys(groupLabels)
    .sort()
    .map((name) => `${name}=${JSON.stringify(groupLabels[name])}`);
  return {
    version: '4',
    groupKey: `{}:{${group.join(', ')}}`,
    truncatedAlerts: 0,
    status: alerts.some(({ status }) => status === 'firing') ? 'firing' : 'resolved',
    receiver,
    groupLabels,
    commonLabels: inCommon(alerts.map(({ labels }) => labels)),
    commonAnnotations: inCommon(alerts.map(({ annotations }) => annotations)),
    externalURL: publicUrl,
    alerts,
  };
}

function inCommon([first = {}, ...others]: Record<string, string>[]): Record<string, string> {
  return Object.fromEntries(
    Object.entries(first).filter(([name, value]) => others.every((other) => other[name] === value)),
  );
}
