import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { deleteConversation } from '../../../collector/src/api/actions/conversations.js';
import type { Alert } from '../../../collector/src/model/alerts.js';
import { openPipeline } from '../../collector/pipeline.js';
import { ask, failing } from '../../retention/harness.js';
import { plainTrace } from '../../retention/remnants.js';
import { spansExport } from '../../support/otlp-json.js';
import type { Storage } from '../engine.js';
import {
  AT,
  addTraces,
  allPages,
  batch,
  citation,
  conversation,
  drain,
  finding,
  judge,
  openStorage,
  spanRecord,
} from '../things.js';

/** No four letters of these occur anywhere else, so ClickHouse's compression leaves them as they are. */
const WORDS = ['wqzjxkvqhzxjwkqvzhxq', 'xjqwzkhvjzqxwhkjvqzw', 'zvkxqjhwvxzkjqhxvwjz'];

function filesWith(storage: Storage, word: string): string[] {
  return storage.files().filter((path) => {
    try {
      return readFileSync(path).includes(plainTrace(word));
    } catch (error) {
      if (error.code !== 'ENOENT') throw error;
      return false;
    }
  });
}

test('a deleted conversation leaves no word in any file, though the store restarts before it is erased', async () => {
  const pipeline = openPipeline();
  const [asked, said, kept] = WORDS;
  const [doomed, other] = [failing(asked, said), ask(kept)];
  await pipeline.send(doomed.spans, other.spans);
  const [{ id, summary }] = (await pipeline.verdicts()).findings;
  const alerts = [{ id: 'a', summary, fix: '', findingId: id, conversationId: null, archived: false } as Alert];
  await pipeline.store.saveAlerting({ alerts, deliveries: [], droppedIds: [], facts: [] });
  expect(summary).toContain(said);
  for (const word of [asked, said]) expect(filesWith(pipeline.storage, word)).not.toEqual([]);

  const desk = {
    ...{ store: pipeline.store, monitor: pipeline.monitor(), alerting: { whileStopped: (work) => work() } },
    retention: { erase: () => pipeline.store.beginErasing().then(() => false) },
  };
  expect(await deleteConversation(desk as never, doomed.id)).toMatchObject({ result: { traceIds: [doomed.id] } });
  await pipeline.ingest(spansExport(doomed.spans));
  expect(await pipeline.search(asked)).toEqual([]);

  const store = await pipeline.storage.reopen();
  expect(await store.isErasing()).toBe(true);
  while (await store.isErasing()) await store.erase();
  expect([asked, said].flatMap((word) => filesWith(pipeline.storage, word))).toEqual([]);
  expect(filesWith(pipeline.storage, kept)).not.toEqual([]);
  expect(await store.getTraces([doomed.id, other.id])).toMatchObject([{ traceId: other.id, spans: { length: 2 } }]);
  expect(await store.getStatus()).toMatchObject({ spans: 2 });
  expect(await store.getFindings({ ids: [id] })).toMatchObject([{ evidence: [{ removed: 'deleted' }] }]);
  expect((await store.getOpenAlerting()).alerts).toMatchObject([{ id: 'a' }]);
});

test('a removal is known while something cites it, and only a deletion keeps the trace from coming back', async () => {
  const { store } = openStorage();
  const [a, b, plain] = await addTraces(store, 3);
  await store.saveDerived([conversation([{ id: a }, { id: b }])]);
  await judge(store, finding('f', { evidence: [citation(b)] }));
  await store.setPinned([a], true);
  for (const _ of [1, 2]) await store.removeTraces([a, b, plain], 'expired', AT + 1);
  const removal = { reason: 'expired', removedMs: AT + 1, id: a, traceIds: expect.arrayContaining([a, b]) };
  expect([await store.getRemoval(b), await store.getRemoval(plain), await store.isPinned([a])]).toEqual([
    removal,
    null,
    false,
  ]);
  expect(await store.findMentions([a, b])).toEqual({ findings: [finding('f')], alerts: [] });

  await store.removeTraces([a, b], 'deleted', AT + 2);
  await store.append(batch({ spans: [a, plain].map((traceId) => spanRecord({ traceId })) }), AT + 3);
  expect(await store.getTraces([a, plain])).toMatchObject([{ traceId: plain, spans: { length: 1 } }]);
  expect(await store.getRemoval(a)).toMatchObject({ reason: 'deleted' });

  await store.markImported([b], { importedMs: AT + 4, snapshotId: null });
  await store.append(batch({ spans: [spanRecord({ traceId: b })] }), AT + 4);
  await drain(store);
  expect([await store.getRemoval(b), (await store.getStatus()).spans]).toEqual([null, 2]);
  expect(await store.getFindings({ traceIds: [b] })).toEqual([]);
});

test('holdings come oldest first, each whole and with what keeps it', async () => {
  const { store } = openStorage();
  const ids = [];
  for (let index = 0; index < 5; index++) ids.push(...(await addTraces(store, 1, AT + index)));
  const [early, waiting, pinned, judging, late] = ids;
  await drain(store);
  await store.saveDerived([
    conversation([{ id: early }, { id: late }]),
    conversation([{ id: waiting }], { status: 'waiting' }),
    conversation([{ id: judging }]),
  ]);
  await store.saveJudgements({ findings: [], facts: [], judged: [early, late, waiting] });
  await store.setPinned([pinned], true);
  await store.requeue({ traceIds: [early] });
  const free = { isPinned: false, isOpen: false, isWatched: false, isUnread: false };
  const before = (ms: number) => allPages((page) => store.findHoldings(AT + ms, page));
  const holdings = await before(9);
  expect(holdings).toMatchObject([
    { ...free, traceIds: [waiting], arrivedMs: AT + 1, isOpen: true },
    { ...free, traceIds: [pinned], isPinned: true },
    { ...free, traceIds: [judging], isOpen: true, isWatched: true },
    { ...free, traceIds: expect.arrayContaining([early, late]), arrivedMs: AT + 4, isUnread: true },
  ]);
  expect(holdings[3].bytes).toBeGreaterThan(holdings[0].bytes);
  expect(await before(4)).toEqual(holdings.slice(0, 3));
});
