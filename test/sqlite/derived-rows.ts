/** Derived rows made up directly, so that a test can have thousands of conversations in a moment. */

import { onTestFinished } from 'vitest';
import { Database } from '../../collector/src/store/sqlite/database.js';
import { saveDerived } from '../../collector/src/store/sqlite/derived.js';
import { addTrace } from '../../collector/src/store/sqlite/records.js';
import { openSqliteStore } from '../../collector/src/store/sqlite/store.js';
import { tempDir } from '../support/processes.js';

export const idOf = (number: number) => number.toString(16).padStart(32, '0');
export const spanIdOf = (number: number) => number.toString(16).padStart(16, '0');

export function callOf(number: number, more = {}) {
  const outcome = { errorType: null, errorMessage: null, taskOutcome: 'completed', messages: 2 };
  return {
    spanId: spanIdOf(number),
    startMs: 0,
    caller: null,
    callee: 'a',
    isSend: true,
    durationMs: 5,
    ...outcome,
    ...more,
  };
}

/** A conversation of one trace. `more` goes into its overview. */
export function derivedOf(number: number, { startMs = 0, texts = [], calls = [], usage = [], joinKeys = [], ...more }) {
  const id = idOf(number);
  const conversation = {
    ...{ id, status: 'completed', agents: ['agent'], title: '', startMs, lastMs: startMs + 1 },
    ...{ callCount: 1, errorCount: 0, models: [], ...more },
  };
  const summary = { name: '', services: [], startMs: Math.floor(startMs), durationMs: 1, spanCount: 1, errorCount: 0 };
  const searchTexts = texts.map((text, index) => ({ text, spans: [{ traceId: id, spanId: spanIdOf(index) }] }));
  const filing = { imported: false, replayOf: null, unfinished: false, aliasesUsed: [] };
  return { conversation, traces: [{ id, summary, joinKeys, calls, usage, searchTexts, ...filing }] };
}

/** `database` is the connection that `save` writes with, and `store` has one of its own. */
export function openRows() {
  const folder = tempDir();
  const database = new Database(folder.path, 'write');
  const store = openSqliteStore(folder.path, 'write');
  onTestFinished(async () => {
    database.close();
    await store.close();
    folder.remove();
  });
  const known = new Set();
  return {
    database,
    store,
    save(derived) {
      database.write(() => {
        for (const { id } of derived.flatMap(({ traces }) => traces)) {
          if (!known.has(id)) addTrace(database, id, 1);
          known.add(id);
        }
        saveDerived(database, derived);
      });
    },
    count: (table: string) => database.ids(`SELECT count(*) AS id FROM ${table}`)[0],
  };
}

/** Seeded whole numbers below a bound. */
export function dice(seed: number) {
  let state = seed;
  return (bound: number) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
}
