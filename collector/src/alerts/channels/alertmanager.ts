import { annotationsOf } from './annotations.js';
import type { Channel, NoticedAlert } from './channel.js';
import { post } from './post.js';

const REFRESH_MS = 60_000;
/** As with Prometheus, an alert outlives three missed repeats, and ends by itself when its sender is gone. */
const LIFETIME_MS = 4 * REFRESH_MS;

export function alertmanagerChannel({ url }: { url: string }, timeoutMs: number): Channel {
  return {
    refreshMs: REFRESH_MS,
    async send({ alerts }, stop) {
      const json = JSON.stringify(alerts.map((alert) => postable(alert, Date.now())));
      return post({ url, adjustUrl: addApiPath, json }, stop, timeoutMs);
    },
  };
}

function addApiPath(url: URL): void {
  url.pathname = `${url.pathname.replace(/(\/api\/v2\/alerts)?\/?$/, '')}/api/v2/alerts`;
}

function postable(alert: NoticedAlert, nowMs: number): object {
  const endMs = alert.status === 'firing' ? nowMs + LIFETIME_MS : (alert.resolvedMs ?? nowMs);
  return {
    labels: alert.labels,
    annotations: annotationsOf(alert),
    // An agent's clock may run ahead, and Alertmanager refuses an alert that ends before it starts.
    startsAt: new Date(Math.min(alert.sinceMs, nowMs, endMs)).toISOString(),
    endsAt: new Date(endMs).toISOString(),
    generatorURL: alert.link,
  };
}
