/** What has happened to one agent: its errors by cause, its restarts and its releases. */

import { listOf } from '../../findings/wording.js';
import { compareText, groupBy, keyOf, largest, smallest, unique } from '../../model/collections.js';
import { type Instance, isAlive } from '../../model/instances.js';
import { Names } from '../../model/names.js';
import type { FailedCall, Store } from '../../store/store.js';
import type { AgentErrors, AgentHistory } from '../schemas/agents.js';
import type { CardVersion } from '../schemas/cards.js';
import { findCards } from './cards.js';
import { startedMsOf } from './instances.js';
import { boundedRange, type Range, toTime } from './parameters.js';

const MAX_FAILED_CALLS = 10_000;
const MAX_GROUPS = 100;
const MAX_MARKS = 500;

export async function getAgentErrors(store: Store, name: string, range: Range): Promise<AgentErrors> {
  const found = await store.findFailedCalls({ callee: name, ...boundedRange(range) }, MAX_FAILED_CALLS + 1);
  const failed = found.slice(0, MAX_FAILED_CALLS);
  const groups = [...groupBy(failed, causeOf).values()].sort((a, b) => b.length - a.length).slice(0, MAX_GROUPS);
  const items = groups.map((group) => {
    const { errorType, errorMessage, startMs, traceId, spanId, conversationId } = group[0] as FailedCall;
    return {
      type: errorType,
      message: errorMessage,
      count: group.length,
      callers: [...new Set(group.map(({ caller }) => caller))],
      firstAt: toTime((group.at(-1) as FailedCall).startMs),
      lastAt: toTime(startMs),
      example: { traceId, callId: `${traceId}-${spanId}`, conversationId },
    };
  });
  return { items, total: failed.length, cutShort: found.length > failed.length };
}

function causeOf({ errorType, errorMessage }: FailedCall): string {
  return keyOf(
    errorType,
    errorMessage.replace(/[\w-]+/g, (word) => (/\d/.test(word) ? '#' : word)),
  );
}

type Mark = AgentHistory['marks'][number];

export async function getAgentHistory(store: Store, name: string, range: Range): Promise<AgentHistory> {
  const { fromMs, toMs } = boundedRange(range);
  const names = new Names(await store.getClaims());
  const instances = names.instancesByAgent(await store.getInstances('all')).get(name) ?? [];
  const cards = (await findCards(store, name)).items;
  const marks = [...lifeMarks(instances), ...cardMarks(cards)]
    .filter(({ at }) => Date.parse(at) >= fromMs && Date.parse(at) <= toMs)
    .sort((a, b) => compareText(a.at, b.at));
  return { marks: marks.slice(-MAX_MARKS), versions: versionsOf(instances, cards) };
}

function lifeMarks(instances: Instance[]): Mark[] {
  const ended = instances.filter((one) => !isAlive(one)).sort((a, b) => a.heardMs - b.heardMs);
  let replaced = 0;
  const starts = instances
    .toSorted((a, b) => startedMsOf(a) - startedMsOf(b))
    .map((instance): Mark => {
      const before = ended[replaced];
      const isRestart = before !== undefined && before !== instance && before.heardMs <= startedMsOf(instance);
      if (isRestart) replaced += 1;
      const summary = `${isRestart ? 'Restarted' : 'Started'}${instance.version ? ` as version ${instance.version}` : ''}`;
      return { kind: isRestart ? 'restart' : 'start', at: toTime(startedMsOf(instance)), summary };
    });
  const crashes = ended
    .filter(({ exit }) => exit !== 'goodbye')
    .map(({ exit, exitDetail, heardMs }): Mark => {
      const summary = exit ? `Crashed${exitDetail ? ` (${exitDetail})` : ''}` : 'Stopped reporting';
      return { kind: 'crash', at: toTime(heardMs), summary };
    });
  return [...crashes, ...starts];
}

/** One change shows at each of an agent's addresses, and is marked where it showed first. */
function cardMarks(newestFirst: CardVersion[]): Mark[] {
  const changed = newestFirst.filter(({ changes }) => changes.length > 0).toReversed();
  return changed
    .filter(({ changes }, index) => JSON.stringify(changes) !== JSON.stringify(changed[index - 1]?.changes))
    .map(({ firstSeenAt, changes }) => ({
      kind: 'card',
      at: firstSeenAt,
      summary: `Its card changed: ${listOf(unique(changes.map(({ path }) => path)))}`,
    }));
}

function versionsOf(instances: Instance[], cards: CardVersion[]): AgentHistory['versions'] {
  // An address that is no longer used keeps its last card for ever.
  const latestCardMs = largest(cards.map(({ lastSeenAt }) => Date.parse(lastSeenAt)));
  const sightings = [
    ...instances.map((one) => {
      return {
        version: one.version,
        source: 'resource' as const,
        firstMs: startedMsOf(one),
        lastMs: one.heardMs,
        current: isAlive(one),
      };
    }),
    ...cards.map(({ version, firstSeenAt, lastSeenAt }) => {
      const [firstMs, lastMs] = [Date.parse(firstSeenAt), Date.parse(lastSeenAt)];
      return { version, source: 'card' as const, firstMs, lastMs, current: lastMs === latestCardMs };
    }),
  ];
  return [...groupBy(sightings, ({ version, source }) => (version ? keyOf(source, version) : undefined)).values()]
    .map((group) => {
      const { version, source } = group[0] as (typeof sightings)[number];
      return {
        version: version as string,
        source,
        firstSeenAt: toTime(smallest(group.map(({ firstMs }) => firstMs))),
        lastSeenAt: toTime(largest(group.map(({ lastMs }) => lastMs))),
        current: group.some(({ current }) => current),
      };
    })
    .sort((a, b) => compareText(b.firstSeenAt, a.firstSeenAt));
}
