/** What the monitor puts off, on a fake clock. Work is counted and not timed. */
import { expect, test, vi } from 'vitest';
import { readStatus } from '../../collector/src/monitor/put-off.js';
import { heartbeatExport, progressExport, spansExport } from '../support/otlp-json.js';
import {
  artifactUpdate,
  call,
  EPOCH_MS,
  execution,
  root,
  span,
  statusUpdate,
  type TestSpan,
} from '../support/telemetry.js';
import { openPipeline } from './pipeline.js';

const [user, booking, billing] = [{ name: 'user' }, { name: 'booking' }, { name: 'billing' }];
const BEAT_MS = 500;

function openWorld() {
  const pipeline = openPipeline();
  const saved = vi.spyOn(pipeline.store, 'saveDerived');
  const open: TestSpan[] = [];
  const world = {
    pipeline,
    at: 0,
    derived: () => saved.mock.calls.flat(2).flatMap(({ traces }) => traces),
    backlog: async () => (await readStatus(pipeline.store)).backlog,
    findings: async () => (await pipeline.query('findFindings', {})).items.map(({ kind }) => kind),
    send: (spans: TestSpan[]) => pipeline.ingest(spansExport(spans), EPOCH_MS + world.at),
    report: (one: TestSpan, sequence: number, chunks: [number, number]) =>
      pipeline.ingest(progressExport(one, sequence, chunks), EPOCH_MS + world.at),
    /** An open send whose executor has published these states. */
    async begin(from, to, states: string[], more = {}) {
      const taskId = `t${open.length}`;
      const { spans, server } = call({ from, to, at: world.at, taskId, text: taskId, ...more });
      const executed = execution(
        server,
        states.map((state) => statusUpdate(taskId, state)),
      );
      for (const one of [...spans, executed]) {
        open.push(one);
        await world.report(one, 0, [0, one.chunks.length]);
      }
      return Object.assign(executed, { taskId });
    },
    /** Finished spans that make a trace long. */
    padding: (under: TestSpan, count: number) =>
      Array.from({ length: count }, () => span(under.emitter, { traceId: under.traceId, parentSpanId: under.spanId })),
    async beats(count: number, each?: (beat: number) => unknown) {
      for (let beat = 0; beat < count; beat++, world.at += BEAT_MS) {
        await each?.(beat);
        const nowMs = EPOCH_MS + world.at;
        const attributes = { 'a2ascope.open': open.map(({ spanId }) => spanId) };
        for (const emitter of open.length > 0 && world.at % 2000 === 0 ? [user, booking, billing] : [])
          await pipeline.ingest(heartbeatExport(emitter, world.at, attributes, nowMs), nowMs);
        await pipeline.tick(nowMs);
      }
    },
  };
  return world;
}

type World = ReturnType<typeof openWorld>;

/** Each grows on every beat, and then says how much of it the store was given, in all and at the last. */
const GROWTHS: Record<string, (world: World, beats: number) => Promise<() => number[]>> = {
  async trace(world, beats) {
    const top = root(user, 0, 10);
    await world.beats(beats, (beat) => world.send(beat === 0 ? [top] : world.padding(top, 40)));
    return () => world.derived().map(({ summary }) => summary.spanCount);
  },
  async conversation(world, beats) {
    const turn = () => call({ from: user, to: booking, at: world.at, contextId: 'chat' }).spans;
    await world.beats(beats, () => world.send(Array.from({ length: 12 }, turn).flat()));
    return () => world.derived().map(() => 1);
  },
  async stream(world, beats) {
    const chunks = Array.from({ length: beats * 150 }, (_, index) => artifactUpdate('t', 'word ', index > 0));
    const { server } = call({ from: user, to: booking, at: 0, method: 'SendStreamingMessage', taskId: 't' });
    await world.beats(beats, (beat) => {
      const news = chunks.slice(beat * 150, (beat + 1) * 150);
      const { body, signal } = progressExport({ ...server, chunks: [] }, beat, [0, 0], {
        'a2ascope.task.state': 'working',
      });
      const fields = (item, index) => [
        { key: 'index', value: { intValue: beat * 150 + index } },
        { key: 'body', value: { stringValue: JSON.stringify(item) } },
      ];
      const values = news.map((item, index) => ({ kvlistValue: { values: fields(item, index) } }));
      body.resourceLogs[0].scopeLogs[0].logRecords[0].body = { arrayValue: { values } };
      return world.pipeline.ingest({ signal, body }, EPOCH_MS + world.at);
    });
    return () => world.derived().flatMap(({ searchTexts }) => searchTexts.map(({ text }) => text.length));
  },
};

