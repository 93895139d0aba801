import { InvalidCursor, type Page, type PageRequest } from './store.js';

/** The sort key of the last row of the page before: `length` numbers, or `start` on the first page. */
export function positionOf<Position extends number[]>({ cursor }: PageRequest, start: [...Position]): Position {
  if (!cursor) return start;
  const numbers = Buffer.from(cursor, 'base64url').toString().split(' ');
  if (numbers.length !== start.length || !numbers.every((number) => /^-?\d+(\.\d+)?$/.test(number))) {
    throw new InvalidCursor();
  }
  return numbers.map(Number) as Position;
}

/** `rows` were read with one more than the limit, to learn whether another page follows. */
export function toPage<Row, Item>(
  rows: Row[],
  { limit }: PageRequest,
  positionAt: (row: Row) => number[],
  toItem: (row: Row) => Item,
): Page<Item> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return {
    items: rows.slice(0, limit).map(toItem),
    next: last === undefined ? null : cursorAt(positionAt(last)),
  };
}

export function cursorAt(position: number[]): string {
  return Buffer.from(position.join(' ')).toString('base64url');
}

export const END = Number.MAX_SAFE_INTEGER;
