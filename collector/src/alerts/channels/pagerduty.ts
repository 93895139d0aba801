import { setTimeout } from 'node:timers/promises';
import { Progress } from './attempt.js';
import type { Attempt, Channel, Notice, NoticedAlert } from './channel.js';
import { factsOf, linkOf } from './digest.js';
import { post } from './post.js';
import { safeText } from './text.js';

/** PagerDuty/developer-docs, docs/events-API-v2 */
const EVENTS_URL = 'https://events.pagerduty.com/v2/enqueue';
const MAX_SUMMARY = 1024;
const MAX_NAME = 255;
/** PagerDuty names no time when it throttles, and advises a long one. */
const THROTTLED_MS = 60_000;
const TEST_RESOLVE_PAUSE_MS = 1000;

export function pagerDutyChannel(spec: { routing_key: string; url?: string }, timeoutMs: number): Channel {
  const progress = new Progress();

  async function enqueue(event: object, stop: AbortSignal): Promise<Attempt> {
    let isThrottled = false;
    const onStatus = (status: number): void => {
      isThrottled = status === 429;
    };
    const json = JSON.stringify({ routing_key: spec.routing_key, ...event });
    const result = await post({ url: spec.url ?? EVENTS_URL, json, onStatus }, stop, timeoutMs);
    return isThrottled && result.outcome === 'retry' ? { afterMs: THROTTLED_MS, ...result } : result;
  }

  async function sendNews(notice: Notice, stop: AbortSignal): Promise<Attempt> {
    const done = progress.of(notice.id);
    let refusal: Attempt | undefined;
    for (const alert of notice.alerts) {
      const part = `${alert.fingerprint} ${alert.status}`;
      if (!alert.isNews || done.has(part)) continue;
      const event = alert.status === 'firing' ? trigger(notice, alert) : resolve(alert);
      const result = await enqueue(event, stop);
      if (result.outcome === 'retry') return result;
      if (result.outcome === 'sent') done.add(part);
      else refusal ??= result;
    }
    progress.forget();
    return refusal ?? { outcome: 'sent' };
  }

  /** All tests share one key, which no real alert has, so each also closes what a failed one left open. */
  async function sendTest(notice: Notice, first: NoticedAlert, stop: AbortSignal): Promise<Attempt> {
    const alert: NoticedAlert = { ...first, fingerprint: 'a2ascope-test', severity: 'info' };
    const triggered = await enqueue(trigger(notice, alert), stop);
    if (triggered.outcome === 'refused') return triggered;
    // A trigger whose answer was lost may have been taken all the same.
    let resolved = await enqueue(resolve(alert), stop);
    if (triggered.outcome !== 'sent') return triggered;
    // Nobody else retries a test.
    for (let retries = 0; retries < 2 && resolved.outcome === 'retry' && !stop.aborted; retries++) {
      await setTimeout(TEST_RESOLVE_PAUSE_MS);
      resolved = await enqueue(resolve(alert), stop);
    }
    if (resolved.outcome === 'sent') return resolved;
    return { ...resolved, reason: `${resolved.reason}. The test's incident is still open: another test will close it` };
  }

  return {
    send(notice, stop) {
      const [first] = notice.alerts;
      return notice.reason === 'test' && first ? sendTest(notice, first, stop) : sendNews(notice, stop);
    },
  };
}

function trigger(notice: Notice, alert: NoticedAlert): object {
  const link = linkOf(notice, alert);
  return {
    event_action: 'trigger',
    dedup_key: alert.fingerprint,
    payload: {
      summary: safeText(`${notice.reason === 'test' ? 'Test: ' : ''}${alert.title}: ${alert.cause}`, MAX_SUMMARY),
      source: safeText(alert.agent ?? '', MAX_NAME) || 'a2ascope',
      severity: alert.severity,
      timestamp: new Date(alert.sinceMs).toISOString(),
      class: safeText(alert.labels.alertname ?? '', MAX_NAME) || undefined,
      custom_details: Object.fromEntries(factsOf(alert)),
    },
    client: 'a2ascope',
    client_url: link,
    links: [{ href: link, text: 'Open in a2ascope' }],
  };
}

function resolve({ fingerprint }: NoticedAlert): object {
  return { event_action: 'resolve', dedup_key: fingerprint };
}
