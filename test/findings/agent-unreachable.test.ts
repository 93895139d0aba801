import { expect, test } from 'vitest';
import { card, fetchCard, findingsOf, HOME, REFUSED, saying, send, served } from './reach.js';

const kind = 'agent-unreachable';
const connection = (type: string, message = '') => ({ error: { layer: 'connection', type, message } });
const known = () => [...fetchCard(-90_000, card()), ...send({ at: -80_000 })];

test.each([
  [{ error: REFUSED }, 'the connection was refused', 'confirmed'],
  [connection('EAI_AGAIN'), 'the name did not resolve', 'confirmed'],
  [connection('ConnectError', '[Errno -2] Name or service not known'), 'the name did not resolve', 'confirmed'],
  [connection('CERT_HAS_EXPIRED'), 'the TLS handshake failed', 'confirmed'],
  [connection('ECONNRESET'), 'closed with no reply', 'confirmed'],
  [connection('UNAVAILABLE', 'No connection established'), 'the connection was refused', 'confirmed'],
  [connection('TimeoutError'), 'no reply came in time', 'suspected'],
  [{ status: 503 }, 'HTTP 503', 'confirmed'],
  [{ status: 504, seenBy: 'client' as const }, 'HTTP 504', 'confirmed'],
])('%j', async (failure, outcome, confidence) => {
  const findings = await findingsOf(known(), send({ at: 0, ...failure }));
  expect(findings).toMatchObject([{ kind, agent: 'weather', confidence, summary: saying(outcome) }]);
  expect(findings[0]?.summary).toContain(`${HOME}/rpc`);
});

test('retries and the failure that is passed up are one finding', async () => {
  const { spans, under } = served('failed');
  const findings = await findingsOf(known(), [
    ...spans,
    ...[100, 1000, 3000].flatMap((at) => send({ at, error: REFUSED, under })),
  ]);
  expect(findings).toMatchObject([{ kind, evidence: { length: 4 } }]);
});

test('a caller that calls it off has not failed to reach anyone', async () => {
  expect(await findingsOf(known(), send({ at: 0, ...connection('AbortError') }))).toEqual([]);
});

test('a retry makes up for it, in the same execution or in a trace of its own', async () => {
  const { spans, under } = served('completed');
  expect(
    await findingsOf([...spans, ...send({ at: 100, error: REFUSED, under }), ...send({ at: 20_000, under })]),
  ).toEqual([]);
  expect(await findingsOf(send({ at: 0, error: REFUSED }), send({ at: 1000 }))).toEqual([]);
  const attempts = [0, 2000, 4000, 6000].map((at) =>
    send({ at, messageId: 'same', error: at < 6000 ? REFUSED : undefined }),
  );
  expect(await findingsOf(known(), ...attempts)).toEqual([]);
});

test('a success long afterwards only ends it, however busy the caller is', async () => {
  const busy = (fromMs: number) => Array.from({ length: 30 }, (_, index) => send({ at: fromMs + index * 500 })).flat();
  expect(await findingsOf(busy(0), send({ at: 16_000, error: REFUSED }), busy(60_000))).toMatchObject([
    { kind, status: 'resolved' },
  ]);
});

test('an agent that is still starting is given time to serve its card', async () => {
  expect(await findingsOf(fetchCard(0, undefined, { error: REFUSED }), fetchCard(8000, card()))).toEqual([]);
  expect(await findingsOf(fetchCard(0, undefined, { error: REFUSED }))).toMatchObject([
    { kind, summary: saying('nothing has been seen to answer there') },
  ]);
});
