/** `rules` and `channels` in a2ascope.yaml. */

import { channelForUrl } from '../alerts/channels/index.js';
import { findProblem } from '../alerts/rules.js';
import { ChannelSpec, RuleSpec } from '../api/schemas/rules.js';
import { readBySchema } from './check-schema.js';
import type { Configuration, Entry } from './configuration.js';

/** `webhooks` become the channels `webhook`, `webhook-2` and so on. */
export function readAlertingSections(
  { root }: Configuration,
  webhooks: string[],
): { rules: RuleSpec[]; channels: ChannelSpec[] } {
  const channels = webhooks.map((url, index) => channelForUrl(url, index === 0 ? 'webhook' : `webhook-${index + 1}`));
  for (const entry of root.get('channels').items()) {
    const channel = readBySchema(entry, ChannelSpec);
    if (channel.url !== undefined && !URL.canParse(channel.url)) entry.get('url').fail('must be a URL');
    addNamed(channels, channel, entry);
  }
  const rules: RuleSpec[] = [];
  for (const entry of root.get('rules').items()) {
    const rule = readBySchema(entry, RuleSpec);
    const problem = findProblem(
      rule,
      channels.map(({ name }) => name),
    );
    if (problem) entry.get(problem.key).fail(problem.complaint);
    addNamed(rules, rule, entry);
  }
  return { rules, channels };
}

function addNamed<Item extends { name: string }>(items: Item[], item: Item, entry: Entry): void {
  if (items.some(({ name }) => name === item.name)) entry.get('name').fail(`must be unique, and ${item.name} is taken`);
  items.push(item);
}
