import { type Phrase, tokenise } from '../../model/tokeniser.js';
import type { DerivedTrace, TextSource } from '../store.js';
import { type Database, digestOf } from './database.js';

export function saveSearchTexts(database: Database, trace: number, { id, searchTexts }: DerivedTrace): void {
  const links = database.all<{ entry: number; spans: string }>(
    'SELECT entry, spans FROM search_links WHERE trace = ?',
    trace,
  );
  const stale = new Map(links.map(({ entry, spans }) => [entry, spans]));
  for (const { text, spans } of new Map(searchTexts.map((one) => [one.text, one])).values()) {
    const entry = saveEntry(database, text);
    const listed = spans.map(({ traceId, spanId }) => (traceId === id ? spanId : traceId + spanId)).join();
    if (stale.get(entry) !== listed)
      database.run('INSERT OR REPLACE INTO search_links VALUES (?, ?, ?)', trace, entry, listed);
    stale.delete(entry);
  }
  unlink(database, trace, stale.keys());
}

export function removeSearchTexts(database: Database, trace: number): void {
  unlink(database, trace, database.ids('SELECT entry AS id FROM search_links WHERE trace = ?', trace));
}

/** A text goes with the last trace that holds it. */
function unlink(database: Database, trace: number, entries: Iterable<number>): void {
  for (const entry of entries) {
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

export function findTextSources(
  database: Database,
  conversationIds: string[],
  phrases: Phrase[],
): Map<string, TextSource> {
  // With max(), SQLite takes the other columns from the row that has it. Words are worth more than an id.
  const rows = database.all<{ id: string; traceId: string; spans: string; indexes: string }>(
    `SELECT lower(hex(first.trace_id)) AS id, lower(hex(own.trace_id)) AS traceId, spans, indexes,
       max(2 * matches + (spans != ''))
     FROM (
       SELECT conversation, trace, spans, count(*) AS matches, json_group_array(phrase.key) AS indexes
       FROM json_each(@phrases) phrase
       CROSS JOIN search_words ON search_words MATCH phrase.value
       CROSS JOIN search_links ON entry = search_words.rowid
       CROSS JOIN trace_summaries USING (trace)
       WHERE +conversation IN (SELECT traces.id FROM json_each(@ids) CROSS JOIN traces ON trace_id = unhex(value))
       GROUP BY trace, entry
     ) CROSS JOIN traces first ON first.id = conversation CROSS JOIN traces own ON own.id = trace
     GROUP BY conversation`,
    { phrases: phrasesParameter(phrases), ids: JSON.stringify(conversationIds) },
  );
  return new Map(
    rows.map(({ id, traceId, spans, indexes }) => {
      const listed = spans
        .split(',')
        .filter(Boolean)
        .map((ids) => ({ traceId: ids.slice(0, -16) || traceId, spanId: ids.slice(-16) }));
      return [id, { spans: listed, phraseIndexes: JSON.parse(indexes) }];
    }),
  );
}

/** Tokens hold letters, digits and marks only, so nothing in them can end the quotes. */
export function phrasesParameter(phrases: Phrase[]): string {
  return JSON.stringify(phrases.map(({ tokens, prefix }) => `"${tokens.join(' ')}"${prefix ? '*' : ''}`));
}
