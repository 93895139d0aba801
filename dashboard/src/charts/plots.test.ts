import { expect, it } from 'vitest';
import type { Series, Stats } from '../api/types';
import { NO_USAGE } from '../api/usage.test-support';
import { eventMarks } from './marks';
import { errorPlots, hasData, latencyPlots, trafficPlots, usagePlots } from './plots';

const nothing: Stats = {
  calls: 0,
  messages: 0,
  errors: 0,
  errorsByType: {},
  taskOutcomes: {},
  p50Ms: null,
  p95Ms: null,
  p99Ms: null,
};

/** One step with traffic, then one without. */
function seriesOf(busy: Partial<Stats>): Series {
  const total = { ...nothing, ...busy };
  return {
    stepMs: 1000,
    total,
    deadlocks: 0,
    usage: NO_USAGE,
    usageByModel: [],
    points: [total, nothing].map((stats) => ({ at: '', stats, usage: NO_USAGE, deadlocks: 0 })),
  };
}

it('stacks traffic up to the number of calls', () => {
  expect(trafficPlots(seriesOf({ calls: 5, errors: 2 })).map((plot) => plot.values)).toEqual([
    [3, 0],
    [2, 0],
  ]);
});

it('names the commonest error types, and loses none of the rest', () => {
  const plots = errorPlots(seriesOf({ errorsByType: { f: 1, a: 9, e: 2, constructor: 8, c: 7, d: 6 } }));
  expect(plots.map(({ label, values }) => `${label} ${values}`)).toEqual([
    'a 9,0',
    'constructor 8,0',
    'c 7,0',
    'd 6,0',
    'Other types 3,0',
  ]);
});

it('leaves a gap in latency, not a zero, where no send ended', () => {
  expect(latencyPlots(seriesOf({ p50Ms: 12 }))[0]?.values).toEqual([12, null]);
  expect(hasData(latencyPlots(seriesOf({})))).toBe(false);
});

it('draws tokens, not a cost of nothing, when no price is known', () => {
  const series = seriesOf({});
  const unitFor = (costUsd: number | null) => usagePlots({ ...series, usage: { ...NO_USAGE, costUsd } }).unit;
  expect([unitFor(null), unitFor(0.01)]).toEqual(['count', 'dollars']);
});

it('marks each event at the step that holds it', () => {
  const at = (second: number) => new Date(second * 1000).toISOString();
  const events = [9, 10, 19, 20, 30].map((second) => ({ kind: 'restart', at: at(second), summary: '' }) as const);
  expect(eventMarks(events, { starts: [at(10), at(20)], stepMs: 10_000 })).toMatchObject([
    { label: 'Restart', counts: [2, 1] },
  ]);
});
