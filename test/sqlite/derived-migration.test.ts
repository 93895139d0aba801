import { expect, onTestFinished, test } from 'vitest';
import { BUCKET_WIDTHS_MS } from '../../collector/src/model/buckets.js';
import { tallyOf } from '../../collector/src/model/tally.js';
import { parseSearch, tokenise } from '../../collector/src/model/tokeniser.js';
import { Database } from '../../collector/src/store/sqlite/database.js';
import { digestOf } from '../../collector/src/store/sqlite/digest.js';
import { MIGRATIONS } from '../../collector/src/store/sqlite/migrations.js';
import { openSqliteStore } from '../../collector/src/store/sqlite/store.js';
import { tempDir } from '../support/processes.js';
import { callOf, derivedOf, idOf, spanIdOf } from './derived-rows.js';

const TEXT = 'weather in 東京の天気';
const [gone, kept] = [callOf(1, { startMs: 1000, errorType: 'é"' }), callOf(2, { startMs: 2000, durationMs: 70 })];
const model = { provider: null, model: 'm', calls: 1, uncounted: 0, input: 5, output: 1, cacheRead: 0, cacheWrite: 0 };
const share = { startMs: 0, agent: 'a', inCall: true, caller: null, tally: { ...model, listNanoUsd: 0, unlisted: 6 } };

/** Two conversations with one text in common. The first has a call, in a bucket with one that has expired. */
function fillFormat1(database: Database) {
  for (const trace of [1, 2]) {
    database.run('INSERT INTO traces VALUES (?, unhex(?), 1)', trace, idOf(trace));
    database.run(`INSERT INTO trace_summaries VALUES (?, ?, 0, '', '[]', 0, 1, 1, 0, NULL)`, trace, trace);
    database.run(`INSERT INTO conversations VALUES (?, 'completed', '["a"]', '', ?, 9, 1, 0, '[]')`, trace, trace);
    database.run('INSERT INTO search_links VALUES (?, 1, ?)', trace, spanIdOf(2));
    database.run('INSERT INTO trace_keys VALUES (?, ?)', digestOf('task:t').readUIntBE(0, 6), trace);
  }
  database.run('INSERT INTO search_entries VALUES (1, ?)', digestOf(TEXT));
  database.run('INSERT INTO search_words (rowid, words) VALUES (1, ?)', tokenise(TEXT).join(' '));
  database.run(
    `INSERT INTO calls VALUES (1, unhex(?), 2000, '', 'a', 1, 70, NULL, 'completed', 2, NULL, 0)`,
    spanIdOf(2),
  );
  database.run('INSERT INTO trace_usage VALUES (1, ?)', JSON.stringify([share]));
  const json = (calls) => JSON.stringify(tallyOf(calls), (_, value) => (value instanceof Map ? [...value] : value));
  for (const [level, widthMs] of BUCKET_WIDTHS_MS.entries()) {
    const removed = level === 0 ? JSON.stringify({ firstMs: 1000, lastMs: 1000, tally: json([gone]) }) : null;
    database.run(
      `INSERT INTO rollups VALUES (?, 0, 'a', '', 0, 1000, 2000, ?, ?, 1)`,
      widthMs,
      json([gone, kept]),
      removed,
    );
    database.run(`INSERT INTO usage_rollups VALUES (?, 0, 'a', 1, '', '', 'm', 0, 1, 0, 5, 1, 0, 0, 0, 6, 1)`, widthMs);
  }
}

test('what format 1 derived is found at once, and counts once when its trace is derived again', async () => {
  const folder = tempDir();
  const old = new Database(folder.path, 'write', MIGRATIONS.slice(0, 1));
  old.write(() => fillFormat1(old));
  old.close();
  const store = openSqliteStore(folder.path, 'write');
  onTestFinished(() => store.close().then(folder.remove));
  const find = async (query: string) =>
    (await store.findConversations({ phrases: parseSearch(query), agent: 'a' }, { limit: 9 })).items.map(
      ({ id }) => id,
    );
  async function expectFigures(calls) {
    for (const widthMs of BUCKET_WIDTHS_MS) {
      const ranges = [{ widthMs, fromMs: 0, toMs: 1 }];
      expect(await store.findRollups(ranges)).toEqual([
        { startMs: 0, caller: null, callee: 'a', tally: tallyOf(calls) },
      ]);
      expect(await store.findUsage(ranges)).toEqual([share]);
    }
  }

  for (const query of ['', 'weather', '京', '"in 東京"']) expect(await find(query), query).toEqual([idOf(2), idOf(1)]);
  expect((await store.findTextSources([idOf(1)], parseSearch('weather 京'))).get(idOf(1))?.phraseIndexes).toEqual([
    0, 1,
  ]);
  expect(await store.findRelatedTraces([], ['task:t'])).toEqual([idOf(1), idOf(2)]);
  await expectFigures([gone, kept]);

  const moved = { ...kept, startMs: 500, durationMs: 80 };
  await store.saveDerived([derivedOf(1, { agents: ['a'], texts: ['other'], calls: [moved], usage: [share] })]);
  await expectFigures([gone, moved]);
  expect(await store.getPairs()).toMatchObject([{ firstMs: 500, lastMs: 1000 }]);
  expect([await find('京'), await find('other')]).toEqual([[idOf(2)], [idOf(1)]]);
  await store.removeTraces([idOf(2)], 'expired', 1);
  expect([await find('weather'), await store.findRelatedTraces([], ['task:t'])]).toEqual([[], [idOf(1)]]);
});
