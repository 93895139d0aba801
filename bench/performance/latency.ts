/** Times each query while spans keep arriving. */

import { setTimeout as pause } from 'node:timers/promises';
import { type Session, stopwatch } from './session.js';
import type { QueryKind } from './systems/system.js';
import { Random } from './traffic-random.js';
import { COMMON_WORDS } from './traffic-text.js';

const [QUARTER_HOUR_MS, DAY_MS] = [900_000, 86_400_000];

/** The dashboard's charts open on the last 15 minutes. */
export const QUERIES: { title: string; kind: QueryKind; rangeMs?: number }[] = [
  { title: 'List', kind: 'list' },
  { title: 'Search: rare word', kind: 'rareWord' },
  { title: 'Search: common word', kind: 'commonWord' },
  { title: 'Search: phrase', kind: 'phrase' },
  { title: 'One conversation', kind: 'conversation' },
  { title: 'Overview, 15 minutes', kind: 'overview', rangeMs: QUARTER_HOUR_MS },
  { title: 'Overview, 24 hours', kind: 'overview', rangeMs: DAY_MS },
  { title: 'Agent, 15 minutes', kind: 'agent', rangeMs: QUARTER_HOUR_MS },
  { title: 'Agent, 24 hours', kind: 'agent', rangeMs: DAY_MS },
];

/** Queries take turns, so that a stall falls on all alike. One that has used up its time sits the rest out. */
const TURNS = 40;
const SECONDS_A_QUERY = 2.5;
const PAUSE_MS = 10;

export interface Latencies {
  spans: number;
  askedSpansPerSecond: number;
  keptSpansPerSecond: number;
  /** Milliseconds, for each of `QUERIES`. Empty where the system has nothing like it. */
  times: number[][];
}

export async function timeQueries(session: Session, spansPerSecond: number): Promise<Latencies> {
  const { spans, firstMs, server } = session;
  const samples = [...session.samples];
  const random = new Random(1);
  const timed = QUERIES.map((query) => ({ ...query, times: [] as number[], seconds: 0, found: 0 }));

  async function askAll(): Promise<void> {
    // The first turn is not counted: it compiles code and prepares statements.
    for (let turn = 0; turn <= TURNS; turn++) {
      for (const own of timed) {
        const query = server.queries[own.kind];
        if (!query || own.seconds > SECONDS_A_QUERY) continue;
        const nowMs = session.lastMs;
        const clock = { firstMs, fromMs: nowMs - (own.rangeMs ?? 0), nowMs };
        const question = { ...random.pick(samples), commonWord: random.pick(COMMON_WORDS), ...clock };
        const elapsed = stopwatch();
        const found = await query(question);
        const seconds = elapsed();
        // A chart may be empty now and then, when the newest traces have arrived only in part.
        if (found === 0 && !own.rangeMs) throw new Error(`${own.title} found nothing for ${JSON.stringify(question)}`);
        own.found += found;
        if (turn > 0) {
          own.times.push(seconds * 1000);
          own.seconds += seconds;
        }
        await pause(PAUSE_MS);
      }
    }
  }

  const [, keptSpansPerSecond] = await session.underLoad(spansPerSecond, askAll);
  const empty = timed.find(({ times, found }) => times.length > 0 && found === 0);
  if (empty) throw new Error(`${empty.title} never showed anything`);
  return { spans, askedSpansPerSecond: spansPerSecond, keptSpansPerSecond, times: timed.map(({ times }) => times) };
}
