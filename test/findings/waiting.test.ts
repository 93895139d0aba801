/** The limits of patience, and what counts as work, on a fake clock. The default `--stall-after` is 30 s. */
import { expect, test } from 'vitest';
import { openPipeline } from '../collector/pipeline.js';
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
  task,
} from '../support/telemetry.js';

const [user, booking, billing] = [{ name: 'user' }, { name: 'booking' }, { name: 'billing' }];

/** `lagsMs` is how long each agent's heartbeats take to arrive. */
function openWorld(lagsMs: Record<string, number> = {}) {
  const pipeline = openPipeline();
  const open: TestSpan[] = [];
  let second = 0;
  const now = () => EPOCH_MS + second * 1000;
  async function begin(...spans: TestSpan[]) {
    open.push(...spans);
    for (const one of spans) await pipeline.ingest(progressExport(one, 0, [0, one.chunks.length]), now());
  }
  return {
    ...{ pipeline, begin, now },
    /** An open send whose executor has published these states. */
    async send(from, to, states: string[], more = {}) {
      const taskId = `t${open.length}`;
      const sides = call({ from, to, at: second * 1000, taskId, text: taskId, ...more });
      const executed = execution(
        sides.server,
        states.map((state) => statusUpdate(taskId, state)),
      );
      await begin(...sides.spans, ...(more.seenBy === 'client' ? [] : [executed]));
      return { ...sides, executed, taskId };
    },
    async work(under: TestSpan, name: string) {
      const place = { traceId: under.traceId, parentSpanId: under.spanId, startMs: now() };
      const work = span(under.emitter, { ...place, name, attributes: { 'a2ascope.kind': 'work' } });
      await begin(work);
      return work;
    },
    /** The findings at that second. */
    async at(untilSecond: number, each?: () => unknown) {
      for (; second < untilSecond; second++) {
        await each?.();
        for (const emitter of [user, booking, billing]) {
          await pipeline.ingest(
            heartbeatExport(
              emitter,
              second,
              { 'a2ascope.open': open.map(({ spanId }) => spanId) },
              now() - (lagsMs[emitter.name] ?? 0),
            ),
            now(),
          );
        }
        await pipeline.tick(now());
      }
      return (await pipeline.query('findFindings', {})).items;
    },
  };
}

test.each([
  ['silent', 30, { confidence: 'confirmed', summary: expect.stringContaining('no open work') }],
  [
    'seen only from outside',
    120,
    { confidence: 'suspected', summary: expect.stringContaining('only through its caller') },
  ],
  [
    'held up by its model',
    300,
    { confidence: 'confirmed', summary: expect.stringContaining('waiting for chat gpt-4o') },
  ],
])('a task that is %s is stuck after %i s', async (how, seconds, expected) => {
  const world = openWorld();
  const { executed } = await world.send(
    user,
    booking,
    ['working'],
    how.includes('outside') ? { seenBy: 'client', knowsCard: true, to: { ...booking, card: 'booking' } } : {},
  );
  if (how.includes('model')) await world.work(executed, 'chat gpt-4o');
  expect(await world.at(seconds - 1)).toEqual([]);
  expect(await world.at(seconds + 3)).toMatchObject([{ kind: 'task-stuck', agent: 'booking', ...expected }]);
});

test('an agent whose settled tasks show long pauses to be usual is given longer, also after a restart', async () => {
  const world = openWorld();
  const settled = Array.from({ length: 50 }, (_, index) => {
    const { spans, server } = call({
      from: user,
      to: booking,
      at: -50_000,
      tookMs: 40_000,
      taskId: `old${index}`,
      state: 'completed',
    });
    return [...spans, execution(server, [task(`old${index}`, 'working'), artifactUpdate(`old${index}`, 'Done')])];
  });
  await world.pipeline.ingest(spansExport(settled.flat()), world.now());
  await world.at(1);
  world.pipeline.restartMonitor();
  await world.send(user, booking, ['working']);
  expect(await world.at(58)).toEqual([]);
  expect(await world.at(64)).toMatchObject([{ kind: 'task-stuck' }]);
});

/** booking asks billing, which calls back. `around` gives the span under which each makes its call. */
async function ring(world, callback: string[], around = async (executed: TestSpan) => ({ under: executed })) {
  const first = await world.send(user, booking, ['submitted', 'working']);
  const second = await world.send(booking, billing, ['submitted', 'working'], await around(first.executed));
  await world.send(billing, booking, callback, await around(second.executed));
  return first;
}

