import { readHeartbeat } from '../../model/instances.js';
import { claimKey } from '../../model/names.js';
import type { Batch, LogRecord } from '../../model/records.js';
import type { Judgements, Store } from '../store.js';
import { measureHistory, removeHistory, removeKnowledge } from './ageing.js';
import { findAlerts, findDeliveries, findFaults, findLatestSends, getOpenAlerting, saveAlerting } from './alerts.js';
import { findFailedCalls } from './calls.js';
import { findConversations } from './conversation-list.js';
import { findReplays, getConversationTraces } from './conversations.js';
import { Database } from './database.js';
import { saveDerived } from './derived.js';
import { getBacklog, readFeed, requeue, saveCursor } from './feed.js';
import { findRollups, getPairs } from './figures.js';
import { clearFindings, closeFindings, countFindings, findFindings, getFindings, saveFinding } from './findings.js';
import { dropRecords, getImportMarks, getSnapshot, markImported, saveSnapshot } from './imports.js';
import { getInstances, markSilent, saveHeartbeat } from './instances.js';
import { findRelatedTraces } from './keys.js';
import { endJudging, getFacts, getMutes, saveFact, saveMutes } from './memory.js';
import { findMetrics, saveMetrics } from './metrics.js';
import { originSaver } from './origins.js';
import { findLogs, getFirstSpanIds, getSpans, getTraces, measureTraces, saveRecords } from './records.js';
import {
  findHoldings,
  findMentions,
  getRemoval,
  isPinned,
  removeLooseRecords,
  removeTraces,
  setPinned,
} from './removal.js';
import { findTextSources } from './search.js';
import { Eraser, measureSpace, reclaimSpace } from './space.js';
import { findTraces } from './traces.js';
import { findUsage } from './usage.js';

