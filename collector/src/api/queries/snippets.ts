import { groupBy } from '../../model/collections.js';
import { assembleOne } from '../../model/conversation.js';
import { Names } from '../../model/names.js';
import { observeTrace, type Trace } from '../../model/observations.js';
import { searchTexts } from '../../model/search-texts.js';
import { firstMatches, snippetOf } from '../../model/snippets.js';
import type { Phrase } from '../../model/tokeniser.js';
import type { Store, TextSource } from '../../store/store.js';
import type { Snippet } from '../schemas/conversations.js';

/** Rows past either limit go without a snippet. */
const MAX_ROWS = 200;
const MAX_CHARACTERS_READ = 4_000_000;
const GROWTH = 7;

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
  let read = 0;
  const readTexts = async (spans: TextSource['spans']): Promise<string[]> => {
    const traces = await load(store, spans);
    read += sizeOf(traces);
    return textsOf(traces);
  };
  async function find(id: string): Promise<void> {
    const { spans, phraseIndexes } = sources.get(id) as TextSource;
    const matched = phrases.filter((_, index) => phraseIndexes.includes(index));
    let snippet: Snippet | undefined;
    if (spans.length === 0) snippet = idSnippet(query, matched);
    else {
      // One side of a call nearly always has the whole text, and costs a third as much to read as all of them.
      const texts = await readTexts(spans.slice(0, 1));
      snippet = bestSnippet(texts, matched);
      const isEnough = spans.length === 1 || scoreOf(snippet) >= matched.length || holdAll(texts, matched);
      if (!isEnough) snippet = bestSnippet(await readTexts(spans), matched);
    }
    if (snippet) snippets.set(id, snippet);
  }
  // Several at once, which ClickHouse reads in one query: as many as should fit, by the size of those before.
  const found = ids.filter((id) => sources.has(id));
  for (let done = 0; done < found.length && read < MAX_CHARACTERS_READ; ) {
    const count = Math.min(1 + GROWTH * done, Math.ceil((MAX_CHARACTERS_READ - read) / ((read + 1) / (done + 1))));
    await Promise.all(found.slice(done, done + count).map(find));
    done += count;
  }
  return snippets;
}

async function load(store: Store, spans: TextSource['spans']): Promise<Trace[]> {
  const byTrace = [...groupBy(spans, ({ traceId }) => traceId)];
  const records = byTrace.map(([traceId, own]) =>
    store.getSpans(
      traceId,
      own.map(({ spanId }) => spanId),
    ),
  );
  return (await Promise.all(records)).map(observeTrace);
}

function sizeOf(traces: Trace[]): number {
  return traces
    .flatMap(({ observations }) => observations)
    .flatMap(({ attributes, chunks }) => [...Object.values(attributes), ...chunks.map(({ body }) => body)])
    .reduce<number>((sum, value) => sum + (typeof value === 'string' ? value.length : 0), 0);
}

function textsOf(traces: Trace[]): string[] {
  const activity = assembleOne(traces, { names: new Names(), instances: new Map() });
  return [...searchTexts(activity).values()].flat().flatMap(({ text, spans }) => (spans.length > 0 ? text : []));
}

function holdAll(texts: string[], phrases: Phrase[]): boolean {
  return texts.some((text) => phrases.every((phrase) => firstMatches(text, [phrase], 0).length > 0));
}

/** A call has several texts. The one that shows the most different words wins. */
function bestSnippet(texts: string[], phrases: Phrase[]): Snippet | undefined {
  let best: Snippet | undefined;
  for (const text of texts) {
    const snippet = snippetOf(text, phrases);
    if (scoreOf(snippet) > scoreOf(best)) best = snippet;
    if (scoreOf(best) >= phrases.length) break;
  }
  return best;
}

function scoreOf(snippet: Snippet = []): number {
  return new Set(snippet.flatMap(({ text, match }) => (match ? text.toLowerCase() : []))).size;
}

function idSnippet(query: string, phrases: Phrase[]): Snippet | undefined {
  const typed = snippetOf(query, phrases)?.find(({ match }) => match);
  return typed && [{ text: 'Id ', match: false }, typed];
}