test.each(['its parent', 'a2ascope.within'])(
  'a tool span that is open around a wait, known by %s, hides no deadlock',
  async (link) => {
    const world = openWorld();
    await ring(world, ['submitted'], async (executed) => {
      const tool = await world.work(executed, 'execute_tool ask');
      return link === 'its parent' ? { under: tool } : { under: executed, attributes: { [link]: [tool.spanId] } };
    });
    expect(await world.at(4)).toMatchObject([{ kind: 'deadlock', confidence: 'confirmed', agent: expect.any(String) }]);
  },
);

test('a ring from which work or progress can be reached is no deadlock', async () => {
  const [working, talking] = [openWorld(), openWorld()];
  await working.work((await ring(working, ['submitted'])).executed, 'chat gpt-4o');
  expect(await working.at(100)).toEqual([]);

  const { executed, taskId } = await ring(talking, ['submitted']);
  const speak = () => {
    const count = executed.chunks.push({ atMs: talking.now(), item: artifactUpdate(taskId, 'more ', true) });
    return talking.pipeline.ingest(progressExport(executed, count, [count - 1, count]), talking.now());
  };
  expect((await talking.at(100, speak)).filter(({ kind }) => kind === 'deadlock')).toEqual([]);
});

test('a ring in which a callee has shown no state is suspected, and confirmed after --stall-after', async () => {
  const world = openWorld();
  await ring(world, []);
  expect(await world.at(3)).toEqual([]);
  expect(await world.at(7)).toMatchObject([{ kind: 'deadlock', confidence: 'suspected' }]);
  expect(await world.at(33)).toMatchObject([{ kind: 'deadlock', confidence: 'confirmed', count: 1 }]);
});

test('a suspected ring is withdrawn when its callee turns out to be at work', async () => {
  const world = openWorld();
  const first = await world.send(user, booking, ['working']);
  const callback = await world.send(booking, booking, [], { under: first.executed });
  expect(await world.at(7)).toMatchObject([{ kind: 'deadlock', confidence: 'suspected' }]);
  await world.work(callback.executed, 'POST model:443');
  expect(await world.at(9)).toEqual([]);
  expect((await world.pipeline.query('findFindings', { status: 'withdrawn' })).items).toHaveLength(1);
});

test('a parent that waits for the push of a running child is not stuck', async () => {
  const world = openWorld();
  const parent = await world.send(user, booking, ['working']);
  const sent = call({ from: booking, to: billing, at: 10, under: parent.executed, taskId: 'child', state: 'working' });
  const child = execution(sent.server, [statusUpdate('child', 'working')]);
  await world.pipeline.ingest(spansExport(sent.spans), world.now());
  await world.begin(child);
  await world.work(child, 'chat gpt-4o');
  expect(await world.at(200)).toEqual([]);
  expect(await world.at(305)).toMatchObject([{ kind: 'task-stuck', agent: 'billing' }]);
});

test('a call that has waited behind an ordinary request is not stuck the moment that request gives up', async () => {
  const world = openWorld();
  const request = root(booking, 0, 40_000);
  await world.begin(request);
  const asked = await world.send(booking, billing, ['working'], { under: request, tookMs: 40_000 });
  await world.work(asked.executed, 'chat gpt-4o');
  await world.at(1);
  await world.send(user, booking, []);
  expect(await world.at(40)).toEqual([]);
  await world.pipeline.ingest(spansExport([request, ...asked.spans, asked.executed]), world.now());
  const stuck = async (second: number) => (await world.at(second)).filter(({ kind }) => kind === 'task-stuck');
  expect(await stuck(65)).toEqual([]);
  expect(await stuck(75)).toMatchObject([{ agent: 'booking' }]);
});

test('a callback closes its ring, although slow heartbeats make the call that it serves look younger', async () => {
  const world = openWorld({ booking: 300 });
  const first = await world.send(user, booking, ['submitted', 'working']);
  const asked = await world.send(booking, billing, ['submitted', 'working'], { under: first.executed, at: 100 });
  await world.send(billing, booking, ['submitted'], { under: asked.executed, at: 110 });
  expect(await world.at(5)).toMatchObject([{ kind: 'deadlock', agent: 'billing' }]);
});
