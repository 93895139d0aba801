import type { Page } from '../../api/schemas/common.js';
import type { ConversationQuery, ConversationSummary } from '../../api/schemas/conversations.js';
import { searchConversations } from '../../client/conversations.js';
import { Screen } from '../../terminal/screen.js';
import { printConversations } from '../../terminal/views/conversation.js';
import type { Invocation } from '../add-command.js';
import { type ConversationFlags, conversationQueryOf, type PageFlags } from '../filters.js';
import { NOTHING_YET, remark, remarkOnMore } from './remarks.js';

export async function ls({ client, args, options }: Invocation<ConversationFlags & PageFlags>): Promise<void> {
  const query = conversationQueryOf(options, args);
  const page = await searchConversations(client, { ...query, cursor: options.cursor }, options.limit);
  if (options.json) new Screen().json(page);
  else print(page, query);
}

function print({ items, next }: Page<ConversationSummary>, query: ConversationQuery): void {
  if (items.length > 0) printConversations(new Screen(), items);
  else if (Object.values(query).some((value) => value !== undefined)) remark('No conversation matches.');
  else remark(`There are no conversations. ${NOTHING_YET}`);
  remarkOnMore(next);
}
