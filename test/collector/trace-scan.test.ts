/** SQLite's scan of traces, with limits small enough to cut it at every place. */

import { expect, onTestFinished, test } from 'vitest';
import { Database } from '../../collector/src/store/sqlite/database.js';
import { findTraces } from '../../collector/src/store/sqlite/traces.js';
import { EPOCH_MS, span } from '../support/telemetry.js';
import { openPipeline } from './pipeline.js';

const maps = { name: 'maps' };

test.each([
  [{ traces: 4, spans: 100 }, 50],
  [{ traces: 100, spans: 3 }, 50],
  [{ traces: 7, spans: 6 }, 1],
])('a scan that is cut short by %j says so, and its cursor misses nothing', async (limits, limit) => {
  const pipeline = openPipeline();
  // In pairs that start together, so that a cut can fall between the two.
  const spans = Array.from({ length: 21 }, (_, index) =>
    span(maps, {
      name: String(index),
      startMs: EPOCH_MS + (index >> 1),
      attributes: { rare: [0, 1, 2, 17].includes(index) },
    }),
  );
  await pipeline.send(spans);
  const database = new Database(pipeline.folder, 'read');
  onTestFinished(() => database.close());
  const scan = (cursor?: string) =>
    findTraces(database, { attribute: { key: 'rare', value: 'true' } }, { limit, cursor }, limits);
  const pages = [scan()];
  while (pages.at(-1).next) pages.push(scan(pages.at(-1).next));
  expect(pages.flatMap(({ items }) => items.map(({ name }) => name))).toEqual(['17', '2', '1', '0']);
  expect(pages[0].scannedToMs).toBeGreaterThan(EPOCH_MS);
  expect(pages.at(-1).scannedToMs).toBeNull();
});
