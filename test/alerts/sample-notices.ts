import type { Notice, NoticedAlert } from '../../collector/src/alerts/channels/channel.js';

export const PUBLIC_URL = 'http://scope.invalid';
export const SINCE_MS = Date.UTC(2026, 0, 1, 9, 30);
export const NEVER = new AbortController().signal;

let lastId = 0;

export function sampleAlert(agent = 'weather', fields: Partial<NoticedAlert> = {}): NoticedAlert {
  return {
    fingerprint: (++lastId).toString(16).padStart(16, '0'),
    ...{ status: 'firing', isNews: true, severity: 'critical', agent },
    labels: { alertname: 'agent-down', agent, severity: 'critical' },
    title: `${agent} is down`,
    cause: 'Its last instance ended with SIGKILL',
    fix: 'Start it again',
    affected: ['travel', 'concierge'],
    sinceMs: SINCE_MS,
    resolvedMs: null,
    link: `${PUBLIC_URL}/conversations/${lastId}`,
    ...fields,
  };
}

export function resolved(alert: NoticedAlert, resolvedMs = SINCE_MS + 60_000): NoticedAlert {
  return { ...alert, status: 'resolved', resolvedMs };
}

export function sampleNotice(alerts = [sampleAlert()], reason: Notice['reason'] = 'firing'): Notice {
  return { id: `notice-${++lastId}`, reason, groupLabels: { alertname: 'agent-down' }, publicUrl: PUBLIC_URL, alerts };
}

/** Every untrusted field holds the text. */
export function alertSaying(text: string): NoticedAlert {
  return sampleAlert(text, { title: text, cause: text, fix: text, affected: [text, text] });
}