/** Every call blocks its thread until SQLite is done, so the collector keeps this off the HTTP thread. */
export function openSqliteStore(folder: string, access: 'write' | 'read'): Store {
  const db = new Database(folder, access);
  const eraser = new Eraser(db);
  return {
    append: async (batch, arrivedMs) => db.write(() => append(db, batch, arrivedMs)),
    getTraces: async (traceIds) => db.read(() => getTraces(db, traceIds)),
    getFirstSpanIds: async (traceId, limit) => db.read(() => getFirstSpanIds(db, traceId, limit)),
    measureTraces: async (traceIds) => db.read(() => measureTraces(db, traceIds)),
    getSpans: async (traceId, spanIds) => db.read(() => getSpans(db, traceId, spanIds)),
    getStatus: async () =>
      db.get(
        `SELECT value AS spans, (SELECT coalesce(sum(records), 0) FROM feed) AS backlog,
           (SELECT count(*) FROM judging) AS judging FROM counters WHERE name = 'spans'`,
      ) as { spans: number; backlog: number; judging: number },
    findLogs: async (filter, page) => db.read(() => findLogs(db, filter, page)),
    findMetrics: async (filter, page) => db.read(() => findMetrics(db, filter, page)),

    getImportMarks: async (traceIds) => getImportMarks(db, traceIds),
    markImported: async (traceIds, mark) => db.write(() => markImported(db, traceIds, mark)),
    getSnapshot: async (id) => getSnapshot(db, id),
    saveSnapshot: async (snapshot) => saveSnapshot(db, snapshot),
    dropRecords: async (traceIds) => db.write(() => dropRecords(db, traceIds)),

    readFeed: async (maxRecords) => readFeed(db, maxRecords),
    getBacklog: async () => getBacklog(db),
    saveCursor: async (cursor) => saveCursor(db, cursor),
    requeue: async (traces) => db.write(() => requeue(db, traces)),
    findRelatedTraces: async (traceIds, joinKeys) => findRelatedTraces(db, traceIds, joinKeys),
    saveDerived: async (derived) => db.write(() => saveDerived(db, derived)),
    getClaims: async () => db.all<{ claim: string }>('SELECT claim FROM claims').map((row) => JSON.parse(row.claim)),
    saveClaims: async (claims) =>
      db.write(() => {
        for (const claim of claims) {
          db.run('INSERT OR REPLACE INTO claims VALUES (?, ?, ?)', claimKey(claim), JSON.stringify(claim), Date.now());
        }
      }),
    getInstances: async (which) => getInstances(db, which),
    markSilent: async (instanceId, heardMs) => db.write(() => markSilent(db, instanceId, heardMs)),

    saveJudgements: async (judgements) => db.write(() => saveJudgements(db, judgements)),
    getFindings: async (which) => db.read(() => getFindings(db, which)),
    findFindings: async (filter, page) => db.read(() => findFindings(db, filter, page)),
    countFindings: async () => countFindings(db),
    clearFindings: async (send, nowMs) => clearFindings(db, send, nowMs),
    closeFindings: async (agent, nowMs) => closeFindings(db, agent, nowMs),
    getFacts: async (shelf) => getFacts(db, shelf),
    getMutes: async () => getMutes(db),
    saveMutes: async (source, mutes) => db.write(() => saveMutes(db, source, mutes)),

    saveAlerting: async (changes) => db.write(() => saveAlerting(db, changes)),
    getOpenAlerting: async () => db.read(() => getOpenAlerting(db)),
    findAlerts: async (filter, page) => findAlerts(db, filter, page),
    findDeliveries: async (filter, page) => findDeliveries(db, filter, page),
    findFaults: async (filter) => db.read(() => findFaults(db, filter)),
    findLatestSends: async (filter, limit) => db.read(() => findLatestSends(db, filter, limit)),

    findConversations: async (filter, page) => db.read(() => findConversations(db, filter, page)),
    getConversationTraces: async (traceId) => db.read(() => getConversationTraces(db, traceId)),
    findReplays: async (traceIds, limit) => findReplays(db, traceIds, limit),
    findTraces: async (filter, page) => db.read(() => findTraces(db, filter, page)),
    findTextSources: async (conversationIds, phrases) => db.read(() => findTextSources(db, conversationIds, phrases)),
    findFailedCalls: async (filter, limit) => findFailedCalls(db, filter, limit),
    findUsage: async (ranges, filter = {}) => db.read(() => findUsage(db, ranges, filter)),
    findRollups: async (ranges, filter = {}) => db.read(() => findRollups(db, ranges, filter)),
    getPairs: async (filter = {}) => db.read(() => getPairs(db, filter)),

    measureSpace: async () => measureSpace(db),
    findHoldings: async (beforeMs, page) => db.read(() => findHoldings(db, beforeMs, page)),
    setPinned: async (traceIds, pinned) => db.write(() => setPinned(db, traceIds, pinned)),
    isPinned: async (traceIds) => db.read(() => isPinned(db, traceIds)),
    removeTraces: async (traceIds, reason, nowMs) => db.write(() => removeTraces(db, traceIds, reason, nowMs)),
    getRemoval: async (traceId) => db.read(() => getRemoval(db, traceId)),
    findMentions: async (traceIds) => db.read(() => findMentions(db, traceIds)),
    removeLooseRecords: async (beforeMs) => db.write(() => removeLooseRecords(db, beforeMs)),
    removeHistory: async (beforeMs) => db.write(() => removeHistory(db, beforeMs)),
    measureHistory: async () => measureHistory(db),
    removeKnowledge: async (beforeMs, spared) => db.write(() => removeKnowledge(db, beforeMs, spared)),
    reclaimSpace: async () => reclaimSpace(db),
    erase: async () => eraser.step(),
    beginErasing: async () => eraser.begin(),
    isErasing: async () => eraser.owed() > 0,

    close: async () => db.close(),
  };
}

function append(database: Database, { spans, logs, metrics }: Batch, arrivedMs: number): void {
  const kept: LogRecord[] = [];
  for (const log of logs) {
    const heartbeat = readHeartbeat(log);
    if (heartbeat) saveHeartbeat(database, heartbeat, arrivedMs);
    else kept.push(log);
  }
  const saveOrigin = originSaver(database);
  saveRecords(database, [...spans, ...kept], saveOrigin, arrivedMs);
  saveMetrics(database, metrics, saveOrigin, arrivedMs);
}

function saveJudgements(database: Database, { findings, facts, judged }: Judgements): void {
  for (const finding of findings) saveFinding(database, finding);
  for (const fact of facts) saveFact(database, fact);
  for (const traceId of judged) endJudging(database, traceId);
}
