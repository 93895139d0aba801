import { header } from '#sdk/wire/http';
import { Attr } from '#sdk/wire/telemetry';
import type { Call } from '../../../model/calls.js';
import { flatMap, largest, smallest } from '../../../model/collections.js';
import { type Chunk, lastActivityMs, type Observation } from '../../../model/observations.js';
import { defineRule } from '../../rule.js';
import { callerName, duration, plural } from '../../wording.js';
import { callerHungUp, compressionOf, gatewayTimedOut, headersOf, isStream, itemOf, tookMs } from './exchange.js';
import { type Fault, foldPassedOn, foldRepeats } from './faults.js';

const THRESHOLDS = { spreadMs: 2000, burstMs: 500, burstEvents: 3 };
type Limits = typeof THRESHOLDS;

/** The SDK measures a block by a half-second timer, and reading the events takes a moment too. */
const BLOCK_SLACK_MS = 1000;

/** Events that left one by one arrived all at once. Each period is measured on one clock, so skew does not matter. */
export const streamBuffered = defineRule({
  kind: 'stream-buffered',
  thresholds: THRESHOLDS,
  judge({ activity }, limits) {
    const streams = activity.calls.filter(isStream);
    return foldRepeats(foldPassedOn(flatMap(streams, (call) => bunched(call, limits) ?? withheld(call, limits) ?? [])));
  },
});

function bunched(call: Call, limits: Limits): Fault | undefined {
  const receiver = call.client ?? call.server;
  if (!receiver) return undefined;
  const faults = flatMap(burstsOf(receiver, limits), (burst) => judgeBurst(call, receiver, burst, limits) ?? []);
  return faults.find((fault) => fault.level !== 'note') ?? faults[0];
}

interface Burst {
  chunks: Chunk[];
  silenceMs: number;
}

/** The runs of events that arrived together after a silence. */
function burstsOf({ chunks, startMs }: Observation, { spreadMs, burstMs }: Limits): Burst[] {
  const bursts: Burst[] = [];
  let previousMs = startMs;
  for (const chunk of chunks) {
    const current = bursts.at(-1);
    const silenceMs = chunk.atMs - previousMs;
    if (silenceMs >= spreadMs - burstMs) bursts.push({ chunks: [chunk], silenceMs });
    else if (current && chunk.atMs - (current.chunks[0] as Chunk).atMs <= burstMs) current.chunks.push(chunk);
    previousMs = chunk.atMs;
  }
  return bursts.filter((burst) => burst.chunks.length > 1);
}

function judgeBurst(call: Call, receiver: Observation, burst: Burst, limits: Limits): Fault | undefined {
  const sign = signOfBuffering(receiver);
  const upstream = upstreamOf(call, receiver);
  const spreadMs = upstream ? spreadAt(upstream, burst) : spreadOfTimestamps(call, burst, limits);
  // A server that itself wrote them together had a busy event loop, unless its reply shows what held them.
  const writtenTogether = call.server !== undefined && upstream !== call.server;
  if (spreadMs < limits.spreadMs || (writtenTogether && !signOfBuffering(call.server))) return undefined;

  if (!sign && wasBlocked(receiver, spreadMs)) return undefined;

  // Events are timed as the caller reads them, so one that paused in mid-stream also sees a burst.
  const heldFromStart = burst.chunks[0] === receiver.chunks[0];
  const proofs = [heldFromStart, upstream !== undefined, sign !== undefined].filter(Boolean).length;
  const level = !heldFromStart && !sign ? 'note' : proofs > 1 ? 'confirmed' : 'suspected';
  const { callee } = call;
  const caller = callerName(call.caller);
  const what = `${plural(burst.chunks.length, 'event')} that ${callee} ${upstream ? 'sent' : 'stamped'} over ${duration(spreadMs)}`;
  const why =
    level === 'note'
      ? `: either a proxy held them, or ${caller} was slow to read`
      : sign
        ? `, in a reply with ${sign}`
        : '';
  return {
    evidence: [call],
    variant: 'buffered',
    agent: callee,
    level,
    summary: `${what} reached ${caller} in one burst${why}.`,
    fix: fixFor(call, writtenTogether ? `${callee}'s own middleware` : `the proxy in front of ${callee}`),
  };
}

