import type { Page } from '../api/schemas/common.js';
import type { Conversation, ConversationQuery, ConversationSummary } from '../api/schemas/conversations.js';
import type { Diff } from '../api/schemas/diff.js';
import type { Lookup } from '../api/schemas/lookup.js';
import { formatTime } from '../format/times.js';
import { type Client, ClientError } from './client.js';

/** The id of the conversation that a trace, task, context, message, call or finding id, or the start of one, is in. */
export async function resolveConversation(client: Client, id: string): Promise<string> {
  if (!id.trim()) throw new ClientError('The id is empty', 400);
  const lookup = await client.get<Lookup>('/lookup', { id });
  if (!Array.isArray(lookup?.items)) throw client.notACollector();
  const [first, second] = lookup.items;
  if (second || lookup.cutShort) throw ambiguityOf(id, lookup);
  if (first) return first.id;
  throw new ClientError(`No conversation has an id that begins with "${id}". "a2ascope ls" lists them`, 404);
}

function ambiguityOf(id: string, { items, cutShort }: Lookup): ClientError {
  const lines = items.map(({ id, startedAt, status, title }) =>
    [id, formatTime(startedAt, Date.now()), status.padEnd(9), title.replace(/^(.{24}).+/su, '$1…')].join('  '),
  );
  return new ClientError(
    `"${id}" could be any of ${cutShort ? 'many' : items.length} conversations. Give more of it${items.length > 0 ? ', or one of these ids:' : ''}`,
    409,
    lines,
  );
}

export async function getConversation(client: Client, id: string): Promise<Conversation> {
  return client.get(`/conversations/${await resolveConversation(client, id)}`);
}

/** The search takes whole ids only, so one word that finds nothing is tried as the start of an id. */
export async function searchConversations(
  client: Client,
  query: ConversationQuery,
  most: number,
): Promise<Page<ConversationSummary>> {
  const page = await client.list<ConversationSummary>('/conversations', query, most);
  if (page.items.length > 0 || query.cursor || !/^\S+$/.test(query.q ?? '')) return page;
  const { items } = await client.get<Lookup>('/lookup', { id: query.q });
  const passes = await Promise.all(items.map(({ id }) => matches(client, id, { ...query, q: undefined })));
  return { items: items.filter((_, index) => passes[index]).slice(0, most), next: null };
}

/** Whether the list, so filtered, would hold this conversation. */
export async function matches(client: Client, id: string, query: ConversationQuery): Promise<boolean> {
  const { items } = await client.list<ConversationSummary>('/conversations', { ...query, q: `${id} ${query.q ?? ''}` });
  return items.some((item) => item.id === id);
}

export async function getDiff(client: Client, a: string, b: string): Promise<Diff> {
  return client.get('/diff', { a: await resolveConversation(client, a), b: await resolveConversation(client, b) });
}
