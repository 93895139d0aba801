/** The OTLP routes over real sockets, before a writer whose pace and backlog the test sets. */

import { once } from 'node:events';
import { request } from 'node:http';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import Fastify from 'fastify';
import { expect, onTestFinished, test, vi } from 'vitest';
import { INTAKE_LIMITS, Intake } from '../../collector/src/api/intake/intake.js';
import { nameSender } from '../../collector/src/api/intake/sender.js';
import { otlpRoutes } from '../../collector/src/api/routes/otlp.js';
import { hear, readHeartbeat } from '../../collector/src/model/instances.js';
import { Gatherer } from '../../collector/src/threads/gatherer.js';
import { ingest } from '../../collector/src/threads/ingest.js';
import { heartbeatExport, pairs, post } from '../support/otlp-json.js';
import { talk } from './staging.js';

async function openIntake(limits: Partial<typeof INTAKE_LIMITS>) {
  const writer = { unread: 0, adds: 0, turn: Promise.resolve(), taken: [] as string[], excused: [] as string[] };
  const intake = new Intake(
    {
      fault: () => null,
      async ingest({ body }) {
        writer.taken.push(nameSender('', Buffer.from(body), false).label);
        await writer.turn;
        writer.unread += writer.adds;
        return { outcome: 'stored', refusals: { count: 0, reason: '' }, backlogAdded: writer.adds };
      },
      backlog: () => writer.unread,
      excuse: (ids) => writer.excused.push(...[ids].flat()),
      announce() {},
    },
    { ...INTAKE_LIMITS, ...limits },
  );
  const app = Fastify({ forceCloseConnections: true });
  const uploads = { read: 0 };
  app.addHook('onRequest', async ({ raw }) => void raw.on('end', () => uploads.read++));
  await app.register(otlpRoutes, { intake });
  onTestFinished(() => app.close().then(() => intake.close()));
  function stall() {
    let resume: () => void;
    writer.turn = new Promise((resolve) => {
      resume = resolve;
    });
    return resume;
  }
  return { url: await app.listen({ host: '127.0.0.1', port: 0 }), intake, writer, stall, uploads };
}

const answerOf = async (reply: Promise<Response>) => [(await reply).status, (await reply).headers.get('retry-after')];

test('behind a backlog, only the sender that caused it is refused, and even its heartbeats get through', async () => {
  const { url, intake, writer } = await openIntake({ waitMs: 300 });
  writer.adds = INTAKE_LIMITS.backlog;
  expect(await answerOf(post(url, talk('noisy')))).toEqual([200, null]);
  writer.adds = 0;
  expect(await answerOf(post(url, talk('noisy')))).toEqual([429, '1']);
  expect(await answerOf(post(url, talk('quiet')))).toEqual([200, null]);
  expect(await answerOf(post(url, heartbeatExport({ name: 'noisy' }, 0)))).toEqual([200, null]);
  expect([intake.refusing, writer.excused]).toEqual([['noisy'], ['noisy-1']]);
  writer.unread = 0;
  expect(await answerOf(post(url, talk('noisy')))).toEqual([200, null]);
});

