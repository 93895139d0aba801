/** Ingest, queries and finding a deadlock, beside few and many open calls. */

import { join } from 'node:path';
import { tempDir } from '../../test/support/processes.js';
import { QUERIES, timeQueries } from '../performance/latency.js';
import { Session, stopwatch } from '../performance/session.js';
import { a2ascope } from '../performance/systems/a2ascope.js';
import { fetchJson, waitUntil } from '../performance/systems/system.js';
import { traffic } from '../performance/traffic.js';
import { writeRequests } from '../performance/traffic-file.js';
import { median, printTable, spread, type Target, whole } from '../support/figures.js';
import { OpenFleet } from './open-fleet.js';

const [FEW, MANY] = [1000, 10_000];
const [WARM_UP_SPANS, MEASURED_SPANS, SPARE_SPANS] = [8000, 16_000, 20_000];
/** What keeps arriving while queries and the deadlock are timed. */
const LOAD_SPANS_PER_SECOND = 750;

interface Round {
  perCpuSecond: number;
  perSecond: number;
  queryMs: number[];
  deadlockSeconds: number;
  megabytes: number;
}

function runRound(file: string, openCalls: number): Promise<Round> {
  return Session.run(a2ascope, file, async (session) => {
    const { url } = session.server;
    const fleet = new OpenFleet(url);
    try {
      await fleet.openCalls(openCalls);
      await session.fill(WARM_UP_SPANS);
      const { spans, cpuSeconds, caughtUpSeconds } = await session.fill(session.spans + MEASURED_SPANS);
      const { times } = await timeQueries(session, LOAD_SPANS_PER_SECOND);
      const [deadlockSeconds] = await session.underLoad(LOAD_SPANS_PER_SECOND, () => timeDeadlock(url, fleet));
      await checkStillOpen(url, openCalls);
      return {
        perCpuSecond: spans / cpuSeconds,
        perSecond: spans / caughtUpSeconds,
        queryMs: times.map(median),
        deadlockSeconds,
        megabytes: session.peakMemory().residentBytes / 1e6,
      };
    } finally {
      await fleet.stop();
    }
  });
}

async function timeDeadlock(url: string, fleet: OpenFleet): Promise<number> {
  const elapsed = stopwatch();
  const agent = await fleet.deadlock();
  await waitUntil('the deadlock', async () => {
    const { items } = await fetchJson<{ items: { confidence: string }[] }>(
      `${url}/api/v1/findings?kind=deadlock&agent=${agent}`,
    );
    return items.some(({ confidence }) => confidence === 'confirmed');
  });
  return elapsed();
}

async function checkStillOpen(url: string, openCalls: number): Promise<void> {
  type Agents = { items: { name: string; doing?: { running: number } | null }[] };
  const { items } = await fetchJson<Agents>(`${url}/api/v1/agents?limit=1000`);
  const running = items.reduce(
    (sum, { name, doing }) => sum + (name.startsWith('holder') ? (doing?.running ?? 0) : 0),
    0,
  );
  if (running !== openCalls) throw new Error(`${openCalls} calls were opened, and the collector shows ${running}`);
}

export async function measureOpenCalls(roundCount: number): Promise<Target[]> {
  const [few, many]: [Round[], Round[]] = [[], []];
  const folder = tempDir();
  try {
    const file = join(folder.path, 'traffic');
    writeRequests(file, traffic({ spans: WARM_UP_SPANS + MEASURED_SPANS + SPARE_SPANS }));
    for (let round = 0; round < roundCount; round++) {
      for (const size of round % 2 ? [MANY, FEW] : [FEW, MANY])
        (size === FEW ? few : many).push(await runRound(file, size));
    }
  } finally {
    folder.remove();
  }

  type Figure = (round: Round) => number;
  const queries = QUERIES.map(({ title }, at): [string, Figure] => [
    `${title}, median ms`,
    (one) => one.queryMs[at] as number,
  ]);
  const figures: [string, Figure][] = [
    ['Spans per CPU-second', (one) => one.perCpuSecond],
    ['Spans a second', (one) => one.perSecond],
    ...queries,
    ['Seconds to confirm a deadlock', (one) => one.deadlockSeconds],
    ['Peak memory, MB', (one) => one.megabytes],
  ];
  printTable(
    ['', ...[FEW, MANY].map((size) => `${whole(size)} open calls`)],
    figures.map(([title, of]) => [title, spread(few.map(of)), spread(many.map(of))]),
  );

  const ratio = (of: Figure): number => median(many.map(of)) / median(few.map(of));
  const growth = `${whole(FEW)} to ${whole(MANY)} open calls`;
  return [
    {
      what: `${growth}: spans per CPU-second`,
      figure: ratio((one) => one.perCpuSecond),
      unit: '×',
      bound: 'at least',
      limit: 0.8,
    },
    {
      what: `${growth}: the query that slows most`,
      figure: Math.max(...queries.map(([, of]) => ratio(of))),
      unit: '×',
      bound: 'at most',
      limit: 2,
    },
    {
      what: `Slowest deadlock beside ${whole(MANY)} open calls`,
      figure: Math.max(...many.map((one) => one.deadlockSeconds)),
      unit: ' s',
      bound: 'at most',
      limit: 5,
    },
  ];
}