test.each(Object.keys(GROWTHS))('a %s ten times as long is about ten times the work', async (shape) => {
  async function work(beats: number) {
    const world = openWorld();
    const amounts = await GROWTHS[shape](world, beats);
    await world.beats(6);
    expect(await world.backlog()).toBe(0);
    expect(world.pipeline.warnings).toEqual([]);
    return amounts().reduce((sum, amount) => sum + amount, 0);
  }
  // Deriving it on every beat would be 90 times the work. The short one gains a little from the beats being coarse.
  const ratio = (await work(100)) / (await work(10));
  expect(ratio).toBeGreaterThan(5);
  expect(ratio).toBeLessThan(15);
});

async function withTurnPutOff() {
  const world = openWorld();
  const turn = (more = {}) => call({ from: user, to: booking, at: world.at, contextId: 'chat', ...more });
  const first = turn();
  await world.beats(1, () => world.send([...first.spans, ...world.padding(first.server, 1000)]));
  await world.beats(1, () => world.send(turn().spans));
  const callCounts = async () =>
    (await world.pipeline.query('findConversations', {})).items.map((one) => one.callCount);
  expect([await callCounts(), await world.backlog()]).toEqual([[1], 1]);
  return { world, turn, callCounts };
}

test('what is put off counts as backlog, and is derived once its conversation pauses', async () => {
  const { world, callCounts } = await withTurnPutOff();
  await world.beats(2);
  expect([await callCounts(), await world.backlog()]).toEqual([[2], 0]);
});

test('what is put off survives a crash', async () => {
  const { world, callCounts } = await withTurnPutOff();
  world.pipeline.restartMonitor();
  await world.beats(1);
  expect([await callCounts(), await world.backlog()]).toEqual([[2], 0]);
});

test('what is put off is derived before a conversation is changed', async () => {
  const { world, callCounts } = await withTurnPutOff();
  expect(await world.pipeline.monitor().whileStopped(callCounts)).toEqual([2]);
});

test('a conversation that only shares an id with a long one does not wait for it', async () => {
  const { world, turn, callCounts } = await withTurnPutOff();
  await world.beats(1, () => world.send(turn({ to: billing }).spans));
  expect(await callCounts()).toHaveLength(2);
});

/** An open conversation that would rest for 12 s, and has news on every beat. */
async function withLongConversation(world: World) {
  const executed = await world.begin(user, billing, ['working']);
  await world.beats(1, () => world.send(world.padding(executed, 3000)));
  return { executed, grow: () => world.send(world.padding(executed, 1)) };
}

/** Each has one worker, which is held by a task that waits on the other. */
async function jam(world: World) {
  const [left, right] = [{ name: 'left' }, { name: 'right' }];
  const outer = await world.begin(user, booking, ['submitted', 'working']);
  const inner = await world.begin(booking, left, ['submitted', 'working'], { under: outer });
  const innermost = await world.begin(left, right, ['submitted', 'working'], { under: inner });
  await world.begin(right, booking, ['submitted'], { under: innermost });
}

test('a deadlock is found within five seconds beside a long conversation', async () => {
  const world = openWorld();
  const { grow } = await withLongConversation(world);
  await jam(world);
  await world.beats(10, grow);
  expect(await world.findings()).toEqual(['deadlock']);
});

test('a ring is no deadlock when a worker that will come free is in what is put off', async () => {
  const world = openWorld();
  const { executed, grow } = await withLongConversation(world);
  await world.begin(billing, booking, ['submitted', 'working'], { under: executed });
  await jam(world);
  await world.beats(14, grow);
  expect(await world.findings()).toEqual([]);
});

