import type { Snippet } from '../api/schemas/conversations.js';
import { type Located, locateTokens, type Phrase } from './tokeniser.js';

const [BEFORE, LENGTH] = [50, 200];

interface Match {
  start: number;
  end: number;
}

/** The passage around the first of the phrases in `whole`. Undefined when none is in it. */
export function snippetOf(whole: string, phrases: Phrase[]): Snippet | undefined {
  const text = whole.normalize('NFC');
  const matches = firstMatches(text, phrases);
  const [first] = matches;
  if (!first) return undefined;
  const start = startNear(text, first.start);
  const end = wholeCharacterAt(text, Math.min(text.length, start + LENGTH));
  const pieces: Snippet = [];
  let reached = start;
  const add = (to: number, match: boolean): void => {
    if (to > reached) pieces.push({ text: text.slice(reached, to).replace(/\s+/g, ' '), match });
    reached = Math.max(reached, to);
  };
  for (const match of matches.filter((one) => one.start < end)) {
    add(match.start, false);
    add(Math.min(match.end, end), true);
  }
  add(end, false);
  const ellipsis = { text: '…', match: false };
  return [...(start > 0 ? [ellipsis] : []), ...pieces, ...(end < text.length ? [ellipsis] : [])];
}

/** By their start. It stops reading `reach` characters after the first. */
export function firstMatches(text: string, phrases: Phrase[], reach = LENGTH): Match[] {
  const longest = Math.max(...phrases.map(({ tokens }) => tokens.length));
  const recent: Located[] = [];
  const matches: Match[] = [];
  for (const located of locateTokens(text)) {
    if (located.start > (matches[0]?.end ?? text.length) + reach) break;
    if (recent.push(located) > longest) recent.shift();
    for (const { tokens, prefix } of phrases) {
      const last = tokens.at(-1) as string;
      if (prefix ? !located.token.startsWith(last) : located.token !== last) continue;
      const from = recent.length - tokens.length;
      if (from < 0 || !tokens.slice(0, -1).every((token, index) => recent[from + index]?.token === token)) continue;
      const end = prefix ? located.start + last.length : located.end;
      matches.push({ start: (recent[from] as Located).start, end });
    }
  }
  return matches.sort((a, b) => a.start - b.start);
}

/** At a word's start, where there is one in reach. */
function startNear(text: string, matchStart: number): number {
  if (matchStart <= BEFORE) return 0;
  const earliest = matchStart - BEFORE;
  return wholeCharacterAt(text, earliest + text.slice(earliest, matchStart).search(/\s/) + 1);
}

function wholeCharacterAt(text: string, index: number): number {
  return /[\udc00-\udfff]/.test(text[index] ?? '') ? index - 1 : index;
}
