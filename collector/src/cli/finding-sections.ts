/** `thresholds` and `mute` in a2ascope.yaml. */

import { RULES } from '../findings/catalogue.js';
import { KINDS, type Kind, type Mute } from '../findings/finding.js';
import type { Thresholds } from '../findings/rule.js';
import { DURATION_EXAMPLE, parseDuration } from '../model/durations.js';
import type { Configuration, Entry } from './configuration.js';

/** `retryWaitMs` is written `retry-wait`. */
export function thresholdKey(name: string): string {
  return name.replace(/Ms$/, '').replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

export function readFindingSections({ root }: Configuration): {
  thresholds: Partial<Record<Kind, Thresholds>>;
  mutes: Mute[];
} {
  const thresholds = root
    .get('thresholds')
    .fields(KINDS)
    .map(([kind, entry]) => [kind, readThresholds(kind, entry)]);
  const mutes = root
    .get('mute')
    .items()
    .map((entry) => {
      entry.fields(['kind', 'agent']);
      return {
        kind: entry.get('kind').oneOf(KINDS, 'a kind of finding'),
        agent: entry.get('agent').text("an agent's name"),
      };
    });
  return { thresholds: Object.fromEntries(thresholds), mutes };
}

function readThresholds(kind: Kind, section: Entry): Thresholds {
  const names = Object.keys(RULES.find((rule) => rule.kind === kind)?.thresholds ?? {});
  if (names.length === 0) section.fail('has no thresholds of its own. Waiting is set by stall-after');
  const byKey = new Map(names.map((name) => [thresholdKey(name), name]));
  const values = section.fields([...byKey.keys()]).map(([key, entry]) => {
    const name = byKey.get(key) as string;
    const parseNumber = (text: string): number | undefined => (/^\d+(\.\d+)?$/.test(text) ? Number(text) : undefined);
    return [
      name,
      name.endsWith('Ms') ? entry.parse(DURATION_EXAMPLE, parseDuration) : entry.parse('a number', parseNumber),
    ];
  });
  return Object.fromEntries(values);
}
