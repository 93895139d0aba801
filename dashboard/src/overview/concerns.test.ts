import { expect, it } from 'vitest';
import { agent } from '../api/agent.test-support';
import type { Alert, Channel } from '../api/types';
import { concernsOf } from './concerns';

const alert = (name: string, changes: Partial<Alert> = {}) =>
  ({
    id: name,
    title: `Alert on ${name}`,
    agent: name,
    status: 'firing',
    severity: 'error',
    since: '',
    affected: [],
    inhibitedBy: null,
    silencedBy: [],
    ...changes,
  }) as Alert;

it('puts the worst first, and names each trouble once', () => {
  const concerns = concernsOf(
    {
      agents: [
        agent('fine'),
        agent('caller', { health: 'failing' }),
        agent('shaky', { health: 'degraded' }),
        agent('dead', { health: 'down' }),
        agent('hushed', { health: 'failing' }),
      ],
      alerts: [
        alert('slow', { severity: 'warning' }),
        alert('dead', { severity: 'critical', affected: ['caller'] }),
        alert('caller', { inhibitedBy: 'dead' }),
        alert('hushed', { silencedBy: ['1'] }),
      ],
      channels: [
        { name: 'mail', status: 'ok' },
        { name: 'slack', status: 'failing' },
      ] as Channel[],
    },
    '1h',
  );
  expect(concerns.map(({ title }) => title)).toEqual([
    'Channel slack',
    'Alert on dead',
    'hushed',
    'Alert on slow',
    'shaky',
  ]);
});
