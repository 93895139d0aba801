import type { Part } from '#sdk/wire/model';
import { Attr } from '#sdk/wire/telemetry';
import { type Call, isCall, type Root } from './calls.js';
import { addTo, groupBy, unique } from './collections.js';
import type { Activity } from './conversation.js';
import { textAttribute } from './observations.js';

export interface SearchText {
  text: string;
  /** The few spans from which it can be read again. None for the text of ids. */
  spans: { traceId: string; spanId: string }[];
}

/** For each trace, what a search can find: one text for each message, artifact and error, and one for its ids. */
export function searchTexts({ traces, calls, tasks, steps, outcomes }: Activity): Map<string, SearchText[]> {
  const texts = new Map<string, SearchText[]>();
  const followUps = new Map(tasks.flatMap(({ turns }) => turns.map((turn) => [turn.call, turn.followUps] as const)));
  const add = (exchange: Call | Root, text: string): void => {
    // What a send did not wait for is in its execution or, failing that, in the last poll or push.
    const last = isCall(exchange) && !exchange.execution ? (followUps.get(exchange)?.slice(-1) ?? []) : [];
    const spans = [exchange, ...last].flatMap((one) =>
      isCall(one) ? [one.client, one.server, one.execution] : one.observation,
    );
    addTo(texts, exchange.traceId, { text, spans: unique(spans).map(({ traceId, spanId }) => ({ traceId, spanId })) });
  };
  for (const { exchange, name, parts } of steps) {
    if (parts.length > 0) add(exchange, [name ?? '', ...parts.map(textOf)].join('\n').trim());
  }
  for (const call of calls) {
    const thrown = call.execution?.exception;
    const words = unique([
      outcomes.get(call)?.errorType,
      call.error?.code,
      call.error?.message,
      thrown?.type,
      thrown?.message,
    ]);
    if (words.length > 0) add(call, words.join('\n'));
  }
  const callsOf = groupBy(calls, (call) => call.traceId);
  const stepsOf = groupBy(steps, (step) => step.exchange.traceId);
  for (const { id, observations } of traces) {
    const taskIds = (callsOf.get(id) ?? []).flatMap((call) => [call.taskId, call.requestTaskId, call.contextId]);
    const messageIds = (stepsOf.get(id) ?? []).map((step) => step.messageId);
    const sessionIds = observations.map((observation) => textAttribute(observation, Attr.sessionId));
    addTo(texts, id, { text: unique([id, ...sessionIds, ...taskIds, ...messageIds]).join('\n'), spans: [] });
  }
  return texts;
}

function textOf(part: Part): string {
  if (part.kind === 'text') return part.text;
  return part.kind === 'file' ? `${part.name ?? ''} ${part.url ?? ''}` : wordsOf(part.data);
}

/** Not JSON.stringify, whose escapes would glue an `n` to the word after each line break. */
function wordsOf(data: unknown): string {
  const words: string[] = [];
  const pending = [data];
  while (pending.length > 0) {
    const value = pending.pop();
    if (typeof value === 'object' && value !== null) {
      for (const child of (Array.isArray(value) ? value : Object.entries(value).flat()).toReversed())
        pending.push(child);
    } else if (value != null) words.push(String(value));
  }
  return words.join(' ');
}
