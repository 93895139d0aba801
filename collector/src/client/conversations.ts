import type { Conversation } from '../api/schemas/conversations.js';
import type { Lookup } from '../api/schemas/lookup.js';
import { type Client, ClientError } from './client.js';

/** An id that several conversations have. */
export class AmbiguousId extends ClientError {
  readonly candidates: Lookup['items'];

  constructor(id: string, { items, cutShort }: Lookup) {
    const lines = items.map(({ id, startedAt, status, title }) =>
      [id, startedAt, status, [...title].slice(0, 60).join('')].join('  '),
    );
    super(
      `"${id}" could be any of ${cutShort ? 'many' : items.length} conversations. Give more of it${items.length > 0 ? ', or one of these ids:' : ''}`,
      409,
      lines,
    );
    this.candidates = items;
  }
}

/** The id of the conversation that a trace, task, context, message, call or finding id, or the start of one, is in. */
export async function resolveConversation(client: Client, id: string): Promise<string> {
  if (!id.trim()) throw new ClientError('The id is empty', 400);
  const lookup = await client.get<Lookup>('/lookup', { id });
  if (!Array.isArray(lookup?.items)) throw client.notACollector();
  const [first, second] = lookup.items;
  if (second || lookup.cutShort) throw new AmbiguousId(id, lookup);
  if (first) return first.id;
  throw new ClientError(`No conversation has an id that begins with "${id}". "a2ascope ls" lists them`, 404);
}

export async function getConversation(client: Client, id: string): Promise<Conversation> {
  return client.get(`/conversations/${await resolveConversation(client, id)}`);
}
