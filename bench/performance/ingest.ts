/** Every system takes the same requests into an empty store, round after round. */

import { median, NOT_RUN, printTable, printTargets, rounded, spread, type Target, whole } from '../support/figures.js';
import { type Plan, SYSTEM_NAMES, type SystemKey } from './plan.js';
import { Session, type Stretch } from './session.js';
import type { System } from './systems/system.js';
import type { Memory } from './usage.js';

/** These can take minutes over a round, so they are sent no further beat after a while. */
const SLOW: SystemKey[] = ['phoenix', 'clickhouse'];
const SLOW_SECONDS = 8;

export interface Round extends Stretch, Memory {
  stored: number;
  diskBytes: number;
}

export function runRound(system: System, file: string, budgetSeconds?: number): Promise<Round> {
  return Session.run(system, file, async (session) => {
    const stretch = await session.fill(Number.POSITIVE_INFINITY, budgetSeconds);
    const memory = session.peakMemory();
    const stored = await session.server.count(session.firstMs, session.lastMs);
    return { ...stretch, ...memory, stored, diskBytes: await session.stop() };
  });
}

const perCpuSecond = ({ stored, cpuSeconds }: Round) => stored / cpuSeconds;
const bytesPerSpan = ({ diskBytes, stored }: Round) => diskBytes / stored;
const residentMb = ({ residentBytes }: Round) => residentBytes / 1e6;
const anonymousMb = ({ anonymousBytes }: Round) => anonymousBytes / 1e6;

export async function measureIngest(plan: Plan, file: string): Promise<void> {
  const rounds = new Map<SystemKey, Round[]>([...plan.systems.keys()].map((key) => [key, []]));
  for (let round = 1; round <= plan.rounds; round++) {
    const order = [...plan.systems];
    for (const [key, system] of round % 2 ? order : order.reverse()) {
      const budget = SLOW.includes(key) ? SLOW_SECONDS : undefined;
      const result = await plan.attempt(`${system.name}, round ${round}`, () => runRound(system, file, budget));
      if (!result) continue;
      rounds.get(key)?.push(result);
      if (result.stored !== result.spans) plan.fail(`${system.name} stored ${result.stored} of ${result.spans} spans`);
    }
  }
  print(rounds);
}

function print(rounds: Map<SystemKey, Round[]>): void {
  const all = [...rounds.values()].flat();
  const columns: [string, (round: Round) => number][] = [
    ['Spans stored', ({ stored }) => stored],
    ['Spans per CPU-second', perCpuSecond],
    ['Spans a second', ({ stored, seconds }) => stored / seconds],
    ['Bytes a span on disk', bytesPerSpan],
    ['Peak MB', residentMb],
    ['Without mapped files', anonymousMb],
  ];
  console.log('### Ingest\n');
  printTable(
    ['System', ...columns.map(([title]) => title)],
    Object.entries(SYSTEM_NAMES).map(([key, name]) => {
      const own = rounds.get(key as SystemKey) ?? [];
      return [name, ...columns.map(([, figure], n) => (own.length > 0 ? spread(own.map(figure)) : n ? '' : NOT_RUN))];
    }),
  );
  const longest = all.toSorted((a, b) => b.spans - a.spans)[0];
  if (longest) {
    const { spans, calls, requests, bytes } = longest;
    const driver = median(all.map((round) => (round.driverCpuSeconds / round.seconds) * 100));
    console.log(
      `A full round is ${whole(spans)} spans of ${whole(calls)} calls in ${whole(requests)} requests, at ` +
        `${rounded(bytes / spans)} bytes a span. The driver took ${rounded(driver)}% of a core.\n`,
    );
  }

  const split = rounds.get('clickhouse') ?? [];
  if (split[0]) {
    printTable(
      ['On ClickHouse', 'Spans per CPU-second'],
      Object.keys(split[0].cpuByProcess).map((name) => {
        return [name, spread(split.map(({ stored, cpuByProcess }) => stored / (cpuByProcess[name] as number)))];
      }),
    );
  }

  const of = (key: SystemKey, figure: (round: Round) => number) => median(rounds.get(key)?.map(figure) ?? []);
  const against = (
    what: string,
    figure: typeof perCpuSecond,
    key: SystemKey,
    bound: Target['bound'],
    limit: number,
  ) => ({
    what: `${what}, against ${key === 'baseline' ? 'the baseline' : SYSTEM_NAMES[key]}`,
    figure: of('a2ascope', figure) / of(key, figure),
    ...{ unit: '×', bound, limit },
  });
  const peers = ['jaeger', 'phoenix'] as const;
  printTargets([
    against('Spans per CPU-second', perCpuSecond, 'jaeger', 'at least', 2),
    against('Spans per CPU-second', perCpuSecond, 'phoenix', 'at least', 10),
    against('Spans per CPU-second', perCpuSecond, 'baseline', 'at least', 0.6),
    ...peers.map((key) => against('Disk', bytesPerSpan, key, 'at most', 0.5)),
    ...peers.map((key) => against('Peak memory', residentMb, key, 'under', 1)),
    ...peers.map((key) => against('Peak memory without mapped files', anonymousMb, key, 'under', 1)),
    { what: 'Peak memory', figure: of('a2ascope', residentMb), unit: ' MB', bound: 'under', limit: 400 },
  ]);
}
