export interface PageRequest {
  limit: number;
  /** A `next` that the same query gave. Anything else throws `InvalidCursor`. */
  cursor?: string;
}

export interface Page<Item> {
  items: Item[];
  next: string | null;
}

export interface ScannedPage<Item> extends Page<Item> {
  /** Set when the scan reached its limit before the page was full. `next` goes on from there. */
  scannedToMs: number | null;
}

export class InvalidCursor extends Error {
  constructor() {
    super('cursor must be the "next" of an earlier page of this list');
  }
}