/** The nearest vantage point that can have timed the events before they were held. */
function upstreamOf({ method, server, execution }: Call, receiver: Observation): Observation | undefined {
  const sawThem = server && server !== receiver && server.chunks.length > 0 && !signOfBuffering(server);
  if (sawThem) return server;
  // A subscription begins in mid-task, so its events do not line up with the executor's.
  return method === 'SendStreamingMessage' && execution?.chunks.length ? execution : undefined;
}

function spreadAt(upstream: Observation, { chunks }: Burst): number {
  const [first, last] = [(chunks[0] as Chunk).index, (chunks.at(-1) as Chunk).index];
  return spreadOf(upstream.chunks.filter(({ index }) => index >= first && index <= last).map(({ atMs }) => atMs));
}

function spreadOfTimestamps(call: Call, { chunks, silenceMs }: Burst, { burstEvents }: Limits): number {
  // A subscription replays what happened before it.
  if (chunks.length < burstEvents || call.method === 'SubscribeToTask') return 0;
  const times = flatMap(chunks.map(itemOf), (item) => {
    // The snapshot that opens a continued task still bears the time of the last turn.
    const isFresh = item?.kind === 'status' || (item?.kind === 'task' && call.requestTaskId === null);
    return isFresh ? [Date.parse(item.status.timestamp ?? '')] : [];
  });
  const spreadMs = spreadOf(times.filter(Number.isFinite));
  // Times that span more than the silence, give or take their rounding, are not the times of sending.
  return spreadMs <= silenceMs + 1000 ? spreadMs : 0;
}

function spreadOf(times: number[]): number {
  return times.length > 0 ? largest(times) - smallest(times) : 0;
}

/** Whether the caller's own event loop was held up for about that long, so that it could not read what had arrived. */
function wasBlocked({ attributes }: Observation, ms: number): boolean {
  return Number(attributes[Attr.blockedMs]) + BLOCK_SLACK_MS >= ms;
}

function signOfBuffering(side: Observation | undefined): string | undefined {
  const compression = compressionOf(side);
  if (compression) return `${compression} compression`;
  return header(headersOf(side, Attr.responseHeaders), 'content-length') ? 'a Content-Length' : undefined;
}

/** The burst never came, because a deadline passed first. */
function withheld(call: Call, { spreadMs }: Limits): Fault | undefined {
  const { client, server, callee } = call;
  const gaveUp = call.error !== null && (callerHungUp(call) || gatewayTimedOut(call));
  if (!gaveUp || !client || !server || client.chunks.length > 0) return undefined;
  const hungUpMs = Math.min(lastActivityMs(server), server.startMs + tookMs(call));
  const sent = server.chunks.filter(({ atMs }) => atMs <= hungUpMs);
  const heldMs = hungUpMs - (sent[0]?.atMs ?? hungUpMs);
  if (!sent[0] || heldMs < spreadMs || wasBlocked(client, heldMs)) return undefined;
  return {
    evidence: [call],
    variant: 'buffered',
    agent: callee,
    level: 'confirmed',
    summary: `${callee} sent ${plural(sent.length, 'event')}, but none had reached ${callerName(call.caller)} when the call was given up after ${duration(tookMs(call))}.`,
    fix: fixFor(call, `the proxy in front of ${callee}`),
  };
}

function fixFor({ callee }: Call, holder: string): string {
  return `Turn off buffering and compression for this route in ${holder}. Have ${callee} send "X-Accel-Buffering: no" and "Cache-Control: no-cache", and flush each event.`;
}
