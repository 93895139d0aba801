import { assembleOne } from '../../model/conversation.js';
import { Names } from '../../model/names.js';
import { observeTrace } from '../../model/observations.js';
import { searchTexts } from '../../model/search-texts.js';
import { snippetOf } from '../../model/snippets.js';
import type { Phrase } from '../../model/tokeniser.js';
import type { Store, TextSource } from '../../store/store.js';
import type { Snippet } from '../schemas/conversations.js';

/** Rows past either limit go without a snippet. */
const MAX_ROWS = 200;
const MAX_CHARACTERS = 2_000_000;

/** By conversation id. The index holds no text, so each is read again from the few spans that it came from. */
export async function findSnippets(
  store: Store,
  ids: string[],
  query: string,
  phrases: Phrase[],
): Promise<Map<string, Snippet>> {
  const snippets = new Map<string, Snippet>();
  if (phrases.length === 0 || ids.length === 0) return snippets;
  const sources = await store.findTextSources(ids.slice(0, MAX_ROWS), phrases);
  let unread = MAX_CHARACTERS;
  for (const id of ids) {
    const source = sources.get(id);
    if (!source) continue;
    const matched = phrases.filter((_, index) => source.phraseIndexes.includes(index));
    const isId = source.spanIds.length === 0;
    const texts = isId || unread <= 0 ? [] : await textsOf(store, source);
    let snippet = isId ? idSnippet(query, matched) : undefined;
    for (const text of texts) {
      if (snippet || unread <= 0) break;
      snippet = snippetOf(text.slice(0, unread), matched);
      unread -= text.length;
    }
    if (snippet) snippets.set(id, snippet);
  }
  return snippets;
}

async function textsOf(store: Store, { traceId, spanIds }: TextSource): Promise<string[]> {
  const trace = observeTrace(await store.getSpans(traceId, spanIds));
  const texts = searchTexts(assembleOne([trace], { names: new Names(), instances: new Map() })).get(traceId) ?? [];
  return texts.flatMap(({ text, spanIds }) => (spanIds.length > 0 ? text : []));
}

function idSnippet(query: string, phrases: Phrase[]): Snippet | undefined {
  const typed = snippetOf(query, phrases)?.find(({ match }) => match);
  return typed && [{ text: 'Id ', match: false }, typed];
}
