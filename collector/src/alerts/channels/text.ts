/** Makes untrusted text safe to show to people. */

const CUT_MARK = '…';

/** How a channel writes one character so that it means only itself. */
export type Escape = (character: string) => string;

/**
 * One line, with no live address in it, of at most `limit` UTF-16 units after escaping. A cut is marked, and falls
 * between two whole characters with their escapes.
 */
export function safeText(text: string, limit: number, escapeOne: Escape = (character) => character): string {
  let whole = '';
  let beforeMark = '';
  for (const character of disarmLinks(oneLine(text))) {
    whole += escapeOne(character);
    if (whole.length > limit) return beforeMark + CUT_MARK;
    if (whole.length + CUT_MARK.length <= limit) beforeMark = whole;
  }
  return whole;
}

/** Direction marks go too: they can make one name read as another. */
function oneLine(text: string): string {
  return text
    .replace(/\p{Cs}/gu, '\uFFFD')
    .replace(/\p{Bidi_Control}/gu, '')
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim();
}

/** Chat and mail programs link whatever looks like an address. The brackets stop that, and leave it readable. */
function disarmLinks(text: string): string {
  return text.replace(/:(?=\/\/)|(?<=\bmailto):|(?<=\bwww)\.|(?<=[\p{L}\d])\.(?=\p{L}{2,24}\/)/giu, '[$&]');
}
