import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openPipeline } from '../collector/pipeline.js';
import { EPOCH_MS } from '../support/telemetry.js';
import { type Step, simulate } from './simulation.js';

const tenths = (mostMs: number) => fc.nat(mostMs / 100).map((count) => count * 100);
const steps = (depth: number): fc.Arbitrary<Step[]> =>
  fc.array(
    fc.oneof(
      fc.record({ think: tenths(3000) }),
      fc.record({ model: tenths(7000) }),
      ...(depth > 0 ? [{ weight: 2, arbitrary: fc.record({ ask: fc.nat(11), steps: steps(depth - 1) }) }] : []),
    ),
    { maxLength: 2 },
  );
const worlds = fc.record({
  agents: fc.array(
    fc.record({ workers: fc.constantFrom(1, 1, 2, 3), skewMs: fc.integer({ min: -90_000, max: 90_000 }) }),
    { minLength: 1, maxLength: 4 },
  ),
  requests: fc.array(fc.record({ atMs: tenths(4000), ask: fc.nat(11), steps: steps(2) }), {
    minLength: 1,
    maxLength: 4,
  }),
  delaysMs: fc.array(fc.nat(3000), { minLength: 1, maxLength: 12 }),
});

const SIMULATED_MS = 50_000;

test('a deadlock is found exactly when simulated agents stop for good, under late and reordered telemetry', {
  timeout: 600_000,
}, async () => {
  const outcomes = { deadlocked: 0, finished: 0 };
  let runs = 0;
  const property = fc.asyncProperty(worlds, async (world) => {
    const { deliveries, unfinishedCallIds, isAtRest } = simulate(world, SIMULATED_MS);
    fc.pre(isAtRest);
    const pipeline = openPipeline();
    // Under load, the monitor puts off traces of which more is to come.
    if (runs++ % 2 === 1) Object.defineProperty(pipeline.monitor(), 'isBusy', { get: () => true, set() {} });
    for (let nowMs = EPOCH_MS; nowMs <= EPOCH_MS + SIMULATED_MS; nowMs += 500) {
      while (deliveries[0]?.atMs <= nowMs) await pipeline.ingest(deliveries[0].request, deliveries.shift().atMs);
      await pipeline.tick(nowMs);
    }
    const lists = await Promise.all(
      [undefined, 'withdrawn' as const].map((status) => pipeline.query('findFindings', { grouped: false, status })),
    );
    const live = lists
      .flatMap(({ items }) => items)
      .filter(({ kind }) => ['deadlock', 'task-stuck', 'agent-down'].includes(kind));
    const conversations = await pipeline.conversations();
    await pipeline.close();

    for (const finding of live) {
      expect(finding).toMatchObject({ kind: 'deadlock', confidence: 'confirmed', status: 'open' });
      expect(unfinishedCallIds).toEqual(expect.arrayContaining(finding.ring.map(({ callId }) => callId)));
    }
    const deadlocks = conversations.flatMap(({ findings }) => findings.filter(({ kind }) => kind === 'deadlock'));
    const cited = new Set(deadlocks.flatMap(({ evidence }) => evidence.map(({ callId }) => callId)));
    expect([...cited].sort()).toEqual(unfinishedCallIds.sort());
    outcomes[live.length > 0 ? 'deadlocked' : 'finished']++;
  });
  await fc.assert(property, {
    seed: Number(process.env.TEST_SEED ?? 1),
    numRuns: Number(process.env.TEST_RUNS ?? 40),
    endOnFailure: true,
  });
  expect(Math.min(outcomes.deadlocked, outcomes.finished)).toBeGreaterThan(3);
});