test('a task whose progress is put off is not stuck', async () => {
  const world = openWorld();
  world.pipeline.monitor().configure({ stallAfterMs: 3000, thresholds: {}, breakDeadlocks: false });
  const { executed } = await withLongConversation(world);
  await world.beats(20, (beat) => {
    executed.chunks.push({ atMs: EPOCH_MS + world.at, item: artifactUpdate(executed.taskId, 'more ', beat > 0) });
    return world.report(executed, beat + 1, [beat + 1, beat + 2]);
  });
  expect(await world.findings()).toEqual([]);
  await world.beats(14);
  expect(await world.findings()).toEqual(['task-stuck']);
});

test('a fault elsewhere is found while a long conversation goes on', async () => {
  const world = openWorld();
  const { grow } = await withLongConversation(world);
  await world.send(call({ from: user, to: booking, at: world.at, taskId: 'other', state: 'failed' }).spans);
  await world.beats(16, grow);
  expect(await world.findings()).toEqual(['task-failed']);
});

test('under load a trace is derived once it is whole, with a few calls to the store for all', async () => {
  const world = openWorld();
  const calls = Array.from({ length: 500 }, () => call({ from: user, to: booking, at: 0 }));
  await world.beats(1, () => world.send(calls.map(({ server }) => server)));
  expect(await world.backlog()).toBe(500);
  const { store } = world.pipeline;
  const spies = Object.keys(store).map((name) => vi.spyOn(store, name as keyof typeof store));
  await world.beats(1, () => world.send(calls.map(({ client }) => client)));
  expect(spies.flatMap((spy) => spy.mock.calls).length).toBeLessThan(40);
  expect(world.derived()).toHaveLength(500);
  expect(await readStatus(store)).toMatchObject({ backlog: 0, judging: 0 });
});

test('under load a fault is still found among healthy calls, and a later success still resolves it', async () => {
  const world = openWorld();
  const healthy = (to) => Array.from({ length: 200 }, () => call({ from: user, to, at: world.at }).spans).flat();
  const failed = call({ from: user, to: billing, at: 0, taskId: 't', state: 'failed' });
  await world.beats(1, () => world.send([...healthy(booking), ...failed.spans]));
  await world.beats(12);
  const statuses = async () => (await world.pipeline.store.countFindings()).map(({ kind, status }) => [kind, status]);
  expect(await statuses()).toEqual([['task-failed', 'open']]);
  await world.beats(1, () => world.send(healthy(billing)));
  expect(await statuses()).toEqual([['task-failed', 'resolved']]);
});

test('turns of one conversation that all waited in vain for their other sides are derived only a few times', async () => {
  const world = openWorld();
  const turn = (at) => call({ from: user, to: booking, at, contextId: 'chat', seenBy: 'client' }).spans;
  await world.beats(1, () => world.send(Array.from({ length: 1600 }, (_, at) => turn(at)).flat()));
  await world.beats(5);
  expect(await world.backlog()).toBe(0);
  // In steps of one size it would be over eight times each.
  expect(world.derived().length / 1600).toBeLessThan(4);
});

test('under load a note is stored without holding its conversation for late telemetry', async () => {
  const world = openWorld();
  const attributes = { 'session.id': 'one' };
  const turns = [0, 1].map((turn) =>
    call({ from: user, to: billing, at: 200 * turn, contextId: `c${turn}`, text: `turn ${turn}`, attributes }),
  );
  const others = Array.from({ length: 250 }, () => call({ from: user, to: booking, at: 0 }));
  await world.beats(1, () => world.send([...turns, ...others].flatMap(({ spans }) => spans)));
  const { store } = world.pipeline;
  expect(await store.getFindings({ traceIds: [turns[1].client.traceId] })).toMatchObject([
    { kind: 'context-lost', isNote: true, status: 'open' },
  ]);
  expect(await readStatus(store)).toMatchObject({ backlog: 0, judging: 0 });
});

test('of a flood of waiting verdicts only some are held in memory, and every one is given in the end', async () => {
  const world = openWorld();
  const failing = () => call({ from: user, to: billing, at: 0, taskId: crypto.randomUUID(), state: 'failed' });
  await world.beats(1, () => world.send(Array.from({ length: 600 }, failing).flatMap(({ spans }) => spans)));
  await world.beats(24);
  expect(await world.pipeline.store.countFindings()).toMatchObject([{ kind: 'task-failed', count: 600 }]);
  expect(world.derived()).toHaveLength(700);
  expect(await readStatus(world.pipeline.store)).toMatchObject({ backlog: 0, judging: 0 });
});
