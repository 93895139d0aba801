import { expect, test } from 'vitest';
import { newTraceId } from '../../support/telemetry.js';
import { AT, AWKWARD, addTraces, allPages, citation, conversation, finding, judge, openStorage } from '../things.js';

const idsOf = (items: { id: string }[]) => items.map(({ id }) => id);
const imported = { importedMs: AT, asOfMs: AT, ringConversationIds: [] };

test('a finding is replaced, and its evidence accumulates in order, under a new id too', async () => {
  const storage = openStorage();
  const [a, b, c] = await addTraces(storage.store, 3);
  await storage.store.saveDerived([conversation([{ id: a }, { id: b }])]);
  await judge(
    storage.store,
    finding('z', { evidence: [citation(c, 'early'), citation(b, 'two')] }),
    finding('y', { isNote: true, evidence: [citation(b)] }),
  );
  const store = await storage.reopen();
  const more = [
    citation(newTraceId()),
    citation(b, 'three', { caller: null }),
    citation(a, 'one', { formerId: 'early', lost: true }),
  ];
  await judge(store, finding('z', { summary: AWKWARD, evidence: more }));

  const evidence = [citation(a, 'one', { lost: true }), citation(b, 'two'), citation(b, 'three', { caller: null })];
  expect(await store.getFindings({ ids: ['z', 'unknown'] })).toEqual([
    {
      ...finding('z', { summary: AWKWARD }),
      muted: false,
      evidence: evidence.map((one) => ({ ...one, conversationId: a })),
    },
  ]);
  expect(await store.getFindings({ traceIds: [b] })).toMatchObject([
    { id: 'z', evidence: evidence.slice(1) },
    { id: 'y' },
  ]);
  expect(await store.getFindings({ traceIds: [c] })).toEqual([]);
  expect(idsOf(await store.getFindings({ openOf: ['task-failed'] }))).toEqual(['z']);
});

test('findings are filtered, grouped, counted and muted', async () => {
  const { store } = openStorage();
  const [a, b] = await addTraces(store, 2);
  await store.saveDerived([conversation([{ id: a }]), conversation([{ id: b }])]);
  const ended = { status: 'resolved' as const, endedMs: AT + 50 };
  await judge(
    store,
    ...[0, 1, 2, 3, 4, 5, 6].map((index) =>
      finding(`f${index}`, { raisedMs: AT + index, evidence: [citation(a)], ...(index > 0 && ended) }),
    ),
    finding('ring', {
      kind: 'deadlock',
      agent: AWKWARD,
      signature: 'ring',
      raisedMs: AT + 100,
      ring: [{ agent: 'member' }] as never,
      evidence: [citation(b)],
    }),
    finding('gone', { status: 'withdrawn', kind: 'task-stuck', evidence: [citation(b)] }),
    finding('note', { isNote: true, evidence: [citation(b)] }),
    finding('old', { imported, signature: 'imported/failed' }),
  );
  const find = (filter) => allPages((page) => store.findFindings({ statuses: ['open', 'resolved'], ...filter }, page));
  const listed = async (filter) => (await find(filter)).map((group) => group.finding.id).join();
  expect(await listed({})).toBe('ring,f6,f5,f4,f3,f2,f1,f0');
  for (const [filter, expected] of [
    [{ statuses: ['withdrawn'] }, 'gone'],
    [{ agent: 'member' }, 'ring'],
    [{ source: 'imported' }, 'old'],
    [{ kind: 'task-failed', fromMs: AT + 51 }, 'f0'],
    [{ signature: 'failed', toMs: AT + 1 }, 'f1,f0'],
  ])
    expect(await listed(filter), JSON.stringify(filter)).toBe(expected);
  const examples = [6, 5, 4, 3, 2].map((index) => ({ findingId: `f${index}`, conversationId: a, atMs: AT + index }));
  expect(await find({ grouped: true })).toMatchObject([
    { finding: { id: 'ring' }, count: 1 },
    { finding: { id: 'f0' }, count: 7, openCount: 1, firstMs: AT, lastMs: AT + 6, examples },
  ]);
  const withKind = async (findingKind) => (await store.findConversations({ findingKind }, { limit: 5 })).items;
  expect(await withKind('deadlock')).toMatchObject([{ id: b, findingKinds: ['deadlock'] }]);

  const mute = { kind: 'deadlock' as const, agent: AWKWARD };
  await store.saveMutes('api', [{ kind: 'task-failed', agent: 'agent' }]);
  await store.saveMutes('configuration', [mute, mute]);
  await store.saveMutes('api', []);
  expect(await store.getMutes()).toEqual([{ ...mute, source: 'configuration' }]);
  expect([await withKind('deadlock'), await listed({ kind: 'deadlock' })]).toEqual([[], '']);
  expect(await find({ kind: 'deadlock', withMuted: true })).toMatchObject([{ finding: { muted: true } }]);
  const counts = (await store.countFindings()).map(({ kind, status, muted, count }) => [kind, status, muted, count]);
  expect(counts.sort()).toEqual([
    ['deadlock', 'open', true, 1],
    ['task-failed', 'open', false, 1],
    ['task-failed', 'resolved', false, 6],
  ]);
});

test('a later send clears its pair, closing resolves an agent, and neither touches what was imported', async () => {
  const { store } = openStorage();
  const [a, b] = await addTraces(store, 2);
  const clearable = (id: string, caller: string | null, afterMs: number, more = {}) =>
    finding(id, { clearedBy: { caller, callee: 'agent', afterMs }, evidence: [citation(a), citation(b)], ...more });
  const clear = (sentMs: number) => store.clearFindings({ caller: null, callee: 'agent', sentMs }, AT + 9);
  const open = async () => idsOf(await store.getFindings({ openOf: ['task-failed'] }));
  expect(await clear(5)).toEqual([]);
  await judge(
    store,
    clearable('early', null, 1),
    clearable('late', null, 5),
    clearable('other', 'user', 1),
    clearable('old', null, 1, { imported }),
  );
  expect([await clear(5), await open()]).toEqual([[a], ['late', 'other']]);
  expect([await clear(6), await open()]).toEqual([[a], ['other']]);
  await store.closeFindings('agent', AT + 10);
  expect(await store.getFindings({ ids: ['early', 'other', 'old'] })).toMatchObject([
    { status: 'resolved', endedMs: AT + 9 },
    { status: 'resolved', endedMs: AT + 10 },
    { status: 'open' },
  ]);
});
