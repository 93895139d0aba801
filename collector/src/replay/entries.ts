/** Which of a conversation's calls and roots a replay sends, and what was recorded of each. */

import { isSend } from '#sdk/wire/model';
import type { Call, Conversation, RawCall, Root } from '../api/schemas/conversations.js';
import type { Client } from '../client/client.js';

export class CannotReplay extends Error {}

export type View = RawCall['views'][number];

export interface Entry {
  exchange: Call | Root;
  /** The caller's first. */
  views: View[];
}

export const isCall = (exchange: Call | Root): exchange is Call => 'method' in exchange;

export async function readViews(client: Client, conversationId: string, callId: string): Promise<View[]> {
  const { views } = await client.get<RawCall>(`/conversations/${conversationId}/calls/${callId}/raw`);
  return views.filter(({ side }) => side !== 'execution');
}

/** In order. `notes` says what was chosen in place of what. */
export async function findEntries(
  client: Client,
  conversation: Conversation,
): Promise<{ entries: Entry[]; notes: string[] }> {
  const { id, roots, calls } = conversation;
  const entries: Entry[] = [];
  const notes = new Set<string>();
  const add = async (exchange: Call): Promise<void> => {
    if (isSend(exchange.method) && exchange.retryOf === null) {
      entries.push({ exchange, views: await readViews(client, id, exchange.id) });
    } else if (exchange.method === 'CancelTask') notes.add('The cancel in this conversation is not sent again.');
  };

  const outermost = [...roots, ...calls.filter(({ parentId }) => parentId === null)].sort(byStart);
  for (const exchange of outermost) {
    if (isCall(exchange)) {
      if (!isAnAgentsOwn(exchange, calls)) await add(exchange);
    } else if (!outermost.some((other) => encloses(other, exchange))) {
      const views = await readViews(client, id, exchange.id);
      if (isWhole(views)) entries.push({ exchange, views });
      else {
        notes.add(`${exchange.name} was not captured (see --capture-route), so the messages that it led to are sent.`);
        for (const call of calls) if (call.parentId === exchange.id) await add(call);
      }
    }
  }
  if (entries.length === 0) throw new CannotReplay('This conversation has no message to send again');
  return { entries, notes: [...notes] };
}

export async function findChosen(client: Client, conversation: Conversation, start: string): Promise<Entry> {
  const all = [...conversation.roots, ...conversation.calls].sort(byStart);
  const wanted = start.trim().toLowerCase();
  const fits = ({ id }: Call | Root): boolean => id.startsWith(wanted) || id.split('-')[1]?.startsWith(wanted) === true;
  const [exchange, second] = all.filter(fits);
  if (!exchange || second || !wanted || (isCall(exchange) && !isSend(exchange.method))) {
    const sendable = all.filter((one) => !isCall(one) || isSend(one.method));
    const choices = sendable
      .slice(0, 12)
      .map((one) => `${one.id.split('-')[1]} (${isCall(one) ? `to ${one.callee}` : one.name})`);
    throw new CannotReplay(`--call must name one of the conversation's messages: ${choices.join(', ')}`);
  }
  const views = await readViews(client, conversation.id, exchange.id);
  if (!isCall(exchange) && !isWhole(views)) {
    throw new CannotReplay(`The body of ${exchange.name} was not recorded. Run its agent with --capture-route`);
  }
  return { exchange, views };
}

function byStart(a: Call | Root, b: Call | Root): number {
  return Date.parse(a.startedAt) - Date.parse(b.startedAt);
}

function isWhole([view]: View[]): boolean {
  return view !== undefined && (view.request.body !== null || view.httpMethod === 'GET');
}

/** An agent's call that lost its context has no parent, and the agent will make it again by itself. */
function isAnAgentsOwn(call: Call, calls: Call[]): boolean {
  return calls.some((other) => isSend(other.method) && other.callee === call.caller && byStart(other, call) < 0);
}

/** A root has no parent, even when an agent of the conversation made its request. */
function encloses(outer: Call | Root, root: Root): boolean {
  const offsetMs = byStart(root, outer);
  return outer.traceId === root.traceId && offsetMs > 0 && offsetMs < (outer.durationMs ?? Number.POSITIVE_INFINITY);
}
