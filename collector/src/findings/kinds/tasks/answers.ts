/** What a callee said in the end, and how texts compare. */

import { hash } from 'node:crypto';
import { isSend, type Part } from '#sdk/wire/model';
import { type Call, isCall, type Root } from '../../../model/calls.js';
import { flatMap, groupBy } from '../../../model/collections.js';
import type { Activity } from '../../../model/conversation.js';
import { hasFailed, isHidden, perActivity, textOf, turnOf } from '../../failures.js';

const repliesByExchange = perActivity(({ steps }) =>
  groupBy(steps, (step) => (step.kind === 'reply' ? step.exchange : undefined)),
);

/** A turn's artifacts and its closing message, or else the reply itself. Reports of progress are left out. */
export function answerParts(activity: Activity, exchange: Call | Root): Part[] {
  const turn = isCall(exchange) ? turnOf(activity, exchange) : undefined;
  if (!turn) return repliesByExchange(activity).get(exchange)?.[0]?.parts ?? [];
  const closing = turn.news.findLast((news) => news.kind === 'message' && (news.state ?? turn.state) === turn.state);
  return flatMap(turn.news, (news) =>
    news.kind === 'artifact' || (news === closing && 'parts' in news) ? news.parts : [],
  );
}

/** Empty when content was not recorded. */
export function answerText(activity: Activity, exchange: Call | Root): string {
  return textOf(answerParts(activity, exchange).filter((part) => !isHidden(part)));
}

/** Whether it told its caller that all went well: by completing its task, or by a reply that has none. */
export function hasCompleted(activity: Activity, exchange: Call | Root): boolean {
  if (!isCall(exchange))
    return exchange.endMs !== null && (exchange.httpStatus ?? 0) < 300 && !exchange.observation.failed;
  if (!isSend(exchange.method) || hasFailed(activity, exchange)) return false;
  const turn = turnOf(activity, exchange);
  return turn ? turn.state === 'completed' : exchange.endMs !== null;
}

export function normalise(text: string): string {
  return text.toLowerCase().replace(/\s+/g, ' ').trim();
}

/** Equal for content that differs only in case and spacing. Undefined when some of it was not recorded. */
export function contentKey(parts: Part[]): string | undefined {
  const isWhole = parts.every((part) => (part.kind === 'file' ? part.url !== undefined : !part.omitted));
  if (!isWhole) return undefined;
  return normalise(parts.map((part) => (part.kind === 'file' ? part.url : textOf([part]))).join(' ')) || undefined;
}

export function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/\p{L}+/gu) ?? [];
}

/** Requests that begin alike usually ask for the same kind of thing. */
export function openingWord(text: string): string {
  return /\p{L}+/u.exec(text.slice(0, 80).toLowerCase())?.[0] ?? '';
}

/** Lets memory, which outlives the records, compare a text without holding it. Empty for no text. */
export function digest(text: string): string {
  return text && hash('sha256', text, 'base64url').slice(0, 10);
}
