import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { openPipeline } from '../collector/pipeline.js';
import { ask } from './harness.js';
import { filesWith, newWord, packedTraces, plainTrace } from './remnants.js';

test('erasing a large index takes steps, between which more arrives, and waits for a reader', async () => {
  const pipeline = openPipeline();
  const { store, folder } = pipeline;
  const all = Array.from({ length: 60 }, () => Array.from({ length: 1000 }, newWord)).map((words) => {
    return { words, ...ask(words.join(' ')) };
  });
  for (let from = 0; from < all.length; from += 6)
    await pipeline.send(...all.slice(from, from + 6).map(({ spans }) => spans));
  const [kept, { id, words }] = all;
  const traces = [...words.slice(0, 20).map(plainTrace), ...packedTraces(folder, words[0]).slice(0, 20)];

  const reader = new Sqlite(join(folder, 'a2ascope.db'), { readonly: true });
  reader.exec('BEGIN; SELECT count(*) FROM segments');
  await store.removeTraces([id], 'deleted', Date.now());
  await store.beginErasing();
  let steps = 0;
  for (; await store.erase(); steps++) await pipeline.send(ask(newWord()).spans);
  expect(steps).toBeGreaterThan(3);
  expect(filesWith(folder, traces)).not.toEqual([]);
  expect(await store.isErasing()).toBe(true);

  reader.close();
  await store.erase();
  expect(await store.isErasing()).toBe(false);
  expect(filesWith(folder, traces)).toEqual([]);
  expect((await pipeline.query('findConversations', { q: kept.words[9] })).items).toMatchObject([{ id: kept.id }]);
});
