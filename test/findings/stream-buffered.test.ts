import { expect, test } from 'vitest';
import { EPOCH_MS, execution, statusUpdate } from '../support/telemetry.js';
import { changed, checksFor, replyHeaders, stream, timed, verdictsOn } from './delivery.js';

const { finds, notes, passes } = checksFor('stream-buffered');

const SPREAD = [10, 1000, 2000, 3000];
const BUNCHED = [3010, 3011, 3012, 3013];

const stamped = (times: number[]) =>
  times.map((ms, index) => {
    const event = statusUpdate('t1', index === times.length - 1 ? 'completed' : 'working');
    Object.assign(event.statusUpdate.status, { timestamp: new Date(EPOCH_MS + ms).toISOString() });
    return event;
  });
const sides = (stamps = SPREAD, spec = {}) => stream(stamped(stamps), { state: 'completed', tookMs: 3100, ...spec });

test('events sent apart and received together are confirmed', () => {
  const { client, server } = sides();
  const words = '4 events that writer sent over 3 s reached planner in one burst';
  return finds([timed(client, BUNCHED), timed(server, SPREAD)], words, { agent: 'writer', confidence: 'confirmed' });
});

test('a short block in the caller does not explain a long wait', () => {
  const { client, server } = sides();
  return finds([changed(timed(client, BUNCHED), { 'a2ascope.blocked_ms': 600 }), timed(server, SPREAD)], 'one burst');
});

test('the timestamps alone make it suspected, and a Content-Length confirms it', async () => {
  const client = timed(sides().client, BUNCHED);
  await finds([client], 'stamped over 3 s', { confidence: 'suspected' });
  const sized = changed(client, replyHeaders({ 'content-type': 'text/event-stream', 'content-length': '900' }));
  await finds([sized], 'a Content-Length', { confidence: 'confirmed' });
});

test("compression in the agent's own server is named", async () => {
  const { server } = sides(SPREAD, {
    attributes: replyHeaders({ 'content-type': 'text/event-stream', 'content-encoding': 'gzip' }),
  });
  const finding = await finds(
    [timed(server, BUNCHED), timed(execution(server, stamped(SPREAD)), SPREAD)],
    'gzip compression',
  );
  expect(finding.fix).toContain("writer's own middleware");
});

test('a timeout that the buffering caused is its consequence', async () => {
  const { client, server } = sides(SPREAD, { tookMs: 2500 });
  const gaveUp = {
    'a2ascope.task.state': undefined,
    'a2ascope.chunk.count': 0,
    'error.type': 'TimeoutError',
    'a2ascope.error.layer': 'connection',
  };
  const upstream = { ...timed(server, SPREAD), endMs: EPOCH_MS + 3100 };
  const { findings } = await verdictsOn([{ ...changed(client, gaveUp), chunks: [] }, upstream]);
  const [abandoned, buffered] = findings.toSorted((a, b) => a.kind.localeCompare(b.kind));
  expect(findings).toHaveLength(2);
  expect(buffered).toMatchObject({
    kind: 'stream-buffered',
    summary: expect.stringContaining('none had reached planner'),
  });
  expect(abandoned).toMatchObject({ kind: 'abandoned-work', causeId: buffered.id });
});

test('a burst in mid-stream may be a slow reader, and is only a note', () => {
  const { client, server } = sides();
  return notes([timed(client, [11, 3011, 3012, 3013]), timed(server, SPREAD)], 'slow to read');
});

const healthy = sides();
test.each(
  Object.entries({
    'events that arrive as they are sent': [timed(healthy.client, SPREAD), timed(healthy.server, SPREAD)],
    'a fast task': sides([1, 2, 3, 4], { tookMs: 20 }).spans,
    'an agent that computes, then says everything': [timed(sides(BUNCHED).client, BUNCHED)],
    'a blocked event loop': [
      timed(healthy.client, BUNCHED),
      timed(healthy.server, BUNCHED),
      timed(execution(healthy.server, stamped(SPREAD)), SPREAD),
    ],
    'a caller whose event loop was blocked': [
      changed(timed(healthy.client, BUNCHED), { 'a2ascope.blocked_ms': 2600 }),
      timed(healthy.server, SPREAD),
    ],
    'a replay to a subscriber': [timed(sides(SPREAD, { method: 'SubscribeToTask' }).client, BUNCHED)],
    'timestamps older than the call': [timed(sides([-90_000, 3000, 3001, 3002]).client, BUNCHED)],
    'compression that flushes': [
      changed(
        timed(healthy.client, SPREAD),
        replyHeaders({ 'content-type': 'text/event-stream', 'content-encoding': 'gzip' }),
      ),
    ],
  }),
)('nothing is found in %s', (_, traffic) => passes(traffic));
