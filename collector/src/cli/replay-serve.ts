import type { A2ARequest } from '#sdk/wire/request';
import type { Agent } from '../api/schemas/agents.js';
import type { Conversation, ConversationSummary } from '../api/schemas/conversations.js';
import type { AgentCard } from '../api/schemas/sharing.js';
import type { Client } from '../client/client.js';
import { resolveConversation } from '../client/conversations.js';
import { textOfParts } from '../format/parts.js';
import { plural } from '../format/quantities.js';
import { suggest } from '../model/suggest.js';
import { Player } from '../replay/serve/player.js';
import { listen } from '../replay/serve/server.js';
import { readTakes, type SendTake } from '../replay/serve/takes.js';
import { Screen } from '../terminal/screen.js';
import { bold, dim, truncate, yellow } from '../terminal/text.js';
import type { Invocation } from './add-command.js';
import { UsageError } from './configuration.js';

export interface ServeFlags {
  serve?: string;
  port?: number;
  exact?: boolean;
  pace?: boolean;
  allowIncomplete?: boolean;
}

const LATEST_CONVERSATIONS = 50;
const SHOWN_COLUMNS = 60;

/** All is read at the start, so the collector may then go away. */
export async function serveRecording({ client, args: [id], options }: Invocation<ServeFlags>): Promise<void> {
  const { serve: agent = '', port = 0, exact = false, pace = false, allowIncomplete = false, json } = options;
  const ids = id === undefined ? await latestOf(client, agent) : [await resolveConversation(client, id)];
  const takes: SendTake[] = [];
  for (const one of ids)
    takes.push(...(await readTakes(client, await client.get<Conversation>(`/conversations/${one}`), agent)));
  const [first] = takes;
  if (!first) throw new UsageError(await whyNone(client, agent, id !== undefined));
  const incomplete = allowIncomplete ? [] : takes.filter(({ losses }) => losses.length > 0);
  const advice = `(${incomplete[0]?.losses[0]}). To play them as they are, add --allow-incomplete`;
  if (incomplete.length === takes.length) throw new UsageError(`The answers of ${agent} are incomplete ${advice}`);

  const { items } = await client.list<AgentCard>(`/conversations/${first.conversationId}/cards`);
  const cards = items.flatMap((card) => (card.agent === agent ? [card.card] : [])).reverse();
  const screen = new Screen();
  const onAnswer = ({ method, message }: A2ARequest, note: string): void => {
    const said = textOfParts(message?.parts ?? []);
    if (json) screen.jsonLine({ method, said, note });
    else screen.paragraph([method, said && [' ', dim(truncate(said, SHOWN_COLUMNS))], `: ${note}`]);
  };
  const player = new Player(takes, { exact, allowIncomplete });
  const { url } = await listen({ agent, cards, player, paced: pace, onAnswer }, port).catch((error) => {
    throw new UsageError(`Cannot listen on port ${port} (${error.code ?? error.message}). Choose another with --port`);
  });

  if (json) screen.jsonLine({ agent, url, answers: takes.length, incomplete: incomplete.length });
  else {
    screen.paragraph([`Playing ${plural(takes.length, 'answer')} of `, bold(agent), ` at ${url} until Ctrl-C`]);
    if (cards.length === 0) screen.paragraph(yellow('No card of it was recorded, so it serves a plain one.'));
    if (incomplete.length > 0)
      screen.paragraph(yellow(`Of these, ${incomplete.length} are incomplete and refused ${advice}.`));
  }
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit());
}

async function latestOf(client: Client, callee: string): Promise<string[]> {
  const { items } = await client.list<ConversationSummary>('/conversations', { callee }, LATEST_CONVERSATIONS);
  return items.map(({ id }) => id);
}

async function whyNone(client: Client, agent: string, inOne: boolean): Promise<string> {
  const names = (await client.list<Agent>('/agents')).items.map(({ name }) => name);
  const hint = names.length === 0 || names.includes(agent) ? '' : `. ${suggest(agent, names)}`;
  return `No message to "${agent}" was recorded${inOne ? ' in that conversation' : ''}${hint}`;
}
