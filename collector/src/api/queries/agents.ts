import { FORGOTTEN } from '../../alerts/shelves.js';
import { DOING, SOURCES } from '../../findings/memory.js';
import { chartSteps, cover, floorTo } from '../../model/buckets.js';
import { addTo, groupBy, keyOf, largest, memoise, smallest } from '../../model/collections.js';
import { coverageOf } from '../../model/coverage.js';
import { HEALTH_WINDOW_MS, judgeHealth } from '../../model/health.js';
import { isAlive } from '../../model/instances.js';
import { Names } from '../../model/names.js';
import { percentileMs, sumTallies, type Tally, total, type UsageRollup } from '../../model/tally.js';
import { readShelf } from '../../store/knowledge.js';
import type { FigureFilter, Page, PageRequest, Rollup, Store } from '../../store/store.js';
import type { Agent, Pair, Series, Stats } from '../schemas/agents.js';
import { findDeadlocks, findTroubles } from './findings.js';
import { listInstances, toDoing } from './instances.js';
import { boundedRange, pageByKey, parseRange, type Range, toTime } from './parameters.js';
import { pricingOf } from './usage.js';

/** Imported calls count in figures, but never in health. */
const WITH_HISTORY: FigureFilter = { withImported: true };

export async function findAgents(store: Store, query: Range & Partial<PageRequest>): Promise<Page<Agent>> {
  return pageByKey(await allAgents(store, query, WITH_HISTORY), (agent) => agent.name, query);
}

export async function getAgent(store: Store, name: string, range: Range): Promise<Agent | null> {
  return (await allAgents(store, range, WITH_HISTORY, name))[0] ?? null;
}

export async function allAgents(
  store: Store,
  range: Range,
  filter: FigureFilter = {},
  only?: string,
): Promise<Agent[]> {
  const seenMs = new Map<string, number[]>();
  for (const { caller, callee, lastMs } of await store.getPairs(filter)) {
    for (const name of caller === null ? [callee] : [caller, callee]) addTo(seenMs, name, lastMs);
  }
  const names = new Names(await store.getClaims());
  const instances = names.instancesByAgent(await store.getInstances('all'));
  for (const [name, own] of instances) {
    // An agent that is up is listed before its first call.
    if (!seenMs.has(name) && own.some((one) => isAlive(one) && one.hosted.length > 0)) seenMs.set(name, []);
  }
  const doings = await readShelf(store, DOING);
  const sources = await readShelf(store, SOURCES);
  const openCounts = groupBy(await store.countFindings(), ({ agent, status, muted }) =>
    status === 'open' && !muted ? agent : undefined,
  );
  const troubles = await findTroubles(store);
  const deadlocks = await findDeadlocks(store, range);

  const rollups = await rollupsIn(store, range, filter);
  const [served, made] = [groupBy(rollups, ({ callee }) => callee), groupBy(rollups, ({ caller }) => caller)];
  // Open at the far end, so that an agent whose clock runs ahead is still judged.
  const recent = groupBy(
    await rollupsIn(store, { from: toTime(Date.now() - HEALTH_WINDOW_MS) }),
    ({ callee }) => callee,
  );
  const pricing = await pricingOf(store);
  const used = groupBy(await usageIn(store, range, filter), ({ agent }) => agent);
  const forgotten = await readShelf(store, FORGOTTEN);
  return [...seenMs].flatMap(([name, callTimes]) => {
    if (only !== undefined && name !== only) return [];
    const own = instances.get(name) ?? [];
    const lastSeenMs = largest([...callTimes, ...own.map((instance) => instance.heardMs)]);
    if (lastSeenMs <= (forgotten.get(name) ?? -1)) return [];
    const coverage = own.some(isAlive) ? undefined : coverageOf(sources.get(name)?.source);
    return {
      name,
      ...(coverage && { coverage }),
      ...judgeHealth(sum(recent.get(name)), own, troubles.get(name) ?? []),
      doing: toDoing(doings.get(name), own),
      instances: listInstances(own),
      openFindings: (openCounts.get(name) ?? []).reduce((sum, { count }) => sum + count, 0),
      deadlocks: deadlocks.filter(({ agents }) => agents.includes(name)).length,
      lastSeenAt: toTime(lastSeenMs),
      served: toStats(sum(served.get(name))),
      made: toStats(sum(made.get(name))),
      usage: pricing.total(used.get(name)),
      usageByModel: pricing.byModel(used.get(name)),
    };
  });
}

