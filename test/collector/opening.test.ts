import { expect, it, onTestFinished } from 'vitest';
import { script } from '../browser/script.js';
import { exportSpans } from '../browser/telemetry.js';
import { startCollector } from '../support/collector.js';

it('gives the start of a long conversation, and never a stale whole', { timeout: 180_000 }, async () => {
  const { url, get, caughtUp, stop } = await startCollector();
  onTestFinished(() => stop());
  const { traceId, spans, actor } = script();
  const boss = actor('user').asks('boss', [0, 60_000], 'Do it all');
  const ask = (n: number) => boss.asks('worker', [10 + n * 20, 10], `Job ${n}`);
  const read = (query = '') => get(`/conversations/${traceId}${query}`);
  for (let n = 0; n < 500; n++) ask(n);
  // The outermost call ends last, and so arrives last.
  await exportSpans(url, ...spans.slice(3), ...spans.splice(0).slice(0, 3));
  await caughtUp();

  const opening = await read('?opening=true');
  expect(opening).toMatchObject({ partial: true, title: 'Do it all', callCount: 101 });
  expect(await read('/timeline?opening=true')).toMatchObject({ partial: true, rows: { length: 101 } });
  const whole = await read();
  expect(whole.partial).toBeUndefined();
  expect(whole.calls.slice(0, 101)).toEqual(opening.calls);
  expect(await read()).toEqual(whole);

  ask(500);
  await exportSpans(url, ...spans);
  expect([whole.callCount, (await read()).callCount]).toEqual([501, 502]);
});
