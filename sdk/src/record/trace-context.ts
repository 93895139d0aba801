import { randomFillSync } from 'node:crypto';
import { type HeaderMap, header } from '../wire/http.js';
import { formatTracestate, type Lineage, parseTracestate } from './lineage.js';

export interface SpanIds {
  traceId: string;
  spanId: string;
  /** Passed on as it came, so that a host's sampling decision holds downstream. a2ascope records regardless. */
  traceFlags: number;
}

/** What one side of a call tells the other. */
export interface TraceContext {
  ids: SpanIds;
  lineage: Lineage;
}

export const SAMPLED = 1;

const randomPool = Buffer.alloc(4096);
let poolOffset = randomPool.length;

function randomHex(bytes: number): string {
  if (poolOffset + bytes > randomPool.length) {
    randomFillSync(randomPool);
    poolOffset = 0;
  }
  poolOffset += bytes;
  return randomPool.toString('hex', poolOffset - bytes, poolOffset);
}

/** The ids of a new span, in the given trace or else a new one. */
export function newSpanIds(trace?: SpanIds): SpanIds {
  return { traceId: trace?.traceId ?? randomHex(16), spanId: randomHex(8), traceFlags: trace?.traceFlags ?? SAMPLED };
}

export function formatTraceparent({ traceId, spanId, traceFlags }: SpanIds): string {
  return `00-${traceId}-${spanId}-${traceFlags.toString(16).padStart(2, '0')}`;
}

const TRACEPARENT = /^\s*(?!ff)[\da-f]{2}-(?!0{32})([\da-f]{32})-(?!0{16})([\da-f]{16})-([\da-f]{2})(?:$|[-,\s])/;

/** Of a repeated header, reads the first. */
export function parseTraceparent(header: unknown): SpanIds | undefined {
  const [, traceId, spanId, flags] = TRACEPARENT.exec(String(header)) ?? [];
  return traceId && spanId && flags ? { traceId, spanId, traceFlags: Number.parseInt(flags, 16) } : undefined;
}

export function traceHeaders({ ids, lineage }: TraceContext): Record<string, string> {
  const tracestate = formatTracestate(lineage);
  return { traceparent: formatTraceparent(ids), ...(tracestate ? { tracestate } : {}) };
}

export function readTraceHeaders(headers: HeaderMap | undefined): TraceContext | undefined {
  const ids = parseTraceparent(header(headers, 'traceparent'));
  return ids && { ids, lineage: parseTracestate(header(headers, 'tracestate')) };
}
