import { expect, it } from 'vitest';
import type { Finding } from '../api/types';
import { causesOf } from './causes';

const finding = (id: string, causeId: string | null = null, rest: Partial<Finding> = {}) => ({
  ...({ status: 'open', confidence: 'confirmed', muted: false, raisedAt: '2026-01-01T00:00:00.000Z' } as const),
  ...{ id, causeId, ...rest },
});

const outline = (...findings: ReturnType<typeof finding>[]) =>
  causesOf(findings).map((cause) => [cause.finding, ...cause.consequences].map(({ id }) => id).join(' '));

it('puts a whole chain of consequences beneath its first cause', () => {
  expect(outline(finding('stuck', 'timeout'), finding('timeout', 'buffer'), finding('buffer'))).toEqual([
    'buffer stuck timeout',
  ]);
});

it('loses no finding whose cause is elsewhere or circular', () => {
  expect(outline(finding('a', 'absent'), finding('b', 'c'), finding('c', 'b'))).toEqual(['a', 'b', 'c']);
});

it('leads with what is open and certain, and ends with what is muted', () => {
  expect(
    outline(
      finding('muted', null, { muted: true }),
      finding('over', null, { status: 'resolved' }),
      finding('unsure', null, { confidence: 'suspected' }),
      finding('pressing'),
    ),
  ).toEqual(['pressing', 'unsure', 'over', 'muted']);
});
