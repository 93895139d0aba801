/** Saves and removes all that the monitor derives from traces. */

import type { Derived } from '../store.js';
import { type Move, removeCalls, saveCalls } from './calls.js';
import { saveConversation, saveTraceSummary } from './conversations.js';
import type { Database } from './database.js';
import { removeKeys, saveKeys, settleKeys } from './keys.js';
import { beginJudging } from './memory.js';
import { moveRollups, retireCalls } from './rollups.js';
import { IndexWriter } from './search-index.js';
import { moveUsage, removeUsage, saveUsage, type UsageMove } from './usage.js';

export function saveDerived(database: Database, derived: Derived[]): void {
  const index = new IndexWriter(database);
  const calls: Move[][] = [];
  const usage: UsageMove[][] = [];
  const rowOf = (traceId: string): { key: number; arrivedMs: number } | undefined =>
    database.get('SELECT id AS key, arrived_ms AS arrivedMs FROM traces WHERE trace_id = unhex(?)', traceId);
  for (const { conversation, traces } of derived) {
    const first = conversation && rowOf(conversation.id);
    if (first && saveConversation(database, first.key, conversation)) index.move(first.key, conversation.startMs);
    for (const trace of traces) {
      const row = trace.id === conversation?.id ? first : rowOf(trace.id);
      if (!row) continue;
      const { key, arrivedMs } = row;
      saveTraceSummary(database, key, first?.key ?? null, trace);
      saveKeys(database, key, trace);
      beginJudging(database, key);
      index.save(key, trace, conversation?.startMs);
      usage.push(saveUsage(database, key, trace, arrivedMs));
      calls.push(saveCalls(database, key, trace, arrivedMs));
    }
  }
  moveRollups(database, calls.flat());
  moveUsage(database, usage.flat());
  settleKeys(database);
  index.finish();
}

/** All but the rows that simply go with their trace. The figures of live calls stay. */
export function removeDerived(database: Database, traces: number[], imported: Set<number>): void {
  retireCalls(
    database,
    traces.flatMap((trace) => removeCalls(database, trace)),
  );
  removeUsage(database, traces, imported);
  const index = new IndexWriter(database);
  for (const trace of traces) {
    removeKeys(database, trace);
    index.remove(trace);
  }
  index.finish();
}
