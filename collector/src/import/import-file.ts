import { setTimeout as pause } from 'node:timers/promises';
import type { ImportReport } from '../api/schemas/sharing.js';
import { addBatch, emptyBatch, sizeOf } from '../model/batches.js';
import { unique } from '../model/collections.js';
import { fitTraces } from '../monitor/admission.js';
import type { Monitor } from '../monitor/monitor.js';
import type { Store } from '../store/store.js';
import { type Archived, archiveConversation, archiveRecords } from './archive.js';
import type { Piece } from './pieces.js';
import { readFile } from './read-file.js';

/** A file from which nothing could be taken is refused. */
export type Imported = { report: ImportReport } | { refused: string };

const LISTED_PROBLEMS = 20;
const LISTED_TRACES = 1000;
/** Each append is a commit, so a file's short lines are gathered. */
const GATHERED_RECORDS = 500;
/** Live traffic queues behind this much history at most. */
const MAX_BACKLOG = 3000;
const POLL_MS = 25;

/** Resolves once the monitor has derived and judged all of it. */
export async function importFile(store: Store, monitor: Monitor, source: AsyncIterable<Uint8Array>): Promise<Imported> {
  const report: ImportReport = {
    ...{ format: 'a2ascope', spans: 0, logs: 0, metricPoints: 0, newSpans: 0, changed: false, liveRecords: 0 },
    ...{ conversationIds: [], cutShort: false, problemCount: 0, problems: [] },
  };
  const traceIds = new Set<string>();
  const count = (archived: Archived): void => {
    report.newSpans += archived.newSpans;
    report.changed ||= archived.changed;
    report.liveRecords += archived.liveRecords;
    for (const id of archived.traceIds) {
      if (traceIds.size < LISTED_TRACES) traceIds.add(id);
      else report.cutShort ||= !traceIds.has(id);
    }
  };
  const note = (problem: string, times: number): void => {
    report.problemCount += times;
    if (report.problems.length < LISTED_PROBLEMS) report.problems.push(problem);
  };

  await monitor.whileImporting(async () => {
    for await (const piece of gathered(readFile(source))) {
      if (piece.kind === 'problem') {
        note(piece.message, piece.count);
        continue;
      }
      const { batch, refusals } = await fitTraces(store, { batch: piece.batch, refusals: { count: 0, reason: '' } });
      if (refusals.count > 0) note(refusals.reason, refusals.count);
      report.spans += batch.spans.length;
      report.logs += batch.logs.length;
      report.metricPoints += batch.metrics.length;
      if (piece.kind === 'records') report.format = piece.format;
      if (piece.kind === 'records') count(await archiveRecords(store, batch, Date.now()));
      else count(await archiveConversation(store, piece.file, batch, Date.now()));
      await backlogRead(store, monitor, MAX_BACKLOG);
    }
  });
  if (report.spans + report.logs + report.metricPoints === 0) {
    return { refused: report.problems[0] ?? 'the file holds no spans, log records or metric points' };
  }

  // Names that the first round learns send some traces round again.
  for (let round = 0; round < 2; round++) await backlogRead(store, monitor, 0);
  const conversations = await Promise.all([...traceIds].map((id) => store.getConversationTraces(id)));
  return { report: { ...report, conversationIds: unique(conversations.map((one) => one?.id)) } };
}

/** Waits until no more than `left` of the present backlog is unread, however much has come in since. */
async function backlogRead(store: Store, monitor: Monitor, left: number): Promise<void> {
  const backlog = async (): Promise<number> => (await store.getStatus()).backlog;
  const until = monitor.recordsRead + (await backlog()) - left;
  while (monitor.recordsRead < until && (await backlog()) > left) await pause(POLL_MS);
}

async function* gathered(pieces: AsyncIterable<Piece>): AsyncGenerator<Piece> {
  let held: (Piece & { kind: 'records' }) | undefined;
  for await (const piece of pieces) {
    if (piece.kind !== 'records') {
      yield piece;
      continue;
    }
    held ??= { ...piece, batch: emptyBatch() };
    addBatch(held.batch, piece.batch);
    if (sizeOf(held.batch) < GATHERED_RECORDS) continue;
    yield held;
    held = undefined;
  }
  if (held) yield held;
}
