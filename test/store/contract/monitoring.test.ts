import { expect, test } from 'vitest';
import { BUCKET_WIDTHS_MS } from '../../../collector/src/model/buckets.js';
import { sumTallies, tallyOf } from '../../../collector/src/model/tally.js';
import { parseSearch } from '../../../collector/src/model/tokeniser.js';
import { newTraceId } from '../../support/telemetry.js';
import {
  ALL_TIME,
  AT,
  AWKWARD,
  addTraces,
  allPages,
  batch,
  conversation,
  drain,
  figures,
  heartbeat,
  openStorage,
} from '../things.js';

test('the feed gives a trace until its cursor is saved, across a restart, and whatever the time of its arrival', async () => {
  const storage = openStorage();
  const first = await addTraces(storage.store, 600);
  const feed = await storage.store.readFeed(10);
  expect(feed.records).toBeLessThan(600);
  expect(await storage.store.readFeed(10)).toEqual(feed);
  const late = await addTraces(storage.store, 1, AT - 1e9);
  for (const _ of [1, 2]) await storage.store.saveCursor(feed.cursor);

  const store = await storage.reopen();
  expect(await store.getBacklog()).toBe(601 - feed.records);
  expect([...feed.traceIds, ...(await drain(store))].sort()).toEqual([...first, ...late].sort());
  expect(await store.getStatus()).toEqual({ spans: 601, backlog: 0, judging: 0 });
});

test('traces are found again by key, by alias, by conversation and while they are unfinished', async () => {
  const { store } = openStorage();
  const [a, b, c] = await addTraces(store, 3);
  await drain(store);
  await store.saveDerived([
    conversation([
      { id: a, joinKeys: [AWKWARD] },
      { id: b, unfinished: true },
    ]),
    conversation([{ id: c, aliasesUsed: ['card:x'] }]),
    conversation([{ id: newTraceId() }]),
  ]);
  expect(await store.findRelatedTraces([], [AWKWARD, 'card:x'])).toEqual([a]);
  expect((await store.findRelatedTraces([b], [])).sort()).toEqual([a, b].sort());
  const requeued = async (which) => store.requeue(which).then(() => drain(store));
  expect(await requeued({ usingAliases: ['card:x'] })).toEqual([c]);
  expect(await requeued({ traceIds: [a, newTraceId()] })).toEqual([a]);
  expect(await store.getStatus()).toMatchObject({ judging: 3 });
  await store.saveJudgements({ findings: [], facts: [], judged: [a, a, b] });
  expect(await requeued('unfinished')).toEqual([b, c].sort());
});

test('what is derived again replaces what was, in lists, search and every width of bucket', async () => {
  const storage = openStorage();
  const [a, b] = await addTraces(storage.store, 2);
  const text = (words: string) => [{ text: words, spans: [] }];
  const open = figures({ callee: 'host:80', startMs: AT - 1, durationMs: null, taskOutcome: null });
  const steady = figures({ caller: null, startMs: AT + 20_000 });
  await storage.store.saveDerived([
    conversation([{ id: a, calls: [steady] }]),
    conversation([{ id: b, calls: [open, figures({ errorType: 'GONE' })], searchTexts: text('first draft') }]),
  ]);
  const store = await storage.reopen();
  const failed = { ...open, callee: AWKWARD, startMs: AT + 5, durationMs: 7, errorType: 'E', errorMessage: AWKWARD };
  const joined = conversation([
    { id: a, calls: [steady] },
    { id: b, calls: [failed], searchTexts: text('second draft') },
  ]);
  for (const _ of [1, 2]) await store.saveDerived([joined]);

  expect((await store.findConversations({}, { limit: 5 })).items).toEqual([
    { ...joined.conversation, findingKinds: [] },
  ]);
  expect(await store.getConversationTraces(b)).toEqual({ id: a, traceIds: expect.arrayContaining([a, b]) });
  const found = async (q: string) =>
    (await store.findConversations({ phrases: parseSearch(q) }, { limit: 5 })).items.length;
  expect([await found('first'), await found('"second draft"')]).toEqual([0, 1]);
  for (const widthMs of BUCKET_WIDTHS_MS) {
    for (const sumBy of [undefined, 'pair' as const, { stepMs: widthMs }]) {
      const rollups = await store.findRollups([{ widthMs, ...ALL_TIME }], { sumBy });
      expect(sumTallies(rollups.map(({ tally }) => tally))).toEqual(sumTallies([tallyOf([steady, failed])]));
    }
  }
  expect((await store.getPairs()).sort((x, y) => x.firstMs - y.firstMs)).toEqual([
    { caller: 'user', callee: AWKWARD, firstMs: AT + 5, lastMs: AT + 5 },
    { caller: null, callee: 'agent', firstMs: AT + 20_000, lastMs: AT + 20_000 },
  ]);
  expect(await store.findFailedCalls({ callee: 'agent', ...ALL_TIME }, 5)).toEqual([]);
  expect(await store.findFailedCalls({ callee: AWKWARD, ...ALL_TIME }, 5)).toEqual([
    {
      traceId: b,
      spanId: open.spanId,
      conversationId: a,
      startMs: AT + 5,
      caller: 'user',
      errorType: 'E',
      errorMessage: AWKWARD,
    },
  ]);
});

