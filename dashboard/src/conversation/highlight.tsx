import { createContext, use } from 'react';
import { type Phrase, splitAtMatches } from './search';

/** What the reader is searching for. */
export const Searched = createContext<Phrase[]>([]);

export function Highlighted({ text }: { text: string }) {
  return splitAtMatches(text, use(Searched)).map((piece, index) =>
    piece.match ? (
      // biome-ignore lint/suspicious/noArrayIndexKey: a piece has only its place
      <mark key={index} className="found">
        {piece.text}
      </mark>
    ) : (
      piece.text
    ),
  );
}
