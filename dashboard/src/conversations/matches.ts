export interface Piece {
  text: string;
  match: boolean;
}

/** How much may stand before a passage's first match, so that a cell that is cut short still shows it. */
const LEAD_IN = 24;

/** A text in pieces, marked where a search's words and "quoted phrases" occur. */
export function markMatches(text: string, q: string): Piece[] {
  const terms = (q.match(/"[^"]+"|[^\s"]+/g) ?? [])
    .map((term) => term.replaceAll('"', '').trim())
    .filter(Boolean)
    .sort((a, b) => b.length - a.length)
    .map((term) => term.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  if (terms.length === 0) return [{ text, match: false }];
  return text
    .split(new RegExp(`(${terms.join('|')})`, 'iu'))
    .map((piece, index) => ({ text: piece, match: index % 2 === 1 }))
    .filter((piece) => piece.text !== '');
}

export function fromFirstMatch(pieces: Piece[]): Piece[] {
  const [first, ...rest] = pieces;
  const characters = [...(first?.text ?? '')];
  if (first?.match || rest.length === 0 || characters.length <= LEAD_IN) return pieces;
  const lead = characters.slice(-LEAD_IN).join('');
  return [{ text: `…${lead.slice(lead.indexOf(' ') + 1)}`, match: false }, ...rest];
}
