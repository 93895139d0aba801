import { expect, it } from 'vitest';
import { fromFirstMatch, type Piece } from './matches';

const drawn = (pieces: Piece[]) => pieces.map(({ text, match }) => (match ? `[${text}]` : text)).join('');

it('starts a passage near its first match, at a word', () => {
  const pieces = [
    { text: 'The forecast service that we asked this morning answered ', match: false },
    { text: '503', match: true },
    { text: ' twice', match: false },
  ];
  expect(drawn(fromFirstMatch(pieces))).toBe('…this morning answered [503] twice');
});
