import type { ChannelSpec } from '../../api/schemas/rules.js';
import { alertmanagerChannel } from './alertmanager.js';
import type { Channel } from './channel.js';
import { discordChannel } from './discord.js';
import { emailChannel } from './email.js';
import { pagerDutyChannel } from './pagerduty.js';
import { slackChannel } from './slack.js';
import { webhookChannel } from './webhook.js';

const TIMEOUT_MS = 10_000;

/** Dials nothing and never throws: an address that cannot be used makes each attempt a refusal. */
export function createChannel(spec: ChannelSpec, timeoutMs = TIMEOUT_MS): Channel {
  switch (spec.type) {
    case 'webhook':
      return webhookChannel(spec, timeoutMs);
    case 'slack':
      return slackChannel(spec, timeoutMs);
    case 'discord':
      return discordChannel(spec, timeoutMs);
    case 'pagerduty':
      return pagerDutyChannel(spec, timeoutMs);
    case 'email':
      return emailChannel(spec, timeoutMs);
    case 'alertmanager':
      return alertmanagerChannel(spec, timeoutMs);
  }
}

/** The channel that `--webhook URL` means. */
export function channelForUrl(url: string, name: string): ChannelSpec {
  const { hostname = '', pathname = '' } = URL.parse(url) ?? {};
  if (/^hooks\.slack(-gov)?\.com$/.test(hostname) && pathname.startsWith('/services/'))
    return { name, type: 'slack', url };
  if (/^((ptb|canary)\.)?discord(app)?\.com$/.test(hostname) && /^\/api(\/v\d+)?\/webhooks\//.test(pathname)) {
    // With this ending, Discord would expect Slack's older format.
    return { name, type: 'discord', url: url.replace(/\/slack(?=$|\?)/, '') };
  }
  return { name, type: 'webhook', url };
}
