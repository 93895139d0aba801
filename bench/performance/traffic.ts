/** Seeded, healthy A2A traffic from a fleet of 50 agents, as a stream of OTLP requests. docs/performance.md has its shape. */

import { conversation, type Sample } from './traffic-conversation.js';
import { type Agent, createFleet } from './traffic-fleet.js';
import { Random } from './traffic-random.js';
import { type Encoding, type News, type OtlpRequest, Reporter } from './traffic-reporter.js';
import type { Span } from './traffic-spans.js';

export type { OtlpRequest, Sample };

export interface TrafficOptions {
  /** Conversations are whole, so a few more spans than this are sent. */
  spans: number;
  seed?: number;
  /** `spans` is finished spans alone, which any back end takes. `sdk` adds progress records, heartbeats and metrics. */
  mix?: 'spans' | 'sdk';
  encoding?: Encoding;
  /** The fleet's rate by the traffic's own clock. The requests can be sent at any speed. */
  spansPerSecond?: number;
  /** By default, so long ago that the traffic ends about now. */
  startMs?: number;
}

const SDK_BEAT_MS = 500;
const [BEATS_PER_HEARTBEAT, BEATS_PER_METRICS] = [4, 20];

/** What the fleet sends on one half-second beat at 8,000 spans a second. */
const SPANS_PER_BEAT = 4000;

/** `spans` is a history of a million spans a day, and `sdk` a busy fleet, beat by beat. */
const MIXES = {
  spans: { encoding: 'protobuf', spansPerSecond: 1e6 / 86_400, longestPauseMs: 600_000, tailMs: 1_800_000 },
  sdk: { encoding: 'json', spansPerSecond: 500, longestPauseMs: 4000, tailMs: 120_000 },
} as const;

interface Beat {
  byAgent: Map<Agent, { news: News[]; finished: Span[] }>;
  samples: Sample[];
}

export function* traffic(options: TrafficOptions): Generator<OtlpRequest> {
  const { spans: wanted, seed = 1, mix = 'spans' } = options;
  const { encoding = MIXES[mix].encoding, spansPerSecond = MIXES[mix].spansPerSecond } = options;
  const msPerSpan = 1000 / spansPerSecond;
  const { startMs = Date.now() - wanted * msPerSpan - MIXES[mix].tailMs } = options;
  const isSdk = mix === 'sdk';
  const beatMs = isSdk ? SDK_BEAT_MS : SPANS_PER_BEAT * msPerSpan;
  const random = new Random(seed);
  const fleet = createFleet(random);
  const fronts = fleet.filter(({ tier }) => tier === 0);
  const reporters = new Map(fleet.map((agent) => [agent, new Reporter(agent, encoding, startMs)]));

  const beats = new Map<number, Beat>();
  const beatAfter = (ms: number) => Math.floor((ms - startMs) / beatMs) + 1;
  function beatAt(index: number): Beat {
    if (!beats.has(index)) beats.set(index, { byAgent: new Map(), samples: [] });
    return beats.get(index) as Beat;
  }
  function due(index: number, agent: Agent) {
    const { byAgent } = beatAt(index);
    if (!byAgent.has(agent)) byAgent.set(agent, { news: [], finished: [] });
    return byAgent.get(agent) as { news: News[]; finished: Span[] };
  }
  function schedule(span: Span): void {
    const last = beatAfter(span.endMs);
    due(last, span.agent).finished.push(span);
    if (!isSdk) return;
    for (let [index, sequence, from] = [beatAfter(span.startMs), 0, 0]; index < last; index++) {
      const to = span.chunks.filter(({ atMs }) => beatAfter(atMs) <= index).length;
      if (sequence === 0 || to > from) due(index, span.agent).news.push({ span, sequence: sequence++, from, to });
      from = to;
    }
  }

  let made = 0;
  for (let index = 1; made < wanted || beats.size > 0; index++) {
    const atMs = startMs + index * beatMs;
    while (made < wanted && made * msPerSpan < index * beatMs) {
      const front = random.pick(fronts);
      const { spans, sample } = conversation(random, front, startMs + made * msPerSpan, MIXES[mix].longestPauseMs);
      for (const span of spans) schedule(span);
      const firstTurn = spans.filter(({ traceId }) => traceId === sample.traceId);
      beatAt(beatAfter(Math.max(...firstTurn.map(({ endMs }) => endMs)))).samples.push(sample);
      made += spans.length;
    }

    const { byAgent, samples } = beatAt(index);
    beats.delete(index);
    const isLast = made >= wanted && beats.size === 0;
    const requests: OtlpRequest[] = [];
    for (const [place, [agent, reporter]] of [...reporters].entries()) {
      const { news = [], finished = [] } = byAgent.get(agent) ?? {};
      finished.sort((a, b) => a.endMs - b.endMs);
      requests.push(...reporter.finished(finished, atMs));
      if (!isSdk) continue;
      for (const span of finished) reporter.count(span);
      if (news.length > 0) requests.push(reporter.progress(news, atMs));
      requests.push(...periodic(reporter, index + place, atMs, isLast));
    }
    for (const [n, request] of requests.entries()) request.sample = samples[n];
    yield* requests;
  }
}

function* periodic(reporter: Reporter, beat: number, atMs: number, isLast = false): Generator<OtlpRequest> {
  if (isLast || beat % BEATS_PER_METRICS === 0) yield reporter.metrics(atMs);
  if (isLast || beat % BEATS_PER_HEARTBEAT === 0) yield reporter.heartbeat(atMs, isLast);
}

/** What the fleet sends from `startMs` on while nobody calls it, after some earlier work: heartbeats and metrics. */
export function* idleTraffic(startMs: number, lastsMs: number, seed = 1): Generator<OtlpRequest> {
  const random = new Random(seed);
  const fleet = createFleet(random);
  const reporters = new Map(fleet.map((agent) => [agent, new Reporter(agent, 'json', startMs)]));
  for (let earlier = 0; earlier < 200; earlier++) {
    for (const span of conversation(random, fleet[earlier % 2] as Agent, 0, 1).spans) {
      reporters.get(span.agent)?.count(span);
    }
  }
  for (let beat = 0; beat * SDK_BEAT_MS < lastsMs; beat++) {
    for (const [place, reporter] of [...reporters.values()].entries()) {
      // Agents do not beat in step, and each lone request costs the collector a wake-up.
      yield* periodic(reporter, beat + place, startMs + (beat + place / fleet.length) * SDK_BEAT_MS);
    }
  }
}
