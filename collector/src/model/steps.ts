import { isSend, type Part, type TaskState } from '#sdk/wire/model';
import { Attr } from '#sdk/wire/telemetry';
import { type Call, isCall, type Root } from './calls.js';
import { type Clock, TICK_MS } from './clocks.js';
import { flatMap } from './collections.js';
import { textAttribute } from './observations.js';
import { partsOfRootBody } from './root-content.js';
import { requestMessage, sourcesOf } from './sightings.js';
import { type News, newMessages, type Task } from './tasks.js';

export interface Step {
  id: string;
  kind: 'request' | 'state' | 'message' | 'artifact' | 'reply';
  exchange: Call | Root;
  atMs: number;
  from: string | null;
  to: string | null;
  state: TaskState | null;
  name: string | null;
  messageId: string | null;
  parts: Part[];
}

/** Everything that happened, in causal order. */
export function findSteps(roots: Root[], calls: Call[], tasks: Task[], clock: Clock): Step[] {
  const newsOf = new Map(flatMap(tasks, (task) => task.turns.map((turn) => [turn.call, turn.news] as const)));
  const steps = [
    ...flatMap(roots, stepsOfRoot),
    ...flatMap(calls, (call) => stepsOfCall(call, newsOf.get(call), clock)),
  ];
  // The sort is stable, and each exchange lists its own steps in order.
  return steps.sort((a, b) => a.atMs - b.atMs);
}

function stepsOfRoot(root: Root): Step[] {
  const parts = (name: string): Part[] => partsOfRootBody(textAttribute(root.observation, name));
  const request = step(root, 'request', root.startMs, { parts: parts(Attr.requestBody) });
  return root.endMs === null
    ? [request]
    : [request, step(root, 'reply', root.endMs, { parts: parts(Attr.responseBody) })];
}

function stepsOfCall(call: Call, taskNews: News[] | undefined, clock: Clock): Step[] {
  const message = requestMessage(call);
  const answers = !taskNews && isSend(call.method) ? newMessages(sourcesOf(call, clock), new Set()) : [];
  // A send that is answered with a message and no task has that message as its reply.
  const answer = call.endMs === null || call.error ? undefined : answers.pop();
  const steps = [step(call, 'request', call.startMs, { parts: message?.parts ?? [], messageId: call.messageId })];
  const counts = { state: 0, message: 0, artifact: 0 };
  for (const news of taskNews ?? answers) {
    const id = `${call.id}-${news.kind}-${counts[news.kind]++}`;
    steps.push(step(call, news.kind, news.atMs, detailsOf(news), id));
  }
  if (call.endMs !== null) {
    const atMs = Math.max(call.endMs, call.startMs + TICK_MS);
    steps.push(step(call, 'reply', atMs, answer ? { state: call.state, ...detailsOf(answer) } : { state: call.state }));
  }
  return steps;
}

function detailsOf(news: News): Partial<Step> {
  if (news.kind === 'state') return { state: news.state };
  if (news.kind === 'message') return { parts: news.parts, messageId: news.messageId ?? null };
  return { parts: news.parts, name: news.name ?? null };
}

function step(
  exchange: Call | Root,
  kind: Step['kind'],
  atMs: number,
  { state = null, name = null, messageId = null, parts = [] }: Partial<Step>,
  id = `${exchange.id}-${kind}`,
): Step {
  const caller = isCall(exchange) ? exchange.caller : null;
  const callee = isCall(exchange) ? exchange.callee : exchange.agent;
  const isPushedNews = isCall(exchange) && exchange.method === 'PushNotification' && kind !== 'reply';
  const isOutward = kind === 'request' || isPushedNews;
  return {
    id,
    kind,
    exchange,
    atMs,
    from: isOutward ? caller : callee,
    to: isOutward ? callee : caller,
    state,
    name,
    messageId,
    parts,
  };
}
