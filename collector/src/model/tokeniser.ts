/** One tokeniser for every store, so that a search finds the same in each. Changing it needs a new search index. */

import { memoise } from './collections.js';

// Scripts written without spaces between words. Script_Extensions takes in marks that they share, such as ー.
const UNSPACED = String.raw`(?:(?=[\p{L}\p{N}])[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}])`;
const RUNS = new RegExp(String.raw`(${UNSPACED}+)|(?:(?!${UNSPACED})[\p{L}\p{N}\p{M}])+`, 'gu');
const NON_ASCII = /[^\0-\x7f]+/g;
/** ASCII between two other characters is passed over from this length on. Less is not worth a stretch. */
const LEAST_ASCII = 40;

/** Tokens that must occur next to each other, in order. */
export interface Phrase {
  tokens: string[];
  /** Whether the last token need only begin a token of the text. */
  prefix: boolean;
}

/** Words without case or accents, and overlapping pairs of characters for Chinese, Japanese and Korean. */
export function tokenise(text: string): string[] {
  const tokens: string[] = [];
  for (const stretch of stretchesOf(text)) {
    if (stretch.isAscii) for (const token of stretch.text.toLowerCase().match(/[a-z0-9]+/g) ?? []) tokens.push(token);
    else for (const run of runsOf(stretch.text)) for (const token of run.tokens) tokens.push(token);
  }
  return tokens;
}

export function isAsciiWordAt(text: string, index: number): boolean {
  const code = text.charCodeAt(index);
  return (code >= 97 && code <= 122) || (code >= 65 && code <= 90) || (code >= 48 && code <= 57);
}

/** A text cut between words, so that a few accents or dashes do not make all of it take the slow way. */
export function stretchesOf(text: string): { text: string; isAscii: boolean }[] {
  const stretches: { text: string; isAscii: boolean }[] = [];
  let [start, end] = [0, 0];
  const add = (from: number, to: number, isAscii: boolean): void => {
    if (to > from) stretches.push({ text: text.slice(from, to), isAscii });
  };
  for (const { 0: run, index } of text.matchAll(NON_ASCII)) {
    let wordStart = index;
    while (wordStart > end && isAsciiWordAt(text, wordStart - 1)) wordStart--;
    if (wordStart - end >= LEAST_ASCII) {
      add(start, end, false);
      add(end, wordStart, true);
      start = wordStart;
    }
    end = index + run.length;
    while (isAsciiWordAt(text, end)) end++;
  }
  add(start, end, false);
  add(end, text.length, true);
  return stretches;
}

export interface Located {
  token: string;
  start: number;
  end: number;
}

/** The tokens of a text in normal form C, with where each is. It reads no further than it is asked to. */
export function* locateTokens(text: string): Generator<Located> {
  const tokensOf = memoise(tokenise);
  let offset = 0;
  for (const stretch of stretchesOf(text)) {
    if (stretch.isAscii) {
      for (let start = offset, end = start; start < offset + stretch.text.length; start = ++end) {
        while (isAsciiWordAt(text, end)) end++;
        if (end > start) yield { token: text.slice(start, end).toLowerCase(), start, end };
      }
    } else yield* locateRuns(stretch.text, offset, tokensOf);
    offset += stretch.text.length;
  }
}

function* locateRuns(text: string, offset: number, tokensOf: typeof tokenise): Generator<Located> {
  for (const { 0: run, 1: unspaced, index: within } of text.matchAll(RUNS)) {
    const index = offset + within;
    const tokens = tokensOf(run);
    const characters = unspaced ? [...run] : [];
    let start = index;
    for (const [position, token] of tokens.entries()) {
      if (characters.length !== tokens.length) {
        yield { token, start, end: index + run.length };
        continue;
      }
      const { length } = characters[position] as string;
      yield { token, start, end: start + length + (characters[position + 1]?.length ?? 0) };
      start += length;
    }
  }
}

/** Words and "quoted phrases". A word that holds punctuation, such as an id, is a phrase too. */
export function parseSearch(query: string): Phrase[] {
  const terms = query.matchAll(/["“”«»]([^"“”«»]*)["“”«»]?|[^\s"“”«»]+/g);
  return [...terms].flatMap(([term, quoted]) => {
    const runs = runsOf(quoted ?? term);
    const last = runs.at(-1);
    if (!last) return [];
    const tokens = runs.flatMap((run) => run.tokens);
    // The text may go on where the query stops, so the query's last character cannot be taken for the end of a run.
    if (last.unspaced && last.tokens.length > 1) tokens.pop();
    return [{ tokens, prefix: last.unspaced && last.tokens.length === 1 }];
  });
}

function runsOf(text: string): { tokens: string[]; unspaced: boolean }[] {
  return [...fold(text).matchAll(RUNS)].map(([run, unspaced]) => {
    if (!unspaced) return { tokens: [run], unspaced: false };
    // The last character stands alone, so that every character begins a token.
    const characters = [...run];
    return { tokens: characters.map((character, index) => character + (characters[index + 1] ?? '')), unspaced: true };
  });
}

function fold(text: string): string {
  return (
    text
      .normalize('NFKD')
      // Latin, Greek and Cyrillic accents only: the marks of other scripts change the word.
      .replace(/[\u0300-\u036f]/g, '')
      .normalize('NFC')
      // By way of upper case, so that ß meets ss.
      .toLowerCase()
      .toUpperCase()
      .toLowerCase()
      .replace(/[œæς]/g, (letter) => ({ œ: 'oe', æ: 'ae' })[letter] ?? 'σ')
  );
}
