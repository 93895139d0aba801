import { once } from 'node:events';
import type { CsvList, ExportFormat } from '../api/schemas/formats.js';
import type { Client, Query } from '../client/client.js';
import { resolveConversation } from '../client/conversations.js';
import type { Invocation } from './add-command.js';
import { UsageError } from './configuration.js';
import { type ConversationFlags, conversationQueryOf, type FindingFlags, findingQueryOf, rangeOf } from './filters.js';

/** A long conversation, or a long list, takes more than the usual 30 s. */
const TIMEOUT_MS = 30 * 60_000;

export async function exportCommand({
  client,
  args: [id = ''],
  options: { format = 'a2ascope', content, json },
}: Invocation<{ format?: ExportFormat; content: boolean }>): Promise<void> {
  if (json && (format === 'mermaid' || format === 'markdown')) throw new UsageError(`${format} is not JSON`);
  await download(client, `/conversations/${await resolveConversation(client, id)}/export`, { format, content });
}

type ListFlags = ConversationFlags | FindingFlags;

export function exportListCommand(list: CsvList) {
  return async ({ client, args, options }: Invocation<ListFlags & { content: boolean; bom?: boolean }>) => {
    const { content, bom, json } = options;
    if (json) throw new UsageError(`This is CSV. For JSON: a2ascope ${list === 'conversations' ? 'ls' : list} --json`);
    const filters = {
      conversations: () => conversationQueryOf(options as ConversationFlags, args),
      findings: () => findingQueryOf(options as FindingFlags),
      agents: () => rangeOf(options),
    }[list]();
    await download(client, `/${list}.csv`, { ...filters, content, bom });
  };
}

/** The collector has made it inert, so it is as safe in a terminal as in a file. */
async function download(client: Client, path: string, query: Query): Promise<void> {
  const { body } = await client.request(`/api/v1${path}`, { query, signal: AbortSignal.timeout(TIMEOUT_MS) });
  try {
    for await (const bytes of body ?? []) if (!process.stdout.write(bytes)) await once(process.stdout, 'drain');
  } catch (error) {
    throw client.unreachable(error);
  }
}
