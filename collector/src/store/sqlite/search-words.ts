/** What FTS5 is given to index, and what it is asked for. The store's format rests on both. */

import { isAsciiWordAt, type Phrase, stretchesOf, tokenise } from '../../model/tokeniser.js';

/** A longer text is indexed in pieces, so that one which grows has only its last piece indexed again. */
const PIECE_LENGTH = 4096;
/** Each piece begins with this many words of the one before, so any phrase of as many tokens lies within a piece. */
const OVERLAP = 32;

/** What no token holds: ASCII that is neither letter nor digit, and the commonest CJK punctuation. */
const SEPARATOR = /[^A-Za-z0-9\x80-\uffff]|[、。，！？]/g;
const LETTER = /[\p{L}\p{N}]/u;

/** Where a text is cut depends only on what comes before, so growth moves no cut. */
export function piecesOf(text: string): string[] {
  const pieces: string[] = [];
  for (let [start, cut] = [0, 0]; ; start = overlapStart(text, cut)) {
    // Long words make a long overlap, which must not become most of what is indexed.
    SEPARATOR.lastIndex = cut + Math.max(PIECE_LENGTH, 2 * (cut - start));
    cut = SEPARATOR.exec(text)?.index ?? text.length;
    pieces.push(text.slice(start, cut));
    if (cut === text.length) return pieces;
  }
}

function overlapStart(text: string, cut: number): number {
  let start = cut;
  for (let words = 0; start > 0 && words < OVERLAP; ) {
    const end = start--;
    while (start > 0 && !isSeparatorAt(text, start)) start--;
    if (LETTER.test(text.slice(start, end))) words++;
  }
  return start;
}

function isSeparatorAt(text: string, index: number): boolean {
  return text.charCodeAt(index) < 0x80 ? !isAsciiWordAt(text, index) : '、。，！？'.includes(text[index] as string);
}

/**
 * A search for one CJK character means every token that begins with it, and FTS5 answers such a prefix by reading all
 * of its matches. So from Hangul's code points on, a text also gets this mark and each first character as a token.
 */
const MARK = '·';
const FIRST_MARKED = 0x1100;

/** FTS5's `ascii` tokeniser splits and folds ASCII just as ours does, and leaves all else alone. */
export function wordsOf(text: string): string {
  const marked = new Set<number>();
  const words = stretchesOf(text).map((stretch) => {
    if (stretch.isAscii) return stretch.text;
    const tokens = tokenise(stretch.text);
    for (const token of tokens) if (token.charCodeAt(0) >= FIRST_MARKED) marked.add(token.codePointAt(0) as number);
    return tokens.join(' ');
  });
  for (const code of marked) words.push(MARK + String.fromCodePoint(code));
  return words.join(' ');
}

export interface Expression {
  match: string;
  /** FTS5 reads every match of a prefix before it gives the first. */
  isPrefix?: boolean;
}

/** A text holds the phrase when its pieces match all of these. Tokens have nothing in them that can end the quotes. */
export function expressionsOf({ tokens, prefix }: Phrase): Expression[] {
  const [first = ''] = tokens;
  if (prefix && tokens.length === 1 && [...first].length === 1 && first.charCodeAt(0) >= FIRST_MARKED)
    return [{ match: `"${MARK}${first}"` }];
  const expressions: Expression[] = [];
  for (let from = 0; from + OVERLAP < tokens.length; from += OVERLAP / 2)
    expressions.push({ match: `"${tokens.slice(from, from + OVERLAP).join(' ')}"` });
  const last = `"${tokens.slice(-OVERLAP).join(' ')}"`;
  return [...expressions, { match: prefix ? `${last}*` : last, isPrefix: prefix }];
}
