import { distance } from 'fastest-levenshtein';

/** A sentence that helps with a word which is none of `known`. */
export function suggest(word: string, known: readonly string[]): string {
  const plain = (text: string): string => text.toLowerCase().replace(/[-_]/g, '');
  const [nearest] = known
    .map((candidate) => ({ candidate, edits: distance(plain(word), plain(candidate)) }))
    .sort((a, b) => a.edits - b.edits);
  if (!nearest) return 'There is none to choose from';
  return nearest.edits <= Math.max(2, word.length / 4)
    ? `Did you mean ${nearest.candidate}?`
    : `Choose from ${known.join(', ')}`;
}
