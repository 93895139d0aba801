import { expect, test } from 'vitest';
import type { Alert, Delivery } from '../../../collector/src/model/alerts.js';
import {
  ALL_TIME,
  AT,
  AWKWARD,
  addTraces,
  allPages,
  citation,
  conversation,
  figures,
  finding,
  judge,
  openStorage,
} from '../things.js';

const alert = (id: string, fields = {}) =>
  ({ id, status: 'firing', agent: 'agent', archived: false, resolvedMs: null, ...fields }) as Alert;
const delivery = (id: string, fields = {}) =>
  ({ id, channel: 'ops', status: 'waiting', finishedMs: null, isRefresh: false, ...fields }) as Delivery;
const NOTHING = { alerts: [], deliveries: [], droppedIds: [], facts: [] };

test('alerts and deliveries keep the place in which they were first saved, across a restart', async () => {
  const storage = openStorage();
  await storage.store.saveAlerting({
    ...NOTHING,
    alerts: ['z', 'y', 'x', 'pending'].map((id) => alert(id)),
    deliveries: [delivery('z'), delivery('y', { channel: AWKWARD }), delivery('refresh', { isRefresh: true })],
  });
  const store = await storage.reopen();
  const alerts = [
    alert('z', { status: 'resolved', archived: true, resolvedMs: AT }),
    alert('y', { agent: AWKWARD }),
    alert('x'),
  ];
  const deliveries = [delivery('z', { status: 'sent', finishedMs: AT }), delivery('y', { channel: AWKWARD })];
  await store.saveAlerting({
    alerts: alerts.toReversed(),
    deliveries: [deliveries[0], delivery('refresh', { isRefresh: true, status: 'sent' })],
    droppedIds: ['pending'],
    facts: [{ shelf: 'silences', key: 'a', value: 1 }],
  });
  expect(await store.getOpenAlerting()).toEqual({ alerts: alerts.slice(1), deliveries: deliveries.slice(1) });
  const findAlerts = (filter) => allPages((page) => store.findAlerts(filter, page));
  const findDeliveries = (filter) => allPages((page) => store.findDeliveries(filter, page), 1);
  expect(await findAlerts({})).toEqual(alerts.toReversed());
  expect(await findAlerts({ status: 'firing', agent: 'agent' })).toEqual([alerts[2]]);
  expect([await findDeliveries({}), await findDeliveries({ channel: AWKWARD })]).toEqual([
    deliveries.toReversed(),
    [deliveries[1]],
  ]);
  expect(await store.getFacts('silences')).toHaveLength(1);
});

test('faults are the recent findings by signature and confidence, with their cause and their calls', async () => {
  const { store } = openStorage();
  const [a] = await addTraces(store, 1);
  await judge(
    store,
    finding('down', { kind: 'agent-down', signature: 'down', raisedMs: AT - 500 }),
    finding('first', { raisedMs: AT + 1, evidence: [citation(a, '1'), citation(a, '2', { caller: null })] }),
    finding('second', { raisedMs: AT + 2, causeId: 'down', evidence: [citation(a, '3'), citation(a, '4')] }),
    finding('doubtful', { raisedMs: AT + 3, confidence: 'suspected' }),
    finding('stale', { raisedMs: AT - 500 }),
    finding('ended', { raisedMs: AT, status: 'resolved', endedMs: AT + 4 }),
    finding('future', { raisedMs: AT + 99 }),
    finding('muted', { agent: 'quiet' }),
  );
  await store.saveMutes('api', [{ kind: 'task-failed', agent: 'quiet' }]);
  const faults = await store.findFaults({
    kinds: ['task-failed', 'agent-down'],
    activeSinceMs: AT,
    openSinceMs: AT + 5,
    toMs: AT + 50,
  });
  expect(faults.sort((x, y) => x.firstMs - y.firstMs)).toMatchObject([
    { latest: { id: 'down' }, causeSignature: null, hops: [] },
    { latest: { id: 'second', evidence: [{ id: '3' }] }, causeSignature: 'down', firstMs: AT + 1, lastMs: AT + 2 },
    { latest: { id: 'doubtful' } },
  ]);
  expect(faults[1].hops.map(({ caller, callee, count }) => `${caller} ${callee} ${count}`).sort()).toEqual([
    'null agent 1',
    'user agent 3',
  ]);
});

test('the latest sends are the live ones that are over', async () => {
  const { store } = openStorage();
  const [live, imported] = await addTraces(store, 2);
  const calls = [
    {},
    { caller: null, errorType: 'E', errorMessage: '' },
    { durationMs: null },
    { isSend: false },
    { caller: 'other' },
    {},
  ];
  await store.saveDerived([
    conversation([{ id: live, calls: calls.map((fields, index) => figures({ startMs: AT + index, ...fields })) }]),
    conversation([{ id: imported, imported: true, calls: [figures({ startMs: AT + 9 })] }]),
  ]);
  expect(await store.findLatestSends({ callee: 'agent', callers: ['user', null], ...ALL_TIME }, 2)).toEqual([
    { startMs: AT + 5, failed: false },
    { startMs: AT + 1, failed: true },
  ]);
});
