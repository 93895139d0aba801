import { expect, test } from 'vitest';
import { readAlertingSections } from './alerting-sections.js';
import { Configuration } from './configuration.js';
import { readFindingSections } from './finding-sections.js';

function read(text: string, webhooks: string[] = []) {
  const configuration = new Configuration('a2ascope.yaml', text, { HOOK: 'http://127.0.0.1:9/s3cret' });
  return { ...readFindingSections(configuration), ...readAlertingSections(configuration, webhooks) };
}

const FROM_ENVIRONMENT = ['$', '{HOOK}'].join('');

test('the sections are read, with values from the environment and keys that are all digits kept whole', () => {
  const text = `
thresholds: { delegation-loop: { loop-visits: 5 }, task-failed: { retry-wait: 1.5s } }
mute: [{ kind: trace-broken, agent: gateway }]
channels:
  - { name: ops, type: webhook, url: "${FROM_ENVIRONMENT}" }
  - { name: pager, type: pagerduty, routing_key: 01234567890123456789012345678901 }
rules:
  - { name: slow, type: latency, above: 2s, for: 0, urgent: false, channels: ops }
  - { name: météo au repos, type: calls, below: 1, min_calls: 0 }`;
  expect(read(text, ['http://127.0.0.1:9/flag'])).toEqual({
    thresholds: { 'delegation-loop': { loopVisits: 5 }, 'task-failed': { retryWaitMs: 1500 } },
    mutes: [{ kind: 'trace-broken', agent: 'gateway' }],
    channels: [
      { name: 'webhook', type: 'webhook', url: 'http://127.0.0.1:9/flag' },
      { name: 'ops', type: 'webhook', url: 'http://127.0.0.1:9/s3cret' },
      { name: 'pager', type: 'pagerduty', routing_key: '01234567890123456789012345678901' },
    ],
    rules: [
      { name: 'slow', type: 'latency', above: '2s', for: '0', urgent: false, channels: ['ops'] },
      { name: 'météo au repos', type: 'calls', below: 1, min_calls: 0 },
    ],
  });
});

const rule = (...lines: string[]) => `rules:\n  - name: a\n    ${lines.join('\n    ')}`;

test.each([
  [
    rule('type: calls', 'above: 1', 'keep-firing-for: 1m'),
    ':5: rules[0].keep-firing-for is not a key here. Did you mean keep_firing_for?',
  ],
  [rule('type: latnecy'), 'not "latnecy". Did you mean latency?'],
  [rule('above: 1'), ':2: rules[0].type is missing'],
  [rule('type: calls'), ':2: rules[0].above or below is needed'],
  [
    rule('type: calls', 'above: 1', 'window: 5'),
    ':5: rules[0].window must be a duration such as 30s, 10m or 7d, not "5"',
  ],
  [rule('type: latency', 'above: 200'), ':4: rules[0].above must be a duration'],
  [rule('type: error_rate', 'above: 50'), ':4: rules[0].above must be a share below 1'],
  [rule('type: silence', 'percentile: 50'), ':4: rules[0].percentile does not apply'],
  [rule('type: silence', 'min_calls: -1'), ':4: rules[0].min_calls must be a whole number from 0, not "-1"'],
  [rule('type: finding', 'kinds: [dedlock]'), 'Did you mean deadlock?'],
  [rule('type: silence', 'channels: [ops]'), ':4: rules[0].channels names ops, which is no channel'],
  [`${rule('type: silence')}\n  - { name: a, type: silence }`, ':4: rules[1].name must be unique'],
  ['channels:\n  - { name: a, type: slak }', 'Did you mean slack?'],
  [
    `channels:\n  - { name: a, type: slack, url: "${FROM_ENVIRONMENT.replace('HOOK', 'UNSET')}" }`,
    ':2: channels[0].url needs the environment variable UNSET',
  ],
  ['thresholds:\n  task-failed:\n    retry-wait: 3', ':3: thresholds.task-failed.retry-wait must be a duration'],
  ['thresholds:\n  deadlock:\n    wait: 3s', ':2: thresholds.deadlock has no thresholds of its own'],
  ['mute:\n  - kind: deadlock', ":2: mute[0].agent must be an agent's name"],
])('%j is refused, saying where and why', (text, complaint) => {
  expect(() => read(text)).toThrow(complaint);
});

test('a secret that has run into its key is not repeated', () => {
  expect(() => read('channels: [{ name: a, type: pagerduty, routing_key:s3cret }]')).toThrow(
    /channels\[0\].routing_key… is not a key here. Put a space after the colon$/,
  );
});

test.each(['hooks.example/s3cret', 'http://[s3cret'])(
  'the complaint about the address %s does not repeat it',
  (url) => {
    expect(() => read(`channels:\n  - { name: a, type: slack, url: "${url}" }`)).toThrow(
      /^a2ascope.yaml:2: channels\[0\].url must be a URL$/,
    );
  },
);
