import { largest, unique } from './collections.js';
import { lastActivityMs, type Trace } from './observations.js';
import { isPlumbing } from './stock/a2a-python.js';

export interface TraceSummary {
  name: string;
  services: string[];
  startMs: number;
  durationMs: number;
  spanCount: number;
  errorCount: number;
}

/** Null for a trace that is not worth listing: it has only logs, or only a2a-sdk's plumbing. */
export function summariseTrace({ observations, bySpanId }: Trace): TraceSummary | null {
  const [first] = observations;
  if (!first || observations.every(isPlumbing)) return null;
  const root = observations.find(({ parentSpanId }) => !bySpanId.has(parentSpanId ?? '')) ?? first;
  return {
    name: root.name,
    services: unique(observations.map((observation) => observation.service)),
    startMs: Math.floor(first.startMs),
    durationMs: largest(observations.map(lastActivityMs)) - first.startMs,
    spanCount: observations.filter((observation) => observation.endMs !== null).length,
    errorCount: observations.filter((observation) => observation.failed && !isPlumbing(observation)).length,
  };
}