export async function findPairs(
  store: Store,
  query: Range & Partial<PageRequest> & { agent?: string },
): Promise<Page<Pair>> {
  const served = groupBy(await rollupsIn(store, query, WITH_HISTORY), ({ callee }) => callee);
  const pricing = await pricingOf(store);
  const used = groupBy(await usageIn(store, query, WITH_HISTORY), ({ inCall, agent }) => (inCall ? agent : undefined));
  const rollupsOf = memoise((callee: string) => groupBy(served.get(callee) ?? [], ({ caller }) => caller));
  const usageOf = memoise((callee: string) => groupBy(used.get(callee) ?? [], ({ caller }) => caller));
  const pairs = (await store.getPairs(WITH_HISTORY))
    .filter(({ caller, callee }) => !query.agent || query.agent === caller || query.agent === callee)
    .filter(({ caller, callee }) => rollupsOf(callee).has(caller))
    .map(({ caller, callee, lastMs }) => ({
      caller,
      callee,
      lastSeenAt: toTime(lastMs),
      stats: toStats(sum(rollupsOf(callee).get(caller))),
      usage: pricing.total(usageOf(callee).get(caller)),
    }));
  return pageByKey(pairs, ({ caller, callee }) => keyOf(caller, callee), query);
}

export async function getSeries(store: Store, query: Range & { caller?: string; callee?: string }): Promise<Series> {
  const asked = parseRange(query);
  const pairs = await store.getPairs(WITH_HISTORY);
  const toMs = asked.toMs ?? largest([Date.now(), asked.fromMs ?? 0, ...pairs.map((pair) => pair.lastMs + 1)]);
  const fromMs = asked.fromMs ?? smallest([toMs - HEALTH_WINDOW_MS, ...pairs.map((pair) => pair.firstMs)]);
  const { stepMs, range } = chartSteps(Math.max(0, fromMs), toMs);
  const filter = { ...WITH_HISTORY, caller: query.caller, callee: query.callee, sumBy: { stepMs } };
  const rollups = await store.findRollups([range], filter);
  const pricing = await pricingOf(store);
  const used = await store.findUsage([range], filter);
  const usedByStep = groupBy(used, ({ startMs }) => floorTo(startMs, stepMs));
  const byStep = groupBy(rollups, (rollup) => floorTo(rollup.startMs, stepMs));
  const deadlocks = (await findDeadlocks(store, { from: toTime(range.fromMs), to: toTime(range.toMs - 1) })).filter(
    ({ agents }) => [query.caller, query.callee].every((agent) => agent === undefined || agents.includes(agent)),
  );
  const deadlocksByStep = groupBy(deadlocks, ({ raisedMs }) => floorTo(raisedMs, stepMs));
  const points = Array.from({ length: (range.toMs - range.fromMs) / stepMs }, (_, index) => {
    const atMs = range.fromMs + index * stepMs;
    return {
      at: toTime(atMs),
      stats: toStats(sum(byStep.get(atMs))),
      usage: pricing.total(usedByStep.get(atMs)),
      deadlocks: deadlocksByStep.get(atMs)?.length ?? 0,
    };
  });
  const spent = { usage: pricing.total(used), usageByModel: pricing.byModel(used) };
  return { stepMs, total: toStats(sum(rollups)), ...spent, deadlocks: deadlocks.length, points };
}

function rollupsIn(store: Store, range: Range, filter?: FigureFilter): Promise<Rollup[]> {
  const { fromMs, toMs } = boundedRange(range);
  return store.findRollups(cover(fromMs, toMs), { ...filter, sumBy: 'pair' });
}

function usageIn(store: Store, range: Range, filter: FigureFilter): Promise<UsageRollup[]> {
  const { fromMs, toMs } = boundedRange(range);
  return store.findUsage(cover(fromMs, toMs), { ...filter, sumBy: 'pair' });
}

function sum(rollups: Rollup[] = []): Tally {
  return sumTallies(rollups.map((rollup) => rollup.tally));
}

function toStats(tally: Tally): Stats {
  return {
    calls: tally.calls,
    messages: tally.messages,
    errors: total(tally.errorsByType),
    errorsByType: Object.fromEntries(tally.errorsByType),
    taskOutcomes: Object.fromEntries(tally.taskOutcomes),
    p50Ms: percentileMs(tally, 50),
    p95Ms: percentileMs(tally, 95),
    p99Ms: percentileMs(tally, 99),
  };
}
