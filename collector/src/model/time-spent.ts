/** Where each agent's time went. Times are the conversation's. */

import { isSend } from '#sdk/wire/model';
import type { TimeSpent } from '../api/schemas/timeline.js';
import { type Call, isCall, type Root } from './calls.js';
import { addTo, largest, smallest } from './collections.js';
import type { Activity } from './conversation.js';
import type { Observation } from './observations.js';
import { agentOf, type Placed } from './placing.js';

export interface Stretch {
  startMs: number;
  endMs: number;
}

/** Where several overlap, the first takes the moment. Between two polls, an agent that uses a tool is not waiting. */
const USES = ['queue', 'model', 'calling', 'tool', 'following'] as const;
type Use = Stretch & { use: (typeof USES)[number] };

const FIELDS = {
  queue: 'queueMs',
  model: 'modelMs',
  calling: 'waitingMs',
  tool: 'toolMs',
  following: 'waitingMs',
} as const;

export function findTimeSpent(
  activity: Activity,
  placed: Placed[],
  stretchOf: (span: Observation) => Stretch,
): { agents: TimeSpent[]; queues: Map<Call, Stretch> } {
  const uses = findUses(activity, placed, stretchOf);
  const queues = findQueues(activity, uses, stretchOf);
  for (const [call, queue] of queues) addTo(uses, call, { ...queue, use: 'queue' });
  const byAgent = new Map<string, TimeSpent>();
  for (const exchange of [...activity.roots, ...activity.calls]) {
    const window = windowOf(exchange, uses.has(exchange), stretchOf);
    if (!window) continue;
    const agent = agentOf(exchange);
    const spent = byAgent.get(agent) ?? {
      agent,
      totalMs: 0,
      queueMs: 0,
      modelMs: 0,
      toolMs: 0,
      waitingMs: 0,
      ownMs: 0,
    };
    byAgent.set(agent, spent);
    divide(window, uses.get(exchange) ?? [], spent);
  }
  return { agents: [...byAgent.values()], queues };
}

/** From a request's arrival until its executor began or, if it went on to say `working`, until its first sign of work. */
function findQueues(
  { calls, tasks }: Activity,
  uses: Map<Call | Root, Use[]>,
  stretchOf: (span: Observation) => Stretch,
): Map<Call, Stretch> {
  const newsOf = new Map(tasks.flatMap(({ turns }) => turns.map(({ call, news }) => [call, news] as const)));
  const queues = new Map<Call, Stretch>();
  for (const call of calls) {
    if (!call.server || !call.execution) continue;
    const news = newsOf.get(call) ?? [];
    const saysWorking = news.some((item) => item.kind === 'state' && item.state === 'working');
    const signs = news.filter((item) => item.kind !== 'state' || item.state !== 'submitted').map(({ atMs }) => atMs);
    const workedMs = saysWorking ? smallest([...signs, ...(uses.get(call) ?? []).map(({ startMs }) => startMs)]) : 0;
    const { startMs } = stretchOf(call.server);
    queues.set(call, { startMs, endMs: Math.max(startMs, stretchOf(call.execution).startMs, workedMs) });
  }
  return queues;
}

function findUses(
  { calls, tasks }: Activity,
  placed: Placed[],
  stretchOf: (span: Observation) => Stretch,
): Map<Call | Root, Use[]> {
  const uses = new Map<Call | Root, Use[]>();
  for (const { span, serves, carries, kind } of placed) {
    const isRequest = kind === 'http' && span.spanKind !== 'server';
    if (!serves || carries || !(kind === 'model' || kind === 'tool' || isRequest)) continue;
    addTo(uses, serves, { ...stretchOf(span), use: kind === 'model' ? 'model' : 'tool' });
  }
  for (const call of calls) {
    if (call.parent && call.client) addTo(uses, call.parent, { ...stretchOf(call.client), use: 'calling' });
  }
  for (const { call, followUps } of tasks.flatMap((task) => task.turns)) {
    const own = followUps.filter(({ parent, method }) => parent === call.parent || method === 'PushNotification');
    if (!call.parent || own.length === 0) continue;
    addTo(uses, call.parent, {
      startMs: call.startMs,
      endMs: largest(own.map(({ startMs }) => startMs)),
      use: 'following',
    });
  }
  return uses;
}

/** Polls and subscriptions only watch work that is counted already. Of a callee that reports nothing, nothing is known. */
function windowOf(
  exchange: Call | Root,
  hasUses: boolean,
  stretchOf: (span: Observation) => Stretch,
): Stretch | undefined {
  if (!isCall(exchange)) return stretchOf(exchange.observation);
  const { client, server, execution, method } = exchange;
  const first = server ?? (hasUses ? client : undefined);
  if (!first || !isSend(method)) return undefined;
  const { startMs, endMs } = stretchOf(first);
  return { startMs, endMs: Math.max(endMs, execution ? stretchOf(execution).endMs : endMs) };
}

function divide(window: Stretch, uses: Use[], spent: TimeSpent): void {
  const clamp = (ms: number): number => Math.min(Math.max(ms, window.startMs), window.endMs);
  const edges = uses
    .filter(({ startMs, endMs }) => endMs > startMs)
    .flatMap(({ use, startMs, endMs }) => [
      { use, atMs: clamp(startMs), change: 1 },
      { use, atMs: clamp(endMs), change: -1 },
    ])
    .sort((a, b) => a.atMs - b.atMs);
  const open = { queue: 0, model: 0, calling: 0, tool: 0, following: 0 };
  let reachedMs = window.startMs;
  for (const { use, atMs, change } of edges) {
    const current = USES.find((name) => open[name] > 0);
    spent[current ? FIELDS[current] : 'ownMs'] += atMs - reachedMs;
    reachedMs = atMs;
    open[use] += change;
  }
  spent.ownMs += window.endMs - reachedMs;
  spent.totalMs += window.endMs - window.startMs;
}
