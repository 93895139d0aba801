import { expect, test } from 'vitest';
import { findingsOf, type HttpSpec, REFUSED, saying, send, served } from './reach.js';

const kind = 'retry-storm';

/** Planner's attempts, each 10 ms long, with these gaps between them. */
function attempts(gaps: number[], specOf: (index: number) => Partial<HttpSpec>, state = 'failed') {
  const { spans, under } = served(state, { tookMs: 600_000 });
  let at = 0;
  const made = [100, ...gaps].flatMap((gapMs, index) => {
    at += gapMs + 10;
    return send({ at, tookMs: 10, under, ...specOf(index) });
  });
  return findingsOf([...spans, ...made]);
}

const STEADY = [200, 210, 190, 200, 205];
const refused = () => ({ error: REFUSED });
const kindsOf = (findings: { kind: string }[]) => findings.map((finding) => finding.kind).sort();

test.each([
  [refused(), 'agent-unreachable'],
  [{ status: 429 }, 'rate-limited'],
  [{ status: 401 }, 'auth-failure'],
  [{ state: 'failed' }, 'task-failed'],
])('five steady retries after %j are a consequence of %s', async (failure, cause) => {
  const findings = await attempts(STEADY, () => failure);
  expect(kindsOf(findings)).toEqual([cause, kind].sort());
  expect(findings.find((finding) => finding.kind === kind)).toMatchObject({
    agent: 'planner',
    causeId: findings.find((finding) => finding.kind === cause)?.id,
    summary: saying('5 times, about 201 ms apart'),
  });
});

test.each([
  { 'retry-after': '5' },
  { 'retry-after': 'Thu, 01 Jan 2026 09:00:06 GMT', date: 'Thu, 01 Jan 2026 09:00:00 GMT' },
])('one retry before %j is a storm, even if it succeeds', async (replyHeaders) => {
  const findings = await attempts([300], (index) => (index === 0 ? { status: 429, replyHeaders } : {}), 'completed');
  expect(findings).toMatchObject([
    { kind, status: 'resolved', summary: 'weather told planner to wait 5 s, but it tried again after 300 ms.' },
  ]);
});

test.each([
  ['four retries', STEADY.slice(1), refused],
  ['a doubling wait with a cap', [100, 200, 400, 800, 800, 800, 800, 800, 800, 800, 800], refused],
  ['a wait with full jitter', [80, 30, 350, 90, 1100], refused],
  ['one try a minute', STEADY.map(() => 60_000), refused],
  ['calls side by side', STEADY.map(() => -8), refused],
  ['different questions', STEADY, (index: number) => ({ ...refused(), text: `City ${index}` })],
  ['steady polls', STEADY, () => ({ ...refused(), method: 'GetTask', taskId: 't' })],
  ['obeying Retry-After', STEADY.map(() => 1000), () => ({ status: 503, replyHeaders: { 'retry-after': '1' } })],
])('%s are no storm', async (_, gaps, specOf) => {
  expect(kindsOf(await attempts(gaps, specOf))).toEqual(['agent-unreachable']);
});
