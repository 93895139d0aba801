import type { ClickHouseStore } from '../store/clickhouse/store.js';
import { readBookmark, saveBookmark } from '../store/copying.js';
import { openSqliteStore } from '../store/sqlite/store.js';
import { openUnloader } from '../store/sqlite/unload.js';
import type { Store } from '../store/store.js';
import { deriveFeed } from './derive.js';
import { type Stage, stagesOf } from './stages.js';

export interface Position {
  stage: string;
  done: number;
  /** Zero where it is not known. */
  total: number;
}

/**
 * Copies the store in `folder`, which the caller has claimed, from where an earlier copy stopped. It yields after each
 * piece, and may be left there.
 */
export async function* copyStore(
  folder: string,
  target: ClickHouseStore,
  warn: (message: string) => void,
): AsyncGenerator<Position> {
  const source = openSqliteStore(folder, 'write');
  try {
    // Or its figures would be those of other calls than the ones that are copied.
    await deriveFeed(source, warn);
    const lists = openUnloader(folder);
    try {
      yield* copyStages(stagesOf(source, lists, target, warn), lists.fingerprint(), source, target);
    } finally {
      lists.close();
    }
  } finally {
    await source.close();
  }
}

async function* copyStages(
  stages: Stage[],
  fingerprint: string,
  source: Store,
  target: Store,
): AsyncGenerator<Position> {
  const bookmark = await readBookmark(target);
  if (bookmark ? bookmark.source !== fingerprint : (await target.getStatus()).spans > 0) {
    const held = bookmark ? 'a copy of another store, or of this one before it changed' : 'telemetry already';
    throw new Error(`the database holds ${held}. Drop it, or name a new one in --clickhouse`);
  }
  if (bookmark?.stage === null) return;

  const first = stages.findIndex(({ name }) => name === bookmark?.stage);
  for (const { name: stage, total, next } of stages.slice(Math.max(0, first))) {
    let { cursor, done } = bookmark?.stage === stage ? bookmark : { cursor: null as unknown, done: 0 };
    for (;;) {
      await saveBookmark(target, { source: fingerprint, stage, cursor, done });
      yield { stage, done, total };
      const piece = await next(cursor);
      if (!piece) break;
      cursor = piece.cursor;
      done += piece.count;
    }
  }
  const [{ spans: had }, { spans: has }] = [await source.getStatus(), await target.getStatus()];
  if (had !== has)
    throw new Error(`the store has ${had} spans, and the copy ${has}. Drop the database, and copy again`);
  await saveBookmark(target, { source: fingerprint, stage: null, cursor: null, done: 0 });
}
