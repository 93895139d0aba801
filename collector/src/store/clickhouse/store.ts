import { type Claim, claimKey } from '../../model/names.js';
import type { Judgements, Snapshot, Store } from '../store.js';
import { findOldestNews, removeHistory, removeKnowledge } from './ageing.js';
import { findLatest, getOpenAlerting, saveAlerting } from './alerts.js';
import { append } from './append.js';
import { findFailedCalls, findLatestSends } from './calls.js';
import type { ClickHouseSettings, Connection } from './connection.js';
import { findConversations, findReplays, getMembers } from './conversations.js';
import { Database } from './database.js';
import { Deriver, findRelatedTraces, requeue } from './derived.js';
import { getValues, saveEntries } from './entries.js';
import { getFacts, saveFacts } from './facts.js';
import { FeedReader } from './feed.js';
import { countFindings, findFaults, findFindings } from './finding-lists.js';
import { Clearer, closeFindings, getFindings, getMutes, saveFindings } from './findings.js';
import { findHoldings, setPinned } from './holdings.js';
import { dropRecords, getImportMarks, markImported } from './imports.js';
import { getInstances, markSilent } from './instances.js';
import { type Loader, loaderOf } from './load.js';
import { findLogs } from './logs.js';
import { removeLooseRecords } from './loose.js';
import { beginErasing, countMarks, getFlagged, setFlags } from './marks.js';
import { findMetrics } from './metrics.js';
import { Purger } from './purge.js';
import { countSpans, getFirstSpanIds, getTraces, measureTraces, SpanReader } from './records.js';
import { findMentions, getRemoval, removeTraces } from './removal.js';
import { findRollups, findUsage, getPairs } from './rollups.js';
import { prepareSchema } from './schema.js';
import { findTextSources } from './search.js';
import { measureHistoryBytes, measureSpace } from './space.js';
import { findTraces } from './traces.js';

export interface ClickHouseStore extends Store {
  connection: Connection;
  load: Loader;
}

/**
 * Makes the tables if need be. Any number of stores may read, append and save facts. The rest is written by one at a
 * time, and a collector that takes over as monitor opens a new one.
 */
