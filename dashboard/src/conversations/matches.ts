export interface Piece {
  text: string;
  match: boolean;
}

/** How much may stand before a passage's first match, so that a cell that is cut short still shows it. */
const LEAD_IN = 24;

export function fromFirstMatch(pieces: Piece[]): Piece[] {
  const [first, ...rest] = pieces;
  const characters = [...(first?.text ?? '')];
  if (first?.match || rest.length === 0 || characters.length <= LEAD_IN) return pieces;
  const lead = characters.slice(-LEAD_IN).join('');
  return [{ text: `…${lead.slice(lead.indexOf(' ') + 1)}`, match: false }, ...rest];
}
