import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { layOutJson } from './json';
import { formatDuration, formatShare } from './quantities';
import { boundsOf, readRange } from './time-range';

it.each([
  [0.042, '0.04 ms'],
  [-3, '0 ms'],
  [87.4, '87 ms'],
  [999.7, '1 s'],
  [1234, '1.23 s'],
  [59_990, '1 min 0 s'],
  [3_599_900, '1 h 0 min'],
  [90_000_000, '1 d 1 h'],
])('writes %d ms as %s', (ms, text) => {
  expect(formatDuration(ms)).toBe(text);
});

it('never rounds a rare error down to none', () => {
  expect([formatShare(1, 100_000), formatShare(0, 5), formatShare(1, 3)]).toEqual(['<0.1%', '0%', '33.3%']);
});

describe('a time range in the URL', () => {
  const read = (query: string) => readRange(new URLSearchParams(query), 'all');

  it('is a preset that slides, or fixed times', () => {
    expect(boundsOf(read('range=1h'), Date.parse('2026-01-01T12:00Z'))).toEqual({ from: '2026-01-01T11:00:00.000Z' });
    expect(read('from=2026-01-01&to=2026-01-02')).toEqual({
      from: '2026-01-01T00:00:00.000Z',
      to: '2026-01-02T00:00:00.000Z',
    });
  });

  it.each(['range=toString', 'from=soon&to=later', 'from=2026-01-02&to=2026-01-01'])('falls back on %s', (query) => {
    expect(read(query)).toBe('all');
  });
});

describe('JSON layout', () => {
  const textOf = (source: string) =>
    layOutJson(source)
      ?.map((token) => token.text)
      .join('');

  it('indents as JSON.stringify does', () => {
    const matches = fc.property(fc.jsonValue({ maxDepth: 4, stringUnit: 'binary' }), (value) => {
      expect(textOf(JSON.stringify(value))).toBe(JSON.stringify(value, null, 2));
    });
    fc.assert(matches, { seed: 1 });
  });

  it('keeps what parsing would lose', () => {
    expect(textOf('{"id":12345678901234567890,"id":1.0}')).toBe('{\n  "id": 12345678901234567890,\n  "id": 1.0\n}');
  });

  it('declines other text', () => {
    expect(layOutJson('{"cut": "in the mid')).toBeNull();
  });
});
