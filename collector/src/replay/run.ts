/** Sends the turns in order, each once the one before it has settled. */

import { setTimeout as pause } from 'node:timers/promises';
import { field } from '#sdk/wire/json';
import { isInterrupted, isSettled, isTerminal } from '#sdk/wire/model';
import { findRoute } from '#sdk/wire/operations';
import { FreshIds } from './fresh-ids.js';
import type { Turn } from './plan.js';
import type { Answer, Request, Sender } from './sender.js';

export interface Result {
  turn: Turn;
  /** Undefined for a turn that was not sent. */
  answer?: Answer;
  /** Why it was not. */
  skipped?: string;
}

const FIRST_POLL_MS = 250;
const LONGEST_POLL_MS = 2000;

export async function* runTurns(turns: Turn[], sender: Sender, timeoutMs: number): AsyncGenerator<Result> {
  const ids = new FreshIds();
  const states = new Map<string | undefined, Answer['state']>();
  let hasBroken = false;
  for (const turn of turns) {
    const skipped = hasBroken ? 'an earlier turn got no answer' : whyNotContinue(turn, ids.taskFor(turn), states);
    if (skipped) {
      yield { turn, skipped };
      continue;
    }
    const request = { ...turn, ...ids.apply(turn) };
    const signal = AbortSignal.timeout(timeoutMs);
    const answer = await (turn.recorded.call ? sendMessage(request, sender, signal) : sender.request(request, signal));
    if (!answer.error) ids.learn(turn, answer);
    ids.learnFromReplies(turn.recordedReply, answer.body);
    if (answer.state) states.set(answer.taskId, answer.state);
    hasBroken = answer.failure !== undefined;
    yield { turn, answer };
  }
}

/** An answer to a question that was not asked this time would be a fault of the replay's own making. */
function whyNotContinue(
  { task }: Turn,
  taskId: string | undefined,
  states: Map<string | undefined, Answer['state']>,
): string | undefined {
  if (task?.action !== 'continue') return undefined;
  if (taskId === undefined) return 'the turn that it continues began no task this time';
  const state = states.get(taskId);
  return isInterrupted(task.leftAt) && isTerminal(state)
    ? `its task asked nothing this time, and is ${state}`
    : undefined;
}

async function sendMessage(request: Request & Turn, sender: Sender, signal: AbortSignal): Promise<Answer> {
  const first = await sender.call(request, signal);
  const { traceId, taskId } = first;
  if (request.recorded.method !== 'SendMessage' || taskId === undefined) return first;
  let answer = first;
  for (let waitMs = FIRST_POLL_MS; answer.state && !isSettled(answer.state); waitMs *= 1.5) {
    await pause(Math.min(waitMs, LONGEST_POLL_MS), undefined, { signal }).catch(() => {});
    if (signal.aborted) return { ...answer, traceId, failure: `its task is still ${answer.state} after --timeout` };
    answer = await sender.call(pollOf(request, taskId), signal);
  }
  return { ...first, ...answer, traceId };
}

/** In the dialect and binding of the send. */
function pollOf({ url, headers, body }: Request, id: string): Request {
  const method = field(body, 'method');
  if (typeof method === 'string') {
    const params = { id, tenant: field(field(body, 'params'), 'tenant') };
    const poll = { jsonrpc: '2.0', id: 1, method: method.includes('/') ? 'tasks/get' : 'GetTask', params };
    return { httpMethod: 'POST', url, headers, body: poll };
  }
  const address = new URL(url);
  address.pathname = `${findRoute('POST', address.pathname)?.prefix ?? ''}/tasks/${encodeURIComponent(id)}`;
  return { httpMethod: 'GET', url: address.href, headers };
}
