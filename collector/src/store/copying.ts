import type { Shelf } from '../findings/memory.js';
import { readShelf } from './knowledge.js';
import type { FindingStore } from './store.js';

/** How far a copy into this store has come. */
export interface Bookmark {
  /** The fingerprint of the store that is being copied. */
  source: string;
  /** The stage in hand; null once the copy is whole. */
  stage: string | null;
  cursor: unknown;
  /** How many of that stage's items are copied. */
  done: number;
}

const BOOKMARKS: Shelf<Bookmark> = { name: 'copy' };

export async function readBookmark(store: FindingStore): Promise<Bookmark | undefined> {
  return (await readShelf(store, BOOKMARKS)).get('bookmark');
}

export function saveBookmark(store: FindingStore, value: Bookmark): Promise<void> {
  return store.saveJudgements({ findings: [], facts: [{ shelf: BOOKMARKS.name, key: 'bookmark', value }], judged: [] });
}
