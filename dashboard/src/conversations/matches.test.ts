import { expect, it } from 'vitest';
import { fromFirstMatch, markMatches, type Piece } from './matches';

const drawn = (pieces: Piece[]) => pieces.map(({ text, match }) => (match ? `[${text}]` : text)).join('');

it.each([
  ['Checkout outage at checkout', 'checkout', '[Checkout] outage at [checkout]'],
  ['A checkout outage, an outage', '"checkout outage"', 'A [checkout outage], an outage'],
  ['週末に京都へ行きます', '京都', '週末に[京都]へ行きます'],
  ['cost (a+b)* or aab', '(a+b)*', 'cost [(a+b)*] or aab'],
  ['Nothing is asked', ' " ', 'Nothing is asked'],
])('marks %s for %s', (text, q, marked) => {
  expect(drawn(markMatches(text, q))).toBe(marked);
});

it('starts a passage near its first match, at a word', () => {
  const pieces = markMatches('The forecast service that we asked this morning answered 503 twice', '503');
  expect(drawn(fromFirstMatch(pieces))).toBe('…this morning answered [503] twice');
});
