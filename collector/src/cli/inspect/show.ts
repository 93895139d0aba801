import { getConversation } from '../../client/conversations.js';
import { Screen } from '../../terminal/screen.js';
import { printConversation } from '../../terminal/views/conversation.js';
import type { Invocation } from '../add-command.js';

type Flags = { full?: boolean; calls?: boolean };

export async function show({ client, args: [id = ''], options }: Invocation<Flags>): Promise<void> {
  const conversation = await getConversation(client, id);
  if (options.json) new Screen().json(conversation);
  else printConversation(new Screen(), conversation, options.full ? 'full' : options.calls ? 'calls' : 'brief');
}
