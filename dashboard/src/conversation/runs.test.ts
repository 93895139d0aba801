import { expect, it } from 'vitest';
import type { Step } from '../api/types';
import { NO_USAGE } from '../api/usage.test-support';
import { type InnerAgent, runEdgesOf } from './runs';
import { layOutSequence } from './sequence-layout';
import { type Beat, call, exchange, story } from './story.test-support';

function inner(name: string, run: Partial<InnerAgent['runs'][number]>): InnerAgent {
  const timing = { startedAt: '', offsetMs: 0, durationMs: null, stepsBeforeStart: 0, stepsBeforeEnd: null };
  const rest = { id: `${name}-run`, callId: null, startedBy: null, open: false, error: null, usage: NO_USAGE };
  return { id: name, name, host: 'crew', usage: NO_USAGE, runs: [{ ...timing, ...rest, ...run }] };
}

it('draws runs between the moments, in lanes beside their host, with calls leaving from them', () => {
  const [served, made] = [call('1', null, 'crew'), call('2', 'crew', 'archive', { innerCallerId: 'finder' })];
  const beats: Beat[] = [
    ['request', served],
    ['state', served, 'submitted'],
    ['state', served, 'working'],
    ...exchange(made),
  ];
  const moments = story(...beats);
  const steps = beats.map((_, index) => ({ id: `step-${index}` }) as Step);
  const innerAgents = [
    inner('boss', { stepsBeforeStart: 3, open: true }),
    inner('finder', { startedBy: 'boss', offsetMs: 0.1, durationMs: 5, stepsBeforeStart: 3, stepsBeforeEnd: 5 }),
  ];
  const { lanes, rows, bars } = layOutSequence(moments, { runEdges: runEdgesOf({ innerAgents, steps }, moments) });
  expect(lanes).toEqual([null, 'crew', ...innerAgents, 'archive']);
  expect(rows.map((row) => 'fromLane' in row && `${row.type} ${row.fromLane}>${row.toLane}`)).toEqual([
    'moment 0>1',
    'moment 1>1',
    'run 1>2',
    'run 2>3',
    'moment 3>4',
    'moment 4>3',
    'run 3>2',
    'moment 1>0',
  ]);
  expect(bars.slice(1, 3)).toMatchObject([
    { lane: 2, firstRow: 2, lastRow: 7, open: true },
    { lane: 3, firstRow: 3, lastRow: 6, open: false },
  ]);
});
