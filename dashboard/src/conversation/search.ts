// The collector's own matching, so that what found a conversation in the list is found in it too.
import { firstMatches } from '../../../collector/src/model/snippets';
import type { Phrase } from '../../../collector/src/model/tokeniser';
import type { Moment } from '../../../collector/src/story/moments';
import type { Part } from '../api/types';

export { type Phrase, parseSearch } from '../../../collector/src/model/tokeniser';

/** Where the first match starts, or -1. */
export function firstMatchIn(text: string, phrases: Phrase[]): number {
  return phrases.length === 0 ? -1 : (firstMatches(text.normalize('NFC'), phrases, 0)[0]?.start ?? -1);
}

/** The text, in pieces that either match or do not. */
export function splitAtMatches(whole: string, phrases: Phrase[]): { text: string; match: boolean }[] {
  if (phrases.length === 0) return [{ text: whole, match: false }];
  const text = whole.normalize('NFC');
  const pieces: { text: string; match: boolean }[] = [];
  let reached = 0;
  const add = (to: number, match: boolean) => {
    if (to > reached) pieces.push({ text: text.slice(reached, to), match });
    reached = Math.max(reached, to);
  };
  for (const { start, end } of firstMatches(text, phrases, text.length)) {
    add(start, false);
    add(end, true);
  }
  add(text.length, false);
  return pieces;
}

export function dataHolds(data: unknown, phrases: Phrase[]): boolean {
  const pending = phrases.length > 0 ? [data] : [];
  for (const value of pending) {
    if (typeof value !== 'object' || value === null) {
      if (firstMatchIn(String(value), phrases) !== -1) return true;
    } else for (const item of Array.isArray(value) ? value : Object.entries(value).flat()) pending.push(item);
  }
  return false;
}

export function findMoments(moments: Moment[], phrases: Phrase[]): Moment[] {
  if (phrases.length === 0) return [];
  return moments.filter((moment) => dataHolds(searchedIn(moment), phrases));
}

function searchedIn({ kind, call, name, parts, exception }: Moment): unknown[] {
  const ids = kind === 'request' ? [call?.taskId, call?.contextId, call?.messageId] : [];
  const error = kind === 'reply' ? [call?.error?.type, call?.error?.message] : [];
  return [name, ...parts.map(contentOf), ...error, exception?.type, exception?.message, ...ids].filter(Boolean);
}

const contentOf = (part: Part) => (part.kind === 'text' ? part.text : part.kind === 'data' ? part.data : part.name);
