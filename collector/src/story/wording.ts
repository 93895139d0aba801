import { isCardFetch, isFailure } from '#sdk/wire/model';
import type { Conversation, Part } from '../api/schemas/conversations.js';
import { formatDuration } from '../format/quantities.js';
import type { Moment } from './moments.js';

const EXCERPT_LENGTH = 160;

/** One line that stands for a message. */
export function excerpt(parts: Part[]): string {
  const pieces = parts.map((part) => {
    if (part.kind === 'file') return part.name ?? 'File';
    if (part.omitted === 'hidden') return 'Content hidden';
    return part.kind === 'text' ? part.text.slice(0, 2 * EXCERPT_LENGTH) : (JSON.stringify(part.data) ?? '');
  });
  const characters = [
    ...pieces
      .join(' · ')
      .slice(0, 4 * EXCERPT_LENGTH)
      .replace(/\s+/g, ' ')
      .trim(),
  ];
  return characters.length > EXCERPT_LENGTH ? `${characters.slice(0, EXCERPT_LENGTH).join('')}…` : characters.join('');
}

/** What was asked for: `SendMessage`, `POST /prompt`. */
export function operationOf(moment: Moment): string {
  return moment.call?.method ?? moment.root?.name ?? 'Call';
}

/** The words on a moment's arrow. */
export function captionOf(moment: Moment): string {
  const said = excerpt(moment.parts);
  if (moment.kind === 'request') return said || operationOf(moment);
  if (moment.kind === 'artifact') return moment.name ?? said;
  if (moment.kind !== 'reply') return said;
  const took = formatDuration((moment.call ?? moment.root)?.durationMs ?? null);
  return (
    said ||
    replyError(moment)?.message.slice(0, 200) ||
    (moment.states.length > 0 || isFailed(moment) ? took : `Replied in ${took}`)
  );
}

export function routineLabel({ call, folded }: Moment): string {
  const one = folded.length === 1;
  if (call && isCardFetch(call.method)) return one ? 'Card fetch' : `${folded.length} card fetches`;
  if (call?.method === 'PushNotification') return one ? '1 push' : `${folded.length} pushes`;
  return one ? '1 poll' : `${folded.length} polls`;
}

/** Why a reply is a failure below the task, if it is one. */
export function replyError({ kind, call, root }: Moment): { type: string; message: string } | null {
  if (kind !== 'reply') return null;
  if (root?.httpStatus && root.httpStatus >= 400) return { type: `HTTP ${root.httpStatus}`, message: '' };
  if (!call?.error) return null;
  const { layer, type, message } = call.error;
  return { type: layer === 'http' && /^\d+$/.test(type) ? `HTTP ${type}` : type, message };
}

export function isFailed(moment: Moment): boolean {
  const lost = moment.kind === 'unfinished' && moment.call?.lost;
  return Boolean(lost || replyError(moment) || moment.exception) || moment.states.some(isFailure);
}

/** The name of the lane that belongs to no agent. */
export function outsiderOf(conversation: Conversation): string {
  return conversation.roots.length > 0 ? 'User' : 'Unknown caller';
}

export const LOST = 'The process that reported it ended while it was open.';
export const INFERRED = 'Trace context was lost: the two sides were matched by their ids.';
