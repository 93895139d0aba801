import { byUrgency, needsAttention } from '../agents/health';
import { isQuiet } from '../alerts/causes';
import { pathOfAlert, SEVERITIES, toneOfSeverity } from '../alerts/labels';
import type { Agent, Alert, Channel } from '../api/types';
import { rangeParams, type TimeRange } from '../format/time-range';
import { paths } from '../shell/paths';
import { type Tone, toneOf } from '../ui/badges';

export interface Concern {
  id: string;
  kind: 'alert' | 'channel' | 'agent';
  title: string;
  /** A severity or a health. */
  state: string;
  tone: Tone;
  reason: string;
  to: string;
}

interface Sources {
  agents: Agent[];
  alerts: Alert[];
  channels: Channel[];
}

const TONES: Tone[] = ['bad', 'warn', 'busy'];

/** What someone should look at, the worst first. An alert stands for the agents and the alerts that follow from it. */
export function concernsOf({ agents, alerts, channels }: Sources, range: TimeRange): Concern[] {
  const paging = alerts
    .filter((alert) => !isQuiet(alert))
    .sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) || a.since.localeCompare(b.since));
  const alerted = new Set(paging.flatMap(({ agent, affected }) => [agent, ...affected]));

  const concerns: Concern[] = [
    // First, as nobody is paged about anything else while a channel fails.
    ...channels
      .filter(({ status }) => status === 'failing')
      .map(
        ({ name, lastError }): Concern => ({
          id: `channel:${name}`,
          kind: 'channel',
          title: `Channel ${name}`,
          state: 'failing',
          tone: 'bad',
          reason: `Alerts do not get through${lastError ? `: ${lastError}` : '.'}`,
          to: paths.alerts({ view: 'channels' }),
        }),
      ),
    ...paging.map(
      (alert): Concern => ({
        id: `alert:${alert.id}`,
        kind: 'alert',
        title: alert.title,
        state: alert.severity,
        tone: toneOfSeverity(alert.severity),
        reason: alert.summary,
        to: pathOfAlert(alert),
      }),
    ),
    ...byUrgency(agents)
      .filter((agent) => needsAttention(agent) && !alerted.has(agent.name))
      .map(
        ({ name, health, healthReason }): Concern => ({
          id: `agent:${name}`,
          kind: 'agent',
          title: name,
          state: health,
          tone: toneOf(health),
          reason: healthReason,
          to: paths.agent(name, rangeParams(range)),
        }),
      ),
  ];
  return concerns.sort((a, b) => TONES.indexOf(a.tone) - TONES.indexOf(b.tone));
}
