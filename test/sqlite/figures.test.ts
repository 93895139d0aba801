import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { BUCKET_WIDTHS_MS, floorTo } from '../../collector/src/model/buckets.js';
import { groupBy } from '../../collector/src/model/collections.js';
import { mergeLatencies, packLatencies, unpackLatencies } from '../../collector/src/model/latencies.js';
import { sumTallies, tallyOf } from '../../collector/src/model/tally.js';
import { findRollups } from '../../collector/src/store/sqlite/figures.js';
import { callOf, derivedOf, dice, idOf, openRows } from './derived-rows.js';

const [NARROWEST_MS, , WIDEST_MS] = BUCKET_WIDTHS_MS;
const always = (widthMs: number) => [{ widthMs, fromMs: 0, toMs: 1e14 }];

test('packed latencies give back every time and count exactly', () => {
  const ms = fc
    .double({ min: -1e13, max: 1e13, noNaN: true })
    .map((any) => Number(Number(any.toFixed(2)).toPrecision(3)) + 0);
  const edges = fc.constantFrom(0, 0.01, 0.1, 0.999, 1, 9.99, 10, 100, 999, 1000, 1e6);
  const entries = fc.uniqueArray(fc.tuple(fc.oneof(ms, edges), fc.integer({ min: 1, max: 200_000 })), {
    selector: ([time]) => time,
  });
  fc.assert(
    fc.property(entries, (list) => {
      expect(unpackLatencies(mergeLatencies([packLatencies(list)]))).toEqual(new Map(list));
    }),
    { seed: 1, numRuns: 200 },
  );
});

test('rollups of every width and sum equal a count of the calls, as those change, move and expire', async () => {
  const { store, save, count } = openRows();
  const roll = dice(2);
  const current = new Map();
  const removed = new Set();
  const made = (number: number) =>
    callOf(number, {
      startMs: roll(2) * WIDEST_MS + roll(2) * 300_000 + roll(20_000),
      ...{ caller: roll(2) ? null : 'b', callee: roll(8) ? 'a' : 'b', isSend: roll(5) > 0 },
      ...{ durationMs: roll(9) ? roll(1e6) / 100 : null, errorType: roll(4) ? null : `"error" ${roll(2)}` },
    });
  const byKey = (items, keyOf, sum) => new Map([...groupBy(items, keyOf)].map(([key, own]) => [key, sum(own)]));
  const sumOf = (rollups) => sumTallies(rollups.map(({ tally }) => tally));
  const pairOf = ({ caller, callee }) => `${caller} ${callee}`;

  for (let round = 0; round < 12; round++) {
    const changed = [...new Set(Array.from({ length: 20 }, () => 1 + roll(60)))].filter((one) => !removed.has(one));
    for (const number of changed) {
      const kept = current.get(number) ?? [];
      current.set(
        number,
        Array.from({ length: roll(30) }, (_, index) => (roll(2) && kept[index]) || made(index)),
      );
    }
    save(changed.map((number) => derivedOf(number, { calls: current.get(number) })));
    removed.add(changed[0]);
    await store.removeTraces([idOf(changed[0])], 'expired', 1);

    const calls = [...current.values()].flat();
    for (const widthMs of BUCKET_WIDTHS_MS) {
      for (const [sumBy, keyOf] of [
        [undefined, (one) => `${floorTo(one.startMs, widthMs)} ${pairOf(one)}`],
        ['pair', pairOf],
        [{ stepMs: 3 * widthMs }, (one) => floorTo(one.startMs, 3 * widthMs)],
      ]) {
        const rollups = await store.findRollups(always(widthMs), { sumBy });
        expect(byKey(rollups, keyOf, sumOf)).toEqual(byKey(calls, keyOf, tallyOf));
      }
    }
    const bounds = (own) => [
      Math.min(...own.map(({ startMs }) => startMs)),
      Math.max(...own.map(({ startMs }) => startMs)),
    ];
    expect(byKey(await store.getPairs(), pairOf, ([{ firstMs, lastMs }]) => [firstMs, lastMs])).toEqual(
      byKey(calls, pairOf, bounds),
    );
  }
  expect(count('folded_latencies')).toBeGreaterThan(0);
  while (await store.removeHistory(2));
  expect(['rollups', 'folded_latencies', 'bucket_stamps'].map(count)).toEqual([0, 0, 0]);
  expect(await store.getPairs()).toEqual([]);
});

test('a bucket that expired before its calls starts again from all of them', async () => {
  const { store, save } = openRows();
  const tally = { provider: null, model: 'm', calls: 1, uncounted: 0, input: 5, output: 1 };
  const used = (startMs: number) => [
    {
      startMs,
      agent: 'a',
      inCall: true,
      caller: null,
      tally: { ...tally, cacheRead: 0, cacheWrite: 0, listNanoUsd: 0, unlisted: 6 },
    },
  ];
  save([derivedOf(1, { calls: [callOf(1)], usage: used(0) })]);
  while (await store.removeHistory(2));
  save([derivedOf(2, { calls: [callOf(2)] })]);
  save([derivedOf(1, { calls: [callOf(1, { durationMs: 7 })], usage: used(NARROWEST_MS) })]);
  for (const widthMs of BUCKET_WIDTHS_MS) {
    expect(await store.findRollups(always(widthMs))).toMatchObject([
      { tally: tallyOf([callOf(2), callOf(1, { durationMs: 7 })]) },
    ]);
    expect(await store.findUsage(always(widthMs))).toMatchObject([{ tally }]);
  }
});

test('a step reads no other calls, writes nothing that is the same, and has a chart read only its own bucket again', () => {
  const { database, save } = openRows();
  const one = (number: number) =>
    derivedOf(number, {
      ...{ texts: ['words'], joinKeys: [`task:${number}`] },
      calls: [callOf(1, { startMs: (number % 50) * NARROWEST_MS })],
    });
  save(Array.from({ length: 300 }, (_, index) => one(index + 1)));
  const chart = () => findRollups(database, always(NARROWEST_MS), { sumBy: { stepMs: NARROWEST_MS } });
  const before = chart();

  const changes = () => database.ids('SELECT total_changes() AS id')[0];
  const written = changes();
  save([one(7)]);
  expect(changes()).toBe(written);

  const all = vi.spyOn(database, 'all');
  save([one(301)]);
  expect(all.mock.results.flatMap(({ value }) => value).length).toBeLessThan(5);
  expect(chart().filter((rollup) => !before.includes(rollup))).toMatchObject([{ tally: { calls: 7 } }]);
});

test('traces are found by their keys before and after those move to the large table, until they are removed', async () => {
  const { store, save, count } = openRows();
  const many = Array.from({ length: 17_000 }, (_, index) => `message:${index}`);
  save([derivedOf(1, { joinKeys: many })]);
  save([derivedOf(2, { joinKeys: ['message:5'] })]);
  expect(['trace_keys', 'recent_keys'].map(count)).toEqual([many.length, 1]);
  expect(await store.findRelatedTraces([], ['message:5'])).toEqual([idOf(1), idOf(2)]);
  await store.removeTraces([idOf(1), idOf(2)], 'expired', 1);
  expect(['trace_keys', 'recent_keys', 'key_lists', 'search_zones', 'conversation_agents'].map(count)).toEqual([
    0, 0, 0, 0, 0,
  ]);
});
