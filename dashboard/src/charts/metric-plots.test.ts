import { expect, it } from 'vitest';
import type { Metric } from '../api/agent-queries';
import { labelsOf, metricPlots, readingsOf } from './metric-plots';

const time = (seconds: number) => new Date(1e12 + seconds * 1000).toISOString();

function metric(kind: Partial<Metric>, ...points: [since: number, at: number, values: Record<string, unknown>][]) {
  const timed = points.map(([since, at, values]) => ({ since: time(since), at: time(at), values }));
  return { name: 'm', attributes: {}, resource: {}, temporality: 'cumulative', points: timed, ...kind } as Metric;
}

const valuesOf = (series: Metric) => readingsOf(series).map(({ value }) => value);

it('reads a counter as a rate, across a restart', () => {
  const counter = { type: 'sum', monotonic: true } as const;
  const points = metric(counter, [0, 10, { value: 10 }], [0, 20, { value: '40' }], [25, 30, { value: 10 }]);
  expect(valuesOf(points)).toEqual([1, 3, 2]);
  const deltas = metric({ ...counter, temporality: 'delta' }, [0, 10, { value: 10 }], [10, 20, { value: 40 }]);
  expect(valuesOf(deltas)).toEqual([1, 4]);
});

it('reads a level as it is', () => {
  expect(valuesOf(metric({ type: 'sum', monotonic: false }, [0, 1, { value: 5 }], [0, 2, { value: -2 }]))).toEqual([
    5, -2,
  ]);
});

it("reads a histogram as each interval's mean, and an idle one as nothing", () => {
  const [first, later] = [
    { count: '2', sum: 10 },
    { count: '3', sum: 30 },
  ];
  expect(valuesOf(metric({ type: 'histogram' }, [0, 1, first], [0, 2, first], [0, 3, later]))).toEqual([5, 20]);
});

it('leaves a gap only where an export is missing', () => {
  const readings = [0, 10_040, 19_990, 30_010, 50_000].map((atMs, value) => ({ atMs, value }));
  expect(metricPlots([{ label: 'm', readings }]).plots[0]?.values).toEqual([0, 1, 2, 3, null, 4]);
});

it('tells apart the same series from two instances', () => {
  const from = (id: string, route: string) =>
    metric({ attributes: { 'http.route': route, scheme: 'https' }, resource: { 'service.instance.id': id } });
  expect(labelsOf([from('one', '/a'), from('two', '/a'), from('one', '/b')])).toEqual([
    'route=/a #1 one',
    'route=/a #2 two',
    'route=/b',
  ]);
});
