/** Stores what a file holds as history. Each step can be repeated, so an import that broke off is simply run again. */

import { setImmediate } from 'node:timers/promises';
import type { ConversationFile } from '../api/schemas/sharing.js';
import { fromTime, importFinding } from '../export/findings.js';
import { sizeOf } from '../model/batches.js';
import { unique } from '../model/collections.js';
import { readHeartbeat } from '../model/instances.js';
import type { Batch } from '../model/records.js';
import { endingAlias, IMPORTED_CARDS, IMPORTED_ENDINGS } from '../store/history.js';
import type { Snapshot, Store } from '../store/store.js';

export interface Archived {
  traceIds: string[];
  newSpans: number;
  changed: boolean;
  /** Those that were left out, because what was received live stays as it is. */
  liveRecords: number;
}

export async function archiveRecords(store: Store, batch: Batch, nowMs: number): Promise<Archived> {
  const traceIds = traceIdsOf(batch);
  const marks = await store.getImportMarks(traceIds);
  const unknown = traceIds.filter((id) => !marks.has(id));
  await store.markImported(unknown, { importedMs: nowMs, snapshotId: null });
  const isHistory = ({ traceId }: { traceId: string | null }): boolean => marks.get(traceId ?? '') !== null;
  const kept = { ...batch, spans: batch.spans.filter(isHistory), logs: batch.logs.filter(isHistory) };
  const appended = await append(store, kept, nowMs);

  const ended = unique(batch.logs.map(readHeartbeat)).flatMap(({ exit, instanceId }) => (exit ? instanceId : []));
  if (ended.length > 0) {
    const facts = ended.map((key) => ({ shelf: IMPORTED_ENDINGS.name, key, value: true }));
    await store.saveJudgements({ findings: [], facts, judged: [] });
    await store.requeue({ usingAliases: ended.map(endingAlias) });
  }
  return { traceIds, ...appended, liveRecords: sizeOf(batch) - sizeOf(kept) };
}

export async function archiveConversation(
  store: Store,
  file: ConversationFile,
  batch: Batch,
  nowMs: number,
): Promise<Archived> {
  const traceIds = traceIdsOf(batch);
  const marks = [...(await store.getImportMarks(traceIds)).values()];
  const untouched = { traceIds, newSpans: 0, changed: false, liveRecords: 0 };
  if (marks.includes(null)) return { ...untouched, liveRecords: sizeOf(batch) };

  const snapshot: Snapshot = {
    id: file.id,
    exportedMs: fromTime(file.exportedAt),
    hasContent: file.content,
    claims: file.names,
    lostIds: file.lostSpanIds,
    awaitedIds: file.awaitedCallIds,
  };
  const known = await store.getSnapshot(file.id);
  if (known && saysLess(snapshot, known)) return untouched;
  if (known && !known.hasContent && file.content) await store.dropRecords(traceIds);

  const importedMs = marks[0]?.importedMs ?? nowMs;
  await store.saveSnapshot(snapshot);
  await store.markImported(traceIds, { importedMs, snapshotId: file.id });
  const { newSpans, changed } = await append(store, batch, nowMs);

  const here = await store.getFindings({ ids: file.findings.map(({ id }) => id) });
  // A deadlock that spans conversations may have come with another file, exported later.
  const standing = here.filter(({ imported }) => !imported || imported.asOfMs > snapshot.exportedMs);
  const findings = file.findings.flatMap((exported) => {
    const finding = importFinding(exported, { importedMs, asOfMs: snapshot.exportedMs });
    const evidence = finding.evidence.filter(({ traceId }) => traceIds.includes(traceId));
    const { muted: _, ...kept } = standing.find(({ id }) => id === finding.id) ?? { ...finding, muted: false };
    return kept.imported ? { ...kept, evidence } : [];
  });
  const cards = { shelf: IMPORTED_CARDS.name, key: file.id, value: file.cards };
  await store.saveJudgements({ findings, facts: [cards], judged: [] });
  await store.requeue({ traceIds });
  return { ...untouched, newSpans, changed: changed || JSON.stringify(known) !== JSON.stringify(snapshot) };
}

/** Of two exports of one conversation, the one with content wins, and then the later. */
function saysLess(snapshot: Snapshot, other: Snapshot): boolean {
  return snapshot.hasContent === other.hasContent ? snapshot.exportedMs < other.exportedMs : other.hasContent;
}

function traceIdsOf({ spans, logs }: Batch): string[] {
  return unique([...spans, ...logs].map(({ traceId }) => traceId));
}

/** Ingest shares the thread, and waits for no more than this. */
const RECORDS_PER_APPEND = 1000;

/** Without heartbeats, which would bring their instances back to life and then have them lost. */
async function append(store: Store, batch: Batch, nowMs: number): Promise<Pick<Archived, 'newSpans' | 'changed'>> {
  const traceIds = traceIdsOf(batch);
  const before = await store.measureTraces(traceIds);
  const { spans, metrics } = batch;
  const logs = batch.logs.filter((log) => !readHeartbeat(log));
  for (let from = 0; from < Math.max(spans.length, logs.length, metrics.length); from += RECORDS_PER_APPEND) {
    const slice = <Item>(items: Item[]): Item[] => items.slice(from, from + RECORDS_PER_APPEND);
    await store.append({ spans: slice(spans), logs: slice(logs), metrics: slice(metrics) }, nowMs);
    await setImmediate();
  }
  const after = await store.measureTraces(traceIds);
  return { newSpans: after.spans - before.spans, changed: after.version !== before.version };
}
