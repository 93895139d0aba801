/** What one collector carries of traffic as the SDK sends it: JSON, with progress records, heartbeats and metrics. */

import { median, printTable, rounded, spread } from '../support/figures.js';
import { type Round, runRound } from './ingest.js';
import type { Plan } from './plan.js';

/** The rest is left for peaks, queries and retention. */
const ADVISED_LOAD = 0.5;
const MOST_SECONDS_A_ROUND = 120;
const SECONDS_A_DAY = 86_400;

export async function measureSizing(plan: Plan, file: string): Promise<void> {
  const system = plan.systems.get('a2ascope');
  if (!system) return;
  const rounds: Round[] = [];
  for (let round = 1; round <= plan.rounds; round++) {
    const result = await plan.attempt(`${system.name} on the SDK's mix, round ${round}`, () =>
      runRound(system, file, MOST_SECONDS_A_ROUND),
    );
    if (!result) return;
    if (result.isCutShort) {
      const rate = rounded(result.spans / result.cpuSeconds);
      return plan.fail(`The SDK's mix was given up after ${MOST_SECONDS_A_ROUND} s, at ${rate} spans per CPU-second`);
    }
    if (result.stored !== result.spans) plan.fail(`${system.name} stored ${result.stored} of ${result.spans} spans`);
    rounds.push(result);
  }

  const callsPerSecond = rounds.map(({ calls, caughtUpSeconds }) => calls / caughtUpSeconds);
  const bytesPerCall = rounds.map(({ calls, diskBytes }) => diskBytes / calls);
  const callsPerDay = median(callsPerSecond) * ADVISED_LOAD * SECONDS_A_DAY;
  const each = (figure: (round: Round) => number) => spread(rounds.map(figure));
  console.log('### Sizing\n');
  printTable(
    ['As the SDK sends it', 'Measured'],
    [
      ['Calls in a round', each(({ calls }) => calls)],
      ['Spans a call', each(({ spans, calls }) => spans / calls)],
      ['Requests a call', each(({ requests, calls }) => requests / calls)],
      ['KB a call on the wire', each(({ bytes, calls }) => bytes / calls / 1000)],
      ['Spans per CPU-second', each(({ spans, cpuSeconds }) => spans / cpuSeconds)],
      ['Calls a second', spread(callsPerSecond)],
      ['Peak MB', each(({ residentBytes }) => residentBytes / 1e6)],
      ['GB of disk for a million calls', spread(bytesPerCall.map((bytes) => bytes / 1000))],
      [`Million calls a day, at ${ADVISED_LOAD * 100}% of that rate`, rounded(callsPerDay / 1e6)],
      ['GB of disk a day at that load', rounded((callsPerDay * median(bytesPerCall)) / 1e9)],
    ],
  );
}
