import { type Phrase, tokenise } from '../../model/tokeniser.js';
import { type Database, digestOf } from './database.js';

export function saveSearchTexts(database: Database, trace: number, texts: string[]): void {
  const stale = new Set(database.ids('SELECT entry AS id FROM search_links WHERE trace = ?', trace));
  for (const text of new Set(texts)) {
    const entry = saveEntry(database, text);
    if (!stale.delete(entry)) database.run('INSERT OR IGNORE INTO search_links VALUES (?, ?)', trace, entry);
  }
  for (const entry of stale) {
    database.run('DELETE FROM search_links WHERE trace = ? AND entry = ?', trace, entry);
    if (database.get('SELECT 1 FROM search_links WHERE entry = ?', entry)) continue;
    database.run('DELETE FROM search_entries WHERE id = ?', entry);
    database.run('DELETE FROM search_words WHERE rowid = ?', entry);
  }
}

function saveEntry(database: Database, text: string): number {
  const digest = digestOf(text);
  const [known] = database.ids('SELECT id FROM search_entries WHERE digest = ?', digest);
  if (known !== undefined) return known;
  const entry = database.insert('INSERT INTO search_entries VALUES (NULL, ?)', digest);
  // FTS5's ascii tokeniser only splits at the spaces put here.
  database.run('INSERT INTO search_words (rowid, words) VALUES (?, ?)', entry, tokenise(text).join(' '));
  return entry;
}

/** Selects the conversations in which every phrase of the JSON array `@phrases` occurs. */
export const CONVERSATIONS_WITH_PHRASES = `
  SELECT conversation FROM json_each(@phrases) phrase
  CROSS JOIN search_words ON search_words MATCH phrase.value
  CROSS JOIN search_links ON entry = search_words.rowid
  CROSS JOIN trace_summaries USING (trace)
  GROUP BY conversation HAVING count(DISTINCT phrase.key) = json_array_length(@phrases)`;

/** Tokens hold letters, digits and marks only, so nothing in them can end the quotes. */
export function phrasesParameter(phrases: Phrase[]): string {
  return JSON.stringify(phrases.map(({ tokens, prefix }) => `"${tokens.join(' ')}"${prefix ? '*' : ''}`));
}