export async function openClickHouseStore(settings: ClickHouseSettings): Promise<ClickHouseStore> {
  const db = new Database(settings);
  await prepareSchema(db).catch(async (error) => {
    await db.close();
    throw error;
  });
  const [feed, deriver, purger] = [new FeedReader(db), new Deriver(db), new Purger(db)];
  const [clearer, spans] = [new Clearer(db), new SpanReader(db)];
  return {
    connection: db,
    load: loaderOf(db),

    append: async (batch, arrivedMs) => append(db, batch, arrivedMs),
    getTraces: (traceIds) => getTraces(db, traceIds),
    getSpans: (traceId, spanIds) => spans.read(traceId, spanIds),
    getFirstSpanIds: (traceId, limit) => getFirstSpanIds(db, traceId, limit),
    measureTraces: (traceIds) => measureTraces(db, traceIds),
    async getStatus() {
      // In this order, work that moves on meanwhile is counted twice and not missed.
      const backlog = await feed.measure();
      const [count, judging] = await Promise.all([countSpans(db), countMarks(db, 'judging')]);
      return { spans: count, backlog, judging };
    },
    findLogs: (filter, page) => findLogs(db, filter, page),
    findMetrics: (filter, page) => findMetrics(db, filter, page),

    getImportMarks: (traceIds) => getImportMarks(db, traceIds),
    markImported: (traceIds, mark) => markImported(db, traceIds, mark),
    getSnapshot: async (id) => (await getValues<Snapshot>(db, 'snapshot', [id])).get(id) ?? null,
    saveSnapshot: (value) => saveEntries(db, [{ sort: 'snapshot', key: value.id, value }]),
    dropRecords: (traceIds) => db.write(() => dropRecords(db, traceIds)),

    getBacklog: () => feed.measure(),
    readFeed: (maxRecords) => feed.read(maxRecords),
    saveCursor: (cursor) => feed.save(cursor),
    requeue: (traces) => requeue(db, traces),
    findRelatedTraces: (traceIds, joinKeys) => findRelatedTraces(db, traceIds, joinKeys),
    saveDerived: (derived) => db.write(() => deriver.save(derived)),
    getClaims: async () => [...(await getValues<Claim>(db, 'claim')).values()],
    saveClaims: (claims) =>
      saveEntries(
        db,
        claims.map((value) => ({ sort: 'claim', key: claimKey(value), value })),
      ),
    getInstances: (which) => getInstances(db, which),
    markSilent: (instanceId, heardMs) => markSilent(db, instanceId, heardMs),

    saveJudgements: (judgements) => saveJudgements(db, clearer, judgements),
    getFindings: (which) => getFindings(db, which),
    findFindings: (filter, page) => findFindings(db, filter, page),
    countFindings: () => countFindings(db),
    clearFindings: (send, nowMs) => db.write(() => clearer.clear(send, nowMs)),
    closeFindings: (agent, nowMs) => db.write(() => closeFindings(db, agent, nowMs)),
    getFacts: (shelf) => getFacts(db, shelf),
    getMutes: () => getMutes(db),
    saveMutes: (source, mutes) => saveEntries(db, [{ sort: 'mutes', key: source, value: mutes }]),

    saveAlerting: (changes) => db.write(() => saveAlerting(db, changes)),
    getOpenAlerting: () => getOpenAlerting(db),
    findAlerts: ({ status, agent }, page) => findLatest(db, 'alert', { status, subject: agent }, page),
    findDeliveries: ({ channel }, page) => findLatest(db, 'delivery', { subject: channel }, page),
    findFaults: (filter) => findFaults(db, filter),
    findLatestSends: (filter, limit) => findLatestSends(db, filter, limit),

    findConversations: (filter, page) => findConversations(db, filter, page),
    async getConversationTraces(traceId) {
      const members = (await getMembers(db, [traceId])).get(traceId);
      return members ? { id: members.id, traceIds: members.traceIds } : null;
    },
    findReplays: (traceIds, limit) => findReplays(db, traceIds, limit),
    findTraces: (filter, page) => findTraces(db, filter, page),
    findTextSources: (conversationIds, phrases) => findTextSources(db, conversationIds, phrases),
    findFailedCalls: (filter, limit) => findFailedCalls(db, filter, limit),
    findUsage: (ranges, filter = {}) => findUsage(db, ranges, filter),
    findRollups: (ranges, filter = {}) => findRollups(db, ranges, filter),
    getPairs: (filter = {}) => getPairs(db, filter),

    measureSpace: () => measureSpace(db),
    findHoldings: (beforeMs, page) => findHoldings(db, beforeMs, page),
    setPinned: (traceIds, isPinned) => db.write(() => setPinned(db, traceIds, isPinned)),
    isPinned: async (traceIds) => (await getFlagged(db, ['pinned'], traceIds)).size > 0,
    removeTraces: (traceIds, reason, nowMs) => db.write(() => removeTraces(db, deriver, traceIds, reason, nowMs)),
    getRemoval: (traceId) => getRemoval(db, traceId),
    findMentions: (traceIds) => findMentions(db, traceIds),
    removeLooseRecords: (beforeMs) => removeLooseRecords(db, beforeMs),
    removeHistory: (beforeMs) => db.write(() => removeHistory(db, beforeMs)),
    measureHistory: async () => ({ bytes: await measureHistoryBytes(db), oldestMs: await findOldestNews(db) }),
    removeKnowledge: (beforeMs, spared) => removeKnowledge(db, beforeMs, spared),
    reclaimSpace: () => purger.step(),
    erase: () => purger.step(),
    beginErasing: () => beginErasing(db),
    isErasing: async () => (await countMarks(db, 'erasing')) > 0,

    close: () => db.close(),
  };
}

/** In this order, a crash has a trace or an ending judged again, and loses no verdict. */
async function saveJudgements(db: Database, clearer: Clearer, { findings, facts, judged }: Judgements): Promise<void> {
  if (findings.length > 0) {
    await db.write(() => {
      clearer.expect(findings);
      return saveFindings(db, findings);
    });
  }
  await saveFacts(db, facts);
  if (judged.length > 0)
    await db.write(() =>
      setFlags(
        db,
        judged.map((key) => ({ kind: 'judging', key, isOn: false })),
      ),
    );
}
