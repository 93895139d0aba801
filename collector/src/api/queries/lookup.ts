import { searchTexts } from '../../model/search-texts.js';
import { tokenise } from '../../model/tokeniser.js';
import type { Store } from '../../store/store.js';
import type { ConversationSummary } from '../schemas/conversations.js';
import type { Lookup } from '../schemas/lookup.js';
import { loadConversation } from './activities.js';
import { findConversations } from './conversations.js';

const LISTED = 10;
/** The search index also matches words, and the middles of ids, so each of its candidates has to be read. */
const MOST_READ = 200;

/** Alone, or in a call's id, a `traceparent` or a page's address. */
const WHOLE_TRACE_ID = /^(?:00-|\S*\/(?:conversations|traces)\/)?([\da-f]{32})(?:-[\da-f]{16}\S*|[/?#]\S*)?$/i;

interface Found {
  ids: string[];
  cutShort: boolean;
}

export async function lookUp(store: Store, written: string): Promise<Lookup> {
  const id = written.trim();
  const named = await byName(store, id);
  let found = named ? { ids: [named], cutShort: false } : await search(store, id, 'whole');
  if (found.ids.length === 0) found = await search(store, id, 'start');
  const summaries = await Promise.all(found.ids.map((one) => summarise(store, one)));
  return { items: summaries.flat(), cutShort: found.cutShort };
}

async function byName(store: Store, id: string): Promise<string | undefined> {
  const traceId = WHOLE_TRACE_ID.exec(id)?.[1]?.toLowerCase();
  const members = traceId ? await store.getConversationTraces(traceId) : null;
  if (members) return members.id;
  const [finding] = await store.getFindings({ ids: [id] });
  return finding?.evidence.find(({ conversationId }) => conversationId)?.conversationId ?? undefined;
}

async function search(store: Store, id: string, part: 'whole' | 'start'): Promise<Found> {
  const tokens = tokenise(id);
  if (tokens.length === 0) return { ids: [], cutShort: false };
  const wanted = id.toLowerCase();
  const fits = (own: string): boolean =>
    part === 'whole' ? own.toLowerCase() === wanted : own.toLowerCase().startsWith(wanted);
  const phrases = [{ tokens, prefix: part === 'start' }];
  const { items, next } = await store.findConversations({ phrases }, { limit: MOST_READ });
  const ids: string[] = [];
  for (const candidate of items) {
    if (!fits(candidate.id) && !(await idsIn(store, candidate.id)).some(fits)) continue;
    if (ids.length === LISTED) return { ids, cutShort: true };
    ids.push(candidate.id);
  }
  return { ids, cutShort: next !== null };
}

async function idsIn(store: Store, conversationId: string): Promise<string[]> {
  const loaded = await loadConversation(store, conversationId);
  const texts = loaded ? [...searchTexts(loaded.activity).values()].flat() : [];
  return texts.flatMap(({ text, spans }) => (spans.length === 0 ? text.split('\n') : []));
}

async function summarise(store: Store, conversationId: string): Promise<ConversationSummary[]> {
  const { items } = await findConversations(store, { q: conversationId, limit: MOST_READ });
  return items.flatMap(({ snippet: _, ...summary }) => (summary.id === conversationId ? summary : []));
}
