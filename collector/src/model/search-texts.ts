import type { Part } from '#sdk/wire/model';
import { Attr } from '#sdk/wire/telemetry';
import { type Call, isCall, type Root } from './calls.js';
import { addTo, flatMap, groupBy, unique } from './collections.js';
import type { Activity } from './conversation.js';
import { type Observation, textAttribute } from './observations.js';

export interface SearchText {
  text: string;
  /** The few spans from which it can be read again. None for the text of ids. */
  spans: { traceId: string; spanId: string }[];
}

/** For each trace, what a search can find: one text for each message, artifact and error, and one for its ids. */
export function searchTexts({ traces, calls, tasks, steps, outcomes }: Activity): Map<string, SearchText[]> {
  const texts = new Map<string, SearchText[]>();
  const followUps = new Map<Call, Call[]>();
  for (const { turns } of tasks) for (const turn of turns) followUps.set(turn.call, turn.followUps);
  for (const { exchange, name, parts } of steps) {
    if (parts.length === 0) continue;
    const text = [...(name ? [name] : []), ...parts.map(textOf)].join('\n').trim();
    addTo(texts, exchange.traceId, { text, spans: spansBehind(exchange, followUps) });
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
    if (words.length > 0) addTo(texts, call.traceId, { text: words.join('\n'), spans: spansBehind(call, followUps) });
  }
  const callsOf = groupBy(calls, (call) => call.traceId);
  const stepsOf = groupBy(steps, (step) => step.exchange.traceId);
  for (const { id, observations } of traces) {
    const taskIds = flatMap(callsOf.get(id) ?? [], (call) => [call.taskId, call.requestTaskId, call.contextId]);
    const messageIds = (stepsOf.get(id) ?? []).map((step) => step.messageId);
    const sessionIds = observations.map((observation) => textAttribute(observation, Attr.sessionId));
    addTo(texts, id, { text: unique([id, ...sessionIds, ...taskIds, ...messageIds]).join('\n'), spans: [] });
  }
  return texts;
}

function spansBehind(exchange: Call | Root, followUps: Map<Call, Call[]>): SearchText['spans'] {
  if (!isCall(exchange)) return [idsOf(exchange.observation)];
  // What a send did not wait for is in its execution or, failing that, in the last poll or push.
  const last = exchange.execution ? undefined : followUps.get(exchange)?.at(-1);
  const { client, server, execution } = exchange;
  return unique([client, server, execution, last?.client, last?.server, last?.execution]).map(idsOf);
}

const idsOf = ({ traceId, spanId }: Observation): SearchText['spans'][number] => ({ traceId, spanId });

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
