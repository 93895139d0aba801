/** The rows that follow from one trace, in the tables by which it is found and counted. */

import { keyOf, unique } from '../../model/collections.js';
import type { Overview } from '../../model/conversation.js';
import { tokenise } from '../../model/tokeniser.js';
import type { Derived, DerivedTrace } from '../store.js';
import { digestOf, numberOf } from './database.js';
import { shareColumns, sharesOf } from './shares.js';
import { micros, whole } from './sql.js';

const OWNED_TABLES = ['conversations', 'keys', 'texts', 'calls', 'shares'] as const;

/** The table, and the values of its key. */
export type Place = [(typeof OWNED_TABLES)[number], ...(string | number)[]];

export interface Owned {
  place: Place;
  /** It changes when the row does. */
  digest: string;
  /** Those after the key. They are only made for a row that has changed. */
  columns(): object;
}

/** Two keys may share a number. That only makes the monitor look at a trace more. */
export const keyNumber = numberOf;
export const aliasNumber = (alias: string): number => numberOf(`alias:${alias}`);

const shortDigest = (value: unknown): string => digestOf(JSON.stringify(value)).slice(0, 11);

const own = (place: Place, columns: object): Owned => ({ place, digest: shortDigest(columns), columns: () => columns });

/** `ordinal` stands for the trace from when it is first derived until it is removed. */
export function ownedBy(trace: DerivedTrace, { conversation, traces }: Derived, ordinal: number): Owned[] {
  const keys = [...trace.joinKeys.map(keyNumber), ...trace.aliasesUsed.map(aliasNumber)];
  return [
    ...(conversation?.id === trace.id ? [ownConversation(conversation, traces, ordinal)] : []),
    ...keys.map((key): Owned => ({ place: ['keys', key, trace.id], digest: '', columns: () => ({}) })),
    ...(conversation ? ownTexts(trace, conversation.id) : []),
    ...ownCalls(trace),
    ...sharesOf(trace).map((share) => own(['shares', share.startMs, share.series, ordinal], shareColumns(share))),
  ];
}

function ownConversation(overview: Overview, traces: DerivedTrace[], ordinal: number): Owned {
  const { id, startMs, lastMs, status, agents, errorCount } = overview;
  const pairs = [
    ...new Map(traces.flatMap(({ calls }) => calls).map((call) => [keyOf(call.caller, call.callee), call])).values(),
  ];
  return own(['conversations', id], {
    ...{
      start_us: micros(startMs),
      last_us: micros(lastMs),
      duration_us: micros(Number((lastMs - startMs).toFixed(2))),
    },
    ...{ ordinal, status, agents, failed: Number(errorCount > 0), value: JSON.stringify(overview) },
    callers: pairs.map(({ caller }) => caller ?? ''),
    callees: pairs.map(({ callee }) => callee),
    members: unique(traces.map((trace) => trace.id)),
  });
}

function ownTexts({ id, searchTexts }: DerivedTrace, conversation: string): Owned[] {
  const trace = numberOf(id);
  return searchTexts.map(({ text, spans }) => ({
    place: ['texts', trace, id, shortDigest(text)],
    digest: shortDigest([conversation, spans]),
    columns: () => ({ conversation, words: ` ${tokenise(text).join(' ')} `, value: JSON.stringify(spans) }),
  }));
}

function ownCalls({ id, calls, imported }: DerivedTrace): Owned[] {
  return calls.flatMap(({ spanId, startMs, caller, callee, isSend, durationMs, errorType, errorMessage }) => {
    const failed = errorType !== null;
    const isLiveSend = isSend && !imported && (failed || durationMs !== null);
    if (!failed && !isLiveSend) return [];
    return own(['calls', callee, whole(startMs), id, spanId], {
      ...{ caller: caller ?? '', is_live_send: Number(isLiveSend), failed: Number(failed) },
      value: failed ? JSON.stringify({ caller, errorType, errorMessage }) : '',
    });
  });
}
