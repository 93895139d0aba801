/** With small limits, on a real store. bench/limits reaches the real ones. */

import { expect, onTestFinished, test } from 'vitest';
import { LIMITS } from '../../collector/src/model/limits.js';
import { Admission } from '../../collector/src/monitor/admission.js';
import { readBatch } from '../../collector/src/otlp/decode.js';
import { openPipeline } from '../collector/pipeline.js';
import { type Export, pairs, progressExport, spansExport } from '../support/otlp-json.js';
import { call, newTraceId, span } from '../support/telemetry.js';

const [user, worker] = [{ name: 'user' }, { name: 'worker' }];
const HOUR_MS = 3_600_000;

function open(limits: Partial<typeof LIMITS>) {
  const real = { ...LIMITS };
  Object.assign(LIMITS, limits);
  onTestFinished(() => void Object.assign(LIMITS, real));
  const pipeline = openPipeline();
  let admission = new Admission(pipeline.store);
  async function offer({ signal, body }: Export, nowMs = 0) {
    const { batch, refusals } = await admission.admit(readBatch(JSON.parse(JSON.stringify(body)), signal), nowMs);
    await pipeline.store.append(batch, Date.now());
    await pipeline.catchUp();
    return refusals;
  }
  function restart() {
    pipeline.restartMonitor();
    admission = new Admission(pipeline.store);
  }
  return { ...pipeline, offer, restart };
}

test('a full trace takes no more, and others in the request are kept', async () => {
  const { offer, store } = open({ traceSpans: 3, traceLogs: 1 });
  const traceId = newTraceId();
  const two = () => [span(user, { traceId }), span(user, { traceId })];
  expect((await offer(spansExport(two()))).count).toBe(0);
  expect(await offer(spansExport([...two(), span(user)]))).toEqual({
    count: 1,
    reason: `A record was refused: trace ${traceId} has 3 spans, which is the limit`,
  });
  expect((await store.getStatus()).spans).toBe(4);
  const [first, second] = two();
  expect((await offer(progressExport(first))).count).toBe(0);
  expect((await offer(progressExport(second))).reason).toMatch(/has 1 log records/);
});

test('a new agent is refused while too many are active, and known ones go on', async () => {
  const { offer } = open({ agents: 2 });
  const from = (name: string) => spansExport([span({ name })]);
  for (const name of ['a', 'b']) expect((await offer(from(name))).count).toBe(0);
  expect((await offer(from('c'), 1)).reason).toMatch(/new agent, and 2 were seen in the last hour/);
  expect((await offer(spansExport([call({ from: { name: 'a' }, to: worker, at: 0 }).client]), 1)).count).toBe(1);
  expect((await offer(from('a'), HOUR_MS - 1)).count).toBe(0);
  expect((await offer(from('c'), HOUR_MS)).count).toBe(0);
  expect((await offer(from('b'), HOUR_MS)).count).toBe(1);
});

test('a new metric series is refused while too many are active', async () => {
  const { offer, query } = open({ metricSeries: 2 });
  const points = (...ids: number[]): Export => {
    const dataPoints = ids.map((id) => ({ asInt: '1', timeUnixNano: '1000000', attributes: pairs({ id }) }));
    const metrics = [{ name: 'heat', gauge: { dataPoints } }];
    return { signal: 'metrics', body: { resourceMetrics: [{ scopeMetrics: [{ metrics }] }] } };
  };
  expect(await offer(points(1, 2, 3, 1))).toMatchObject({ count: 1, reason: expect.stringMatching(/series is new/) });
  expect((await query('findMetrics', {})).items).toHaveLength(2);
  expect((await offer(points(3), HOUR_MS)).count).toBe(0);
});

test.each([
  ['session', { attributes: { 'session.id': 'always' } }],
  ['context', { contextId: 'always' }],
])('a %s that never ends goes on in further conversations, and loses nothing', async (_, lasting) => {
  const { offer, conversations, restart, warnings } = open({ conversationCalls: 3 });
  const turns = Array.from({ length: 8 }, (_, turn) => call({ from: user, to: worker, at: 1000 * turn, ...lasting }));
  for (const [turn, { spans }] of turns.entries()) {
    expect((await offer(spansExport(spans))).count).toBe(0);
    if (turn === 2) restart();
  }
  expect((await conversations()).map(({ callCount }) => callCount)).toEqual([3, 3, 2]);
  expect(warnings).toEqual([0, 3].map((turn) => expect.stringContaining(turns[turn].client.traceId)));
});

test('a turn that is under way when its conversation fills does not join the two', async () => {
  const { offer, conversations } = open({ conversationCalls: 2 });
  const attributes = { 'session.id': 'always' };
  const turns = [0, 1, 2].map((turn) => call({ from: user, to: worker, at: 1000 * turn, attributes }));
  for (const spans of [turns[0].spans, [turns[1].server], [turns[1].client], turns[2].spans])
    await offer(spansExport(spans));
  expect((await conversations()).map(({ callCount }) => callCount)).toEqual([1, 2]);
});
