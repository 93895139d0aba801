/** One row for each call, by which a change to it is told and its rollups are moved. */

import type { CallFigures } from '../../model/tally.js';
import type { DerivedTrace, FailedCall } from '../store.js';
import type { Database } from './database.js';

/** An empty caller is an unknown one. */
export interface CallRow extends Omit<CallFigures, 'caller'> {
  caller: string;
  imported: number;
}

/** A call that came or went. One that changed does both. */
export interface Move {
  call: CallRow;
  isGone: boolean;
  arrivedMs: number;
}

const FIELDS = [
  ...(['startMs', 'caller', 'callee', 'isSend', 'durationMs', 'errorType'] as const),
  ...(['taskOutcome', 'messages', 'errorMessage', 'imported'] as const),
];

export function selectCalls(database: Database, condition: string, ...parameters: unknown[]): CallRow[] {
  const calls = database.all<CallRow>(
    `SELECT lower(hex(span_id)) AS spanId, start_ms AS startMs, caller, callee, is_send AS isSend, duration_ms AS durationMs,
       error_type AS errorType, task_outcome AS taskOutcome, messages, error_message AS errorMessage, imported
     FROM calls WHERE ${condition}`,
    ...parameters,
  );
  for (const call of calls) call.isSend = Boolean(call.isSend);
  return calls;
}

export function saveCalls(database: Database, trace: number, derived: DerivedTrace, arrivedMs: number): Move[] {
  const stale = new Map(selectCalls(database, 'trace = ?', trace).map((call) => [call.spanId, call]));
  const moves: Move[] = [];
  for (const figures of derived.calls) {
    const call = { ...figures, caller: figures.caller ?? '', imported: Number(derived.imported) };
    const before = stale.get(call.spanId);
    stale.delete(call.spanId);
    if (before && FIELDS.every((field) => before[field] === call[field])) continue;
    if (before) moves.push({ call: before, isGone: true, arrivedMs });
    moves.push({ call, isGone: false, arrivedMs });
    database.run(
      `INSERT ${before ? 'OR REPLACE' : ''} INTO calls VALUES (?, unhex(?), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
      trace,
      call.spanId,
      ...FIELDS.map((field) => (field === 'isSend' ? Number(call.isSend) : call[field])),
    );
  }
  for (const call of stale.values()) {
    database.run('DELETE FROM calls WHERE trace = ? AND span_id = unhex(?)', trace, call.spanId);
    moves.push({ call, isGone: true, arrivedMs });
  }
  return moves;
}

/** Returns those that there were. */
export function removeCalls(database: Database, trace: number): CallRow[] {
  const calls = selectCalls(database, 'trace = ?', trace);
  if (calls.length > 0) database.run('DELETE FROM calls WHERE trace = ?', trace);
  return calls;
}

export function findFailedCalls(
  database: Database,
  filter: { callee: string; fromMs: number; toMs: number },
  limit: number,
): FailedCall[] {
  return database.all(
    `SELECT lower(hex(own.trace_id)) AS traceId, lower(hex(span_id)) AS spanId, calls.start_ms AS startMs,
       nullif(lower(hex(first.trace_id)), '') AS conversationId, nullif(caller, '') AS caller, error_type AS errorType,
       error_message AS errorMessage
     FROM calls CROSS JOIN traces own ON own.id = calls.trace LEFT JOIN trace_summaries USING (trace)
       LEFT JOIN traces first ON first.id = conversation
     WHERE callee = @callee AND error_type IS NOT NULL AND calls.start_ms BETWEEN @fromMs AND @toMs
     ORDER BY calls.start_ms DESC LIMIT @limit`,
    { ...filter, limit },
  );
}