test("a fleet's heartbeats wait for a round, but not past other telemetry, and a goodbye never waits", async () => {
  vi.useFakeTimers({ toFake: ['setInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const { url, writer, uploads } = await openIntake({});
  const beat = (name: string) => answerOf(post(url, heartbeatExport({ name }, 0)));
  for (const name of ['a', 'b', 'c', 'd']) expect(await beat(name)).toEqual([200, null]);
  vi.runOnlyPendingTimers();
  writer.taken.length = 0;

  async function hold(name: string) {
    const before = uploads.read;
    const answer = beat(name);
    while (uploads.read === before) await nextTurn();
    await nextTurn();
    expect(writer.taken).not.toContain(name);
    return { answer };
  }
  const first = await hold('first');
  expect(await answerOf(post(url, talk('talker')))).toEqual([200, null]);
  expect(await first.answer).toEqual([200, null]);
  expect(await answerOf(post(url, heartbeatExport({ name: 'leaving' }, 1, { 'a2ascope.exit': 'goodbye' })))).toEqual([
    200,
    null,
  ]);
  const second = await hold('second');
  vi.runOnlyPendingTimers();
  expect(await second.answer).toEqual([200, null]);
  expect(await beat('alone')).toEqual([200, null]);
});

test("the time for which a heartbeat was held does not shift its sender's clock", async () => {
  const stored = [];
  const gatherer = new Gatherer(async (decoded) => {
    stored.push(...decoded.batch.logs.map(readHeartbeat));
    return decoded;
  });
  const body = Buffer.from(JSON.stringify(heartbeatExport({ name: 'held' }, 0, {}, Date.now()).body));
  for (const heldMs of [0, 250])
    await ingest({ signal: 'logs', encoding: 'json', gzipped: false, body, heldMs }, gatherer, () => {});
  const [atOnce, held] = stored;
  expect(hear(undefined, held, atOnce.sentMs + 260).offsetMs).toBe(10);
});

test("a refused heartbeat excuses everyone's silence", async () => {
  const { url, writer } = await openIntake({ waitMs: 0 });
  writer.unread = 2 * INTAKE_LIMITS.fullBacklog;
  expect(await answerOf(post(url, heartbeatExport({ name: 'quiet' }, 0)))).toEqual([429, '1']);
  await expect.poll(() => writer.excused).toContain('everyone');
});

test('a sender with its share in memory is refused from its first bytes, and a quiet one overtakes it', async () => {
  const { url, writer, stall } = await openIntake({ senderBytes: 100_000, writerBytes: 1, waitMs: 60_000 });
  const resume = stall();
  const noisy = Array.from({ length: 10 }, () => answerOf(post(url, talk('noisy'))));
  expect(await Promise.race(noisy)).toEqual([429, '1']);
  const quiet = answerOf(post(url, talk('quiet')));

  const headers = { 'content-type': 'application/json', 'content-length': 10_000_000 };
  const unfinished = request(`${url}/v1/traces`, { method: 'POST', headers });
  unfinished.write(JSON.stringify(talk('noisy').body));
  const [reply] = await once(unfinished, 'response');
  unfinished.destroy();
  expect(reply.statusCode).toBe(429);
  await expect.poll(() => writer.excused).toContain('quiet-1');

  resume();
  expect(await quiet).toEqual([200, null]);
  const stored = (await Promise.all(noisy)).filter(([status]) => status === 200);
  expect(stored.length).toBeGreaterThan(1);
  expect(writer.taken).toEqual(['noisy', 'quiet', ...stored.slice(1).map(() => 'noisy')]);
});

test('a sender with its share in memory can still send a heartbeat', async () => {
  const { url, writer, stall } = await openIntake({ senderBytes: 100_000, writerBytes: 1, waitMs: 60_000 });
  const resume = stall();
  const noisy = Array.from({ length: 10 }, () => answerOf(post(url, talk('noisy'))));
  expect(await Promise.race(noisy)).toEqual([429, '1']);
  const heartbeat = answerOf(post(url, heartbeatExport({ name: 'noisy' }, 0)));
  await expect.poll(() => writer.taken).toHaveLength(2);
  resume();
  expect(await heartbeat).toEqual([200, null]);
  await Promise.all(noisy);
});

test('what waits is bounded over all senders, and its room is given back', async () => {
  const { url, stall } = await openIntake({ totalBytes: 100_000, reserveBytes: 0, waitMs: 60_000 });
  const resume = stall();
  const replies = Array.from({ length: 10 }, (_, index) => answerOf(post(url, talk(`sender-${index}`))));
  expect(await Promise.race(replies)).toEqual([503, '1']);
  resume();
  await Promise.all(replies);
  expect(await answerOf(post(url, talk()))).toEqual([200, null]);
});

test('a sender is named from JSON or protobuf, gzipped or not, and otherwise by its address', () => {
  const attributes = pairs({ 'service.name': '天気', 'service.instance.id': 'one' });
  const message = { resourceSpans: [{ resource: { attributes } }] };
  const field = (tag: number, ...parts: Buffer[]) =>
    Buffer.concat([Buffer.of(tag, Buffer.concat(parts).length), ...parts]);
  const pair = (key: string, text: string) =>
    field(10, field(10, Buffer.from(key)), field(18, field(10, Buffer.from(text))));
  const protobuf = field(10, field(10, pair('service.name', '天気'), pair('service.instance.id', 'one')));
  for (const body of [Buffer.from(JSON.stringify(message, null, 2)), protobuf]) {
    expect(nameSender('::1', body, false)).toMatchObject({ label: '天気', instanceId: 'one' });
    expect(nameSender('::1', gzipSync(body), true)).toMatchObject({ label: '天気', instanceId: 'one' });
  }
  expect(nameSender('::1', Buffer.from('not gzip'), true)).toMatchObject({ label: '::1', instanceId: undefined });
});
