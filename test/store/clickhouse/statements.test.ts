/** What ClickHouse makes of our SQL, of several collectors at once, and of a failure between two statements. */

import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { BUCKET_WIDTHS_MS } from '../../../collector/src/model/buckets.js';
import { parseSearch } from '../../../collector/src/model/tokeniser.js';
import { isIn, list, name, sql, wellFormed } from '../../../collector/src/store/clickhouse/sql.js';
import { type ClickHouseStore, openClickHouseStore } from '../../../collector/src/store/clickhouse/store.js';
import { isWrongSetUp } from '../../../collector/src/store/faults.js';
import { canRunClickHouse, sharedClickHouse } from '../clickhouse-engine.js';
import {
  ALL_TIME,
  AT,
  addTraces,
  allPages,
  batch,
  citation,
  conversation,
  drain,
  figures,
  finding,
  heartbeat,
  judge,
  logRecord,
  metric,
  spanRecord,
} from '../things.js';

describe.runIf(canRunClickHouse())('ClickHouse', () => {
  const clickHouse = sharedClickHouse();

  /** That many stores, opened at once on one new database. */
  async function openStores(count = 1) {
    const { settings, drop } = clickHouse.newDatabase();
    const open = async () => {
      const store = await openClickHouseStore(settings);
      onTestFinished(() => store.close());
      return store;
    };
    onTestFinished(async () => void (await drop()));
    return Object.assign(await Promise.all(Array.from({ length: count }, open)), { open });
  }

  /** Has `before` run ahead of each of the store's inserts into the table. Returns what ends that. */
  function intercept({ connection }: ClickHouseStore, table: string, before: () => Promise<unknown>) {
    const insert = connection.insert.bind(connection);
    const spy = vi.spyOn(connection, 'insert').mockImplementation(async (into, rows) => {
      if (into === table && rows.length > 0) await before();
      return insert(into, rows);
    });
    return () => spy.mockRestore();
  }

  const crash = () => Promise.reject(new Error('crashed'));

  /** Holds the store's insert into the table, from `reached` until `release`. */
  function hold(store: ClickHouseStore, table: string) {
    const gate: { reached?: Promise<void>; release?: () => void } = {};
    const released = new Promise<void>((resolve) => Object.assign(gate, { release: resolve }));
    gate.reached = new Promise((resolve) => intercept(store, table, async () => resolve() ?? released));
    return gate;
  }

  const SYNTAX = [
    "'",
    '"',
    '`',
    '\\',
    '\0',
    '\n',
    '\ud83d',
    '\ude00',
    '--',
    '/*',
    ';',
    '\\x',
    '{a:b}',
    '$&',
    ' FORMAT CSV',
    '\\N',
  ];
  const texts = fc.array(
    fc.oneof(fc.string({ unit: 'binary' }), fc.string({ unit: fc.constantFrom(...SYNTAX, 'a') })),
    { minLength: 1, maxLength: 30, size: 'max' },
  );

  test('any text is the same in a statement, in a row and in an answer', async () => {
    const [{ connection }] = await openStores();
    let round = 0;
    const holds = fc.asyncProperty(texts, async (values) => {
      const expected = values.map(wellFormed);
      const bytes = expected.map((text) => Buffer.from(text).toString('hex').toUpperCase());
      const literals = sql`[${list(values)}]`;
      expect(
        await connection.select(sql`SELECT ${literals} AS texts, arrayMap(one -> hex(one), texts) AS bytes`),
      ).toEqual([{ texts: expected, bytes }]);
      await connection.insert(
        'meta',
        values.map((text) => ({ name: text, number: -++round })),
      );
      const isMine = sql`number < ${values.length - round} AND ${isIn(sql`name`, values)}`;
      expect(
        await connection.values(sql`SELECT name FROM ${connection.table('meta')} WHERE ${isMine} ORDER BY number DESC`),
      ).toEqual(expected);
    });
    await fc.assert(holds, { seed: 1, numRuns: 60 });
  });

  test("numbers, names and lists far past the server's limits on a query are handled", async () => {
    const [store] = await openStores();
    expect(await store.connection.values(sql`SELECT 1-${-2}`)).toEqual([3]);
    expect(() => sql`${Number.NaN}`).toThrow(RangeError);
    expect(() => name('a`; DROP')).toThrow(RangeError);
    const [traceId] = await addTraces(store, 1);
    const many = Array.from({ length: 60_000 }, (_, index) => String(index));
    expect(await store.getTraces([...many, traceId])).toMatchObject([{ traceId }]);
    expect((await store.findConversations({ agent: "'".repeat(300_000) }, { limit: 1 })).items).toEqual([]);
  });

  test('a batch that several collectors are given at once counts once', async () => {
    const stores = await openStores(3);
    const spans = [spanRecord(), spanRecord()];
    const logs = [logRecord('loose'), logRecord('traced', { traceId: spans[0].traceId })];
    const sent = batch({ spans, logs, metrics: [metric('depth', AT, 1)] });
    // Each has seen that nothing is stored before any of them stores it.
    const gates = stores.map((store) => hold(store, 'records'));
    const appending = stores.map((store, index) => store.append(sent, AT + index));
    await Promise.all(gates.map(({ reached }) => reached));
    for (const { release } of gates) release();
    await Promise.all(appending);

    const [monitor] = stores;
    const traceIds = await drain(monitor);
    expect(await monitor.getStatus()).toEqual({ spans: 2, backlog: 0, judging: 0 });
    expect(await monitor.measureTraces(traceIds)).toMatchObject({ spans: 2, logs: 1 });
    expect(await monitor.getTraces([spans[0].traceId])).toMatchObject([
      { spans: [{ arrivedMs: AT }], logs: { length: 1 } },
    ]);
    expect((await allPages((page) => monitor.findLogs({}, page), 1)).map(({ body }) => body).sort()).toEqual([
      'loose',
      'traced',
    ]);
    expect((await monitor.findMetrics(ALL_TIME, { limit: 5 })).items).toMatchObject([{ points: { length: 1 } }]);
    await monitor.removeTraces(traceIds, 'expired', AT);
    expect(await monitor.getStatus()).toMatchObject({ spans: 0 });
  });

  test('a batch that is committed late is read, after the backlog that was counted before it', async () => {
    const [monitor, slow] = await openStores(2);
    const gate = hold(slow, 'feed');
    const late = addTraces(slow, 1);
    await gate.reached;
    const read = await addTraces(monitor, 1);
    expect(await drain(monitor)).toEqual(read);
    const counted = await addTraces(monitor, 250);
    expect(await monitor.getBacklog()).toBe(250);
    gate.release();
    await late;
    const feed = await monitor.readFeed(1);
    await monitor.saveCursor(feed.cursor);
    expect([feed.traceIds, await drain(monitor)]).toEqual([counted, await late]);
  });

  test('a batch that was stored but not put on the feed is refused, and its retry elsewhere is read', async () => {
    const [first, second] = await openStores(2);
    const sent = batch({ spans: [spanRecord()], logs: [heartbeat('a', 1)] });
    intercept(first, 'feed', crash);
    await expect(first.append(sent, AT)).rejects.toThrow('crashed');
    expect(await second.getInstances('all')).toEqual([]);
    await second.append(sent, AT + 1);
    expect([await drain(second), (await second.getStatus()).spans]).toEqual([[sent.spans[0].traceId], 1]);
  });

  test('a slow collector cannot undo a later heartbeat or an exit, nor a slow monitor a heartbeat', async () => {
    const [slow, quick] = await openStores(2);
    const hear = (store: ClickHouseStore, atMs: number, ...logs) => store.append(batch({ logs }), AT + atMs);
    await hear(quick, 0, heartbeat('c', 1));
    const gate = hold(slow, 'instances');
    const held = [hear(slow, 9, heartbeat('a', 1), heartbeat('b', 7)), slow.markSilent('c', AT)];
    await expect
      .poll(() => vi.mocked(slow.connection.insert).mock.calls.filter(([table]) => table === 'instances'))
      .toHaveLength(2);
    await hear(quick, 1, heartbeat('a', 2), heartbeat('b', 0, { 'a2ascope.exit': 'crash' }), heartbeat('c', 1));
    gate.release();
    await Promise.all(held);
    expect(await quick.getInstances({ heardSinceMs: AT + 60_000 })).toMatchObject([
      { sequence: 2 },
      { exit: 'crash' },
      { silent: false },
    ]);
  });

  test('a record that lands just after its deletion is removed again', async () => {
    const [monitor, slow] = await openStores(2);
    const [traceId] = await addTraces(monitor, 1);
    const gate = hold(slow, 'records');
    const appending = slow.append(batch({ spans: [spanRecord({ traceId })] }), AT);
    await gate.reached;
    await monitor.removeTraces([traceId], 'deleted', AT);
    gate.release();
    await appending;
    await drain(monitor);
    expect([await monitor.getTraces([traceId]), await monitor.isErasing()]).toEqual([[], true]);
  });

  test.each(['traces', 'texts', 'shares', 'rollups'])(
    'a derivation that fails at %s leaves nothing behind the next',
    async (table) => {
      const [store] = await openStores();
      const [id] = await addTraces(store, 1);
      const derive = (callee: string) =>
        store.saveDerived([
          conversation([{ id, calls: [figures({ callee })], searchTexts: [{ text: callee, spans: [] }] }]),
        ]);
      await derive('first');
      for (const callee of ['second', 'third']) {
        const restore = intercept(store, table, crash);
        await expect(derive(callee)).rejects.toThrow('crashed');
        restore();
      }
      await derive('third');
      const rollups = await store.findRollups(BUCKET_WIDTHS_MS.map((widthMs) => ({ widthMs, ...ALL_TIME })));
      expect(rollups).toMatchObject(BUCKET_WIDTHS_MS.map(() => ({ callee: 'third', tally: { calls: 1 } })));
      const found = ['first', 'second', 'third'].map((q) =>
        store.findConversations({ phrases: parseSearch(q) }, { limit: 1 }),
      );
      expect((await Promise.all(found)).map(({ items }) => items.length)).toEqual([0, 0, 1]);
    },
  );

  test('what a former monitor writes late replaces nothing that its successor has written', async () => {
    const [former, successor] = await openStores(2);
    const evidence = [citation((await addTraces(former, 1))[0])];
    await judge(former, finding('f', { evidence }));
    await judge(successor, finding('f', { summary: 'new' }));
    await judge(former, finding('f', { summary: 'late' }));
    expect(await successor.getFindings({ ids: ['f'] })).toMatchObject([{ summary: 'new', evidence }]);
  });

  test('reading an empty feed, an unchanged trace and retention with nothing to do write nothing', async () => {
    const [store] = await openStores();
    const derived = [conversation([{ id: (await addTraces(store, 1))[0], calls: [figures()] }])];
    await drain(store);
    await store.saveDerived(derived);
    const spies = (['insert', 'run', 'runEverywhere'] as const).map((method) => vi.spyOn(store.connection, method));
    await store.saveDerived(derived);
    const answers = [await store.readFeed(1), await store.removeHistory(1), await store.removeKnowledge(1, [])];
    expect([...answers, await store.removeLooseRecords(1), await store.reclaimSpace()]).toEqual([null, 0, 0, 0, true]);
    expect(spies.flatMap(({ mock }) => mock.calls.filter(([, rows]) => rows?.length !== 0))).toEqual([]);
  });

  test('spans that are asked for together are read in one query, and each caller gets its own', async () => {
    const [store] = await openStores();
    const [first, second] = [spanRecord(), spanRecord()];
    const spans = [first, second, spanRecord({ traceId: first.traceId })];
    await store.append(batch({ spans }), AT);
    const select = vi.spyOn(store.connection, 'select');
    const asked = [...spans, { traceId: second.traceId, spanId: first.spanId }];
    const read = await Promise.all(asked.map(({ traceId, spanId }) => store.getSpans(traceId, [spanId])));
    expect(read.map((one) => one.spans)).toMatchObject([...spans.map((span) => [span]), []]);
    expect(select).toHaveBeenCalledOnce();
  });

  test('a newer format and a database of something else are refused', async () => {
    const stores = await openStores();
    const { connection } = stores[0];
    const refusal = () =>
      stores.open().then(
        () => 'opened',
        (error) => isWrongSetUp(error) && error.message,
      );
    await connection.insert('meta', [{ name: 'format', number: 2 }]);
    expect(await refusal()).toMatch(/format version .* is 2, and this a2ascope reads up to 1/);
    for (const table of [connection.table('meta'), connection.local('meta')])
      await connection.runEverywhere(() => sql`DROP TABLE IF EXISTS ${table}`);
    expect(await refusal()).toMatch(/not a2ascope's/);
  });
});
