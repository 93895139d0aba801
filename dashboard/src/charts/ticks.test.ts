import { expect, it } from 'vitest';
import { timeTicks } from './ticks';

const HOUR_MS = 3_600_000;

const steps = (from: string, stepMs: number, length: number) =>
  Array.from({ length }, (_, index) => new Date(Date.parse(from) + index * stepMs).toISOString());

it('marks round minutes, wherever the range starts', () => {
  const { ticks, precision } = timeTicks(steps('2026-01-01T08:27:50Z', 10_000, 91), 10_000, 0);
  expect(ticks.map((at) => at.slice(11, 19))).toEqual(['08:30:00', '08:35:00', '08:40:00']);
  expect(precision).toBe('minute');
});

it('marks the step after local midnight, where no step starts on it', () => {
  const { ticks, precision } = timeTicks(steps('2026-01-01T00:00Z', HOUR_MS, 72), HOUR_MS, 5.5 * HOUR_MS);
  expect(ticks.map((at) => at.slice(8, 16))).toEqual(['01T19:00', '02T19:00', '03T19:00']);
  expect(precision).toBe('day');
});