test('usage is replaced with its trace, and imported usage is counted only when asked for', async () => {
  const { store } = openStorage();
  const [live, imported] = await addTraces(store, 2);
  const spent = (input: number, inCall = true) => {
    const none = { uncounted: 0, output: 0, cacheRead: 0, cacheWrite: 0, listNanoUsd: 0, unlisted: 0 };
    const tally = { provider: null, model: 'm', calls: 1, input, ...none };
    return { startMs: AT, agent: 'agent', inCall, caller: inCall ? 'user' : null, tally };
  };
  await store.markImported([imported], { importedMs: AT, snapshotId: null });
  await store.saveDerived([
    conversation([{ id: live, usage: [spent(1)] }]),
    conversation([{ id: imported, imported: true, usage: [spent(100)] }]),
  ]);
  await store.saveDerived([conversation([{ id: live, usage: [spent(2), spent(10, false)] }])]);
  const range = [{ widthMs: BUCKET_WIDTHS_MS[1], ...ALL_TIME }];
  const input = async (filter) =>
    (await store.findUsage(range, filter)).reduce((sum, { tally }) => sum + tally.input, 0);
  expect(await store.findUsage(range, { caller: 'user' })).toEqual([spent(2)]);
  expect([await input({}), await input({ withImported: true, sumBy: 'pair' }), await input({ callee: 'x' })]).toEqual([
    12, 112, 0,
  ]);
});

test('pages of conversations miss and repeat nothing, though some start together and most have changed', async () => {
  const { store } = openStorage();
  const ids = await addTraces(store, 21);
  const derive = (status: (index: number) => string) =>
    store.saveDerived(
      ids.map((id, index) =>
        conversation([{ id, replayOf: index > 18 ? ids[0] : null }], {
          startMs: AT + (index >> 1) / 4,
          status: status(index),
        }),
      ),
    );
  await derive(() => 'active');
  await derive((index) => (index < 2 ? 'active' : 'completed'));
  const listed = async (filter) =>
    (await allPages((page) => store.findConversations(filter, page), 3)).map(({ id }) => id);
  expect(await listed({})).toEqual(ids.toReversed());
  expect(await listed({ status: 'active' })).toEqual([ids[1], ids[0]]);
  await store.setPinned([ids[4]], true);
  expect([await listed({ isPinned: true }), (await listed({ isPinned: false })).length]).toEqual([[ids[4]], 20]);
  expect(await store.findReplays([ids[0]], 1)).toEqual([{ id: ids[20], status: 'completed', startMs: AT + 2.5 }]);
});

test('an instance keeps its latest heartbeat, an exit is final, and each ending waits to be judged', async () => {
  const { store } = openStorage();
  const hear = (atMs: number, ...logs) => store.append(batch({ logs }), AT + atMs);
  const get = async (id: string) => (await store.getInstances({ ids: [id] }))[0];
  const unjudged = async () => (await store.getFacts('unjudged-endings')).map(({ key }) => key).sort();
  await hear(0, heartbeat('a', 5, { 'a2ascope.dropped': 5 }), heartbeat('b', 9), heartbeat('c', 1));
  await hear(1, heartbeat('a', 4), heartbeat('b', 0, { 'a2ascope.exit': 'crash' }));
  await hear(2, heartbeat('b', 10));
  expect([await get('a'), await get('b')]).toMatchObject([
    { sequence: 5, dropped: 5, heardMs: AT + 1 },
    { exit: 'crash', heardMs: AT + 1 },
  ]);

  await store.markSilent('a', AT);
  await store.markSilent('c', AT);
  expect([(await get('a')).silent, (await get('c')).silent, await unjudged()]).toEqual([false, true, ['b', 'c']]);
  const facts = ['b', 'c'].map((key) => ({ shelf: 'unjudged-endings', key, value: undefined }));
  await store.saveJudgements({ findings: [], facts, judged: [] });
  expect(await unjudged()).toEqual([]);
  expect(await store.getInstances({ heardSinceMs: AT + 5 })).toMatchObject([{ instanceId: 'a' }]);
  await hear(3, heartbeat('c', 1));
  expect([(await get('c')).silent, (await store.getInstances('all')).length]).toEqual([false, 3]);
  expect(await store.findLogs({}, { limit: 1 })).toEqual({ items: [], next: null });
});

test('facts and claims are replaced by key, and outlast a restart', async () => {
  const storage = openStorage();
  const save = (store, ...facts) => store.saveJudgements({ findings: [], facts, judged: [] });
  const claim = { alias: AWKWARD, name: 'agent', instanceId: null, cardName: null, sinceMs: 2.5 };
  await save(
    storage.store,
    { shelf: 's', key: AWKWARD, value: 1 },
    { shelf: 's', key: 'b', value: 2 },
    { shelf: 't', key: 'b', value: null },
  );
  await storage.store.saveClaims([claim]);
  const store = await storage.reopen();
  await save(
    store,
    { shelf: 's', key: AWKWARD, value: 0 },
    { shelf: 's', key: AWKWARD, value: [AWKWARD] },
    { shelf: 's', key: 'b' },
  );
  await store.saveClaims([{ ...claim, sinceMs: 1.5 }]);
  expect(await store.getFacts('s')).toEqual([{ shelf: 's', key: AWKWARD, value: [AWKWARD] }]);
  expect([(await store.getFacts()).length, await store.getClaims()]).toEqual([2, [{ ...claim, sinceMs: 1.5 }]]);
});
