/** a2ascope as its store grows tenfold: its ingest rate and its queries, beside the others', then a start and a rest. */

import { setTimeout as pause } from 'node:timers/promises';
import {
  median,
  percentile,
  printTable,
  printTargets,
  rounded,
  spread,
  type Target,
  whole,
} from '../support/figures.js';
import { type Latencies, QUERIES, timeQueries } from './latency.js';
import { type Plan, SYSTEM_NAMES, type SystemKey } from './plan.js';
import { send } from './send.js';
import { Session, type Stretch, stopwatch } from './session.js';
import { idleTraffic } from './traffic.js';
import { cpuSeconds } from './usage.js';

const STARTS = 3;
/** At 30 requests a second, V8 takes minutes to compile what they pass through. */
const [IDLE_WARM_UP_MS, IDLE_MS] = [120_000, 30_000];
const PEERS = ['jaeger', 'phoenix'] as const;

interface Stage {
  stretch: Stretch;
  latencies: Latencies;
}

const rateOf = ({ spans, caughtUpSeconds }: Stretch) => spans / caughtUpSeconds;

/** The rate is that of the last stretch before `spans`, which is also the capacity that the queries' load is half of. */
async function growTo(session: Session, spans: number, stretchSpans: number): Promise<Stage> {
  await session.fill(spans - stretchSpans);
  const stretch = await session.fill(Math.max(spans, session.spans + 1));
  return { stretch, latencies: await timeQueries(session, rateOf(stretch) / 2) };
}

/** The share of a core that the collector takes for 50 agents' heartbeats and metrics, in real time. */
async function measureIdle({ server }: Session): Promise<number> {
  const pid = server.pids.collector as number;
  async function watch(): Promise<number> {
    await pause(IDLE_WARM_UP_MS);
    const [before, elapsed] = [cpuSeconds(pid), stopwatch()];
    await pause(IDLE_MS);
    return (cpuSeconds(pid) - before) / elapsed();
  }
  const requests = idleTraffic(Date.now(), IDLE_WARM_UP_MS + IDLE_MS);
  const sending = send(server.url, requests, { before: ({ atMs }) => pause(Math.max(0, atMs - Date.now())) });
  return (await Promise.all([watch(), sending]))[0];
}

async function followOwn(session: Session, spans: number) {
  const small = await growTo(session, spans / 10, spans / 20);
  const large = await growTo(session, spans, spans / 10);
  await session.server.finished?.();
  const stored = await session.server.count(session.firstMs, session.lastMs);
  if (stored !== session.spans) throw new Error(`It stored ${stored} of ${session.spans} spans`);
  const { residentBytes } = session.peakMemory();
  const diskBytes = await session.stop();
  const starts: number[] = [];
  while (starts.length < STARTS) starts.push(await session.restart());
  return { small, large, stored, residentBytes, diskBytes, starts, idleShare: await measureIdle(session) };
}

type Own = Awaited<ReturnType<typeof followOwn>>;

export async function measureGrowth(plan: Plan, file: string): Promise<void> {
  const others = new Map<SystemKey, Latencies>();
  let own: Own | undefined;
  for (const [key, system] of plan.systems) {
    if (key === 'baseline') continue;
    await plan.attempt(`${system.name}, growing`, () =>
      Session.run(system, file, async (session) => {
        if (key === 'a2ascope') own = await followOwn(session, plan.spans);
        else
          others.set(key, await timeQueries(session, rateOf(await session.fill(plan.spans, plan.budgetSeconds)) / 2));
      }),
    );
  }
  printQueries(own, others);
  if (own) printGrowth(own);
}

function printQueries(own: Own | undefined, others: Map<SystemKey, Latencies>): void {
  const columns = [
    ...(own ? [own.small, own.large].map(({ latencies }) => ['a2ascope', latencies] as const) : []),
    ...others,
  ];
  const row = (title: string, cell: (latencies: Latencies) => string) => [title, ...columns.map(([, of]) => cell(of))];
  const timing = (times: number[] = []) =>
    times.length > 0 ? `${rounded(median(times))} / ${rounded(percentile(times, 0.95))} (${times.length})` : 'none';
  console.log('### Queries\n');
  printTable(
    ['Median / p95 in ms (times asked)', ...columns.map(([key]) => SYSTEM_NAMES[key])],
    [
      row('Spans stored at the start', ({ spans }) => whole(spans)),
      row('Spans a second meanwhile: half its capacity', ({ askedSpansPerSecond }) => rounded(askedSpansPerSecond)),
      row('Spans a second meanwhile: taken', ({ keptSpansPerSecond }) => rounded(keptSpansPerSecond)),
      ...QUERIES.map(({ title }, n) => row(title, ({ times }) => timing(times[n]))),
    ],
  );
  if (!own) return;

  const p95 = (latencies: Latencies | undefined, n: number) => percentile(latencies?.times[n] ?? [], 0.95);
  const judged = (figure: number, unit: string, isMet: boolean) =>
    `${rounded(figure)}${Number.isNaN(figure) ? '' : `${unit}, ${isMet ? 'met' : 'missed'}`}`;
  const { small, large } = own;
  printTable(
    [
      `At ${whole(large.latencies.spans)} spans`,
      'p95 under 100 ms',
      `Median at most 2× that at ${whole(small.latencies.spans)}`,
      ...PEERS.map((key) => `p95 at most 1× ${SYSTEM_NAMES[key]}'s`),
    ],
    QUERIES.map(({ title }, n) => {
      const ms = p95(large.latencies, n);
      const slowdown = median(large.latencies.times[n] ?? []) / median(small.latencies.times[n] ?? []);
      const againstPeers = PEERS.map((key) => {
        const ratio = ms / p95(others.get(key), n);
        return others.get(key)?.times[n]?.length === 0 ? 'it has none' : judged(ratio, '×', ratio <= 1);
      });
      return [title, judged(ms, ' ms', ms < 100), judged(slowdown, '×', slowdown <= 2), ...againstPeers];
    }),
  );
}

function printGrowth({ small, large, stored, residentBytes, diskBytes, starts, idleShare }: Own): void {
  const perCpuSecond = ({ spans, cpuSeconds }: Stretch) => spans / cpuSeconds;
  console.log('### Growth, start-up and idling\n');
  printTable(
    ['Ingest up to', 'Over the last', 'Spans per CPU-second', 'Spans a second'],
    [small, large].map(({ stretch, latencies }) => [
      ...[latencies.spans, stretch.spans].map((spans) => `${whole(spans)} spans`),
      ...[perCpuSecond(stretch), rateOf(stretch)].map(rounded),
    ]),
  );
  console.log(
    `In the end it held ${whole(stored)} spans in ${rounded(diskBytes / 1e6)} MB, or ${rounded(diskBytes / stored)} ` +
      `bytes a span, and started on them in ${spread(starts)} s.\n`,
  );
  const kept = (what: string, figure: (stretch: Stretch) => number): Target => {
    const ratio = figure(large.stretch) / figure(small.stretch);
    return { what: `${what}, larger store against smaller`, figure: ratio, unit: '×', bound: 'at least', limit: 0.8 };
  };
  printTargets([
    kept('Spans per CPU-second', perCpuSecond),
    kept('Spans a second', rateOf),
    { what: 'Peak memory, queries included', figure: residentBytes / 1e6, unit: ' MB', bound: 'under', limit: 400 },
    { what: 'Start-up', figure: median(starts), unit: ' s', bound: 'at most', limit: 2 },
    { what: 'Idle with 50 agents', figure: idleShare * 100, unit: '% of a core', bound: 'under', limit: 2 },
  ]);
}
