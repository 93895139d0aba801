/** What an agent was recorded answering. A *take* is one of its replies. */

import { isEventStream } from '#sdk/wire/http';
import { field } from '#sdk/wire/json';
import { isSend } from '#sdk/wire/model';
import { decodeParams } from '#sdk/wire/request';
import type { Call, Conversation, Step } from '../../api/schemas/conversations.js';
import type { Client } from '../../client/client.js';
import { textOfParts } from '../../format/parts.js';
import { groupBy, keyOf, unique } from '../../model/collections.js';
import { readViews, type View } from '../entries.js';
import { lossesIn, parseBody, withoutMarks } from '../losses.js';

export interface Take {
  call: Call;
  /** A request of this form can be answered with the very bytes that were recorded. */
  form: string | undefined;
  httpStatus: number;
  headers: Record<string, string>;
  isStream: boolean;
  /** A stream's events, or the one body. */
  frames: { offsetMs: number; body: unknown }[];
  /** `hang`: the caller gave up first, or is still waiting. `cut`: the connection broke. */
  ending: 'end' | 'hang' | 'cut';
  losses: string[];
}

export interface SendTake extends Take {
  conversationId: string;
  /** The message that it answered, as text. */
  said: string;
  isContinuation: boolean;
  /** All that came of it, by any route. */
  news: Step[];
  /** The polls, subscriptions and cancels of its turn. */
  followUps: Take[];
  /** The next message to its task. */
  next: SendTake | undefined;
}

const PLAYED_HEADERS = ['content-type', 'retry-after', 'www-authenticate', 'a2a-extensions', 'x-a2a-extensions'];
const FOLLOW_UPS = ['GetTask', 'SubscribeToTask', 'CancelTask'];
const GAVE_UP =
  /^(AbortError|TimeoutError|DEADLOCK_BROKEN|UND_ERR_(HEADERS|BODY)_TIMEOUT|ETIMEDOUT|\w*Timeout|CancelledError)$/;

export function formOf(method: string, dialect: string | null, binding: string | null, returnsAtOnce = false): string {
  return keyOf(method, dialect, binding, String(returnsAtOnce));
}

/** In the order in which the messages were sent. */
export async function readTakes(client: Client, conversation: Conversation, agent: string): Promise<SendTake[]> {
  const stepsOf = groupBy(conversation.steps, ({ callId }) => callId);
  const latestOfTask = new Map<string | null, SendTake>();
  const takes: SendTake[] = [];
  const served = conversation.calls.filter(({ callee }) => callee === agent);
  for (const [index, call] of served.entries()) {
    const before = call.taskId === null ? undefined : latestOfTask.get(call.taskId);
    if (isSend(call.method)) {
      const steps = stepsOf.get(call.id) ?? [];
      const news = steps.filter(({ kind }) => kind !== 'request');
      const take = toTake(call, await readViews(client, conversation.id, call.id));
      const isShort = news.some(({ parts }) => parts.some((part) => 'omitted' in part && part.omitted));
      const send: SendTake = {
        ...{ ...take, conversationId: conversation.id, news, followUps: [], next: undefined },
        said: textOfParts(steps.find(({ kind }) => kind === 'request')?.parts ?? []),
        isContinuation: before !== undefined,
        losses: take.losses.length === 0 && isShort ? ['its answer was cut or hidden'] : take.losses,
      };
      takes.push(send);
      if (before) before.next = send;
      if (call.taskId !== null && (before || !call.error)) latestOfTask.set(call.taskId, send);
    } else if (before && FOLLOW_UPS.includes(call.method) && !isRepeatedBy(call, served, index)) {
      const take = toTake(call, await readViews(client, conversation.id, call.id));
      before.followUps.push(take);
      before.losses = unique([...before.losses, ...take.losses]);
    }
  }
  return takes;
}

/** Of a run of polls that showed one state, the last is enough. */
function isRepeatedBy(call: Call, calls: Call[], index: number): boolean {
  const next = calls.find((other, at) => at > index && other.taskId === call.taskId);
  const shown = ({ method, state, error }: Call): string => keyOf(method, state, error?.type);
  return call.method === 'GetTask' && next !== undefined && shown(next) === shown(call);
}

function toTake(call: Call, views: View[]): Take {
  // What the caller got comes first, since that is what it has to cope with.
  const view = views.find(({ httpStatus }) => httpStatus !== null) ?? views[0];
  const { response, request, chunks = [], droppedChunks = 0 } = view ?? {};
  const whole = response?.body == null ? [] : [{ offsetMs: call.durationMs ?? 0, body: response.body }];
  const frames = (chunks.length > 0 ? chunks : whole).map(({ offsetMs, body }) => ({
    offsetMs,
    body: parseBody(body),
  }));
  const sent = parseBody(request?.body ?? null);
  const { returnImmediately } = decodeParams(
    isSend(call.method) ? 'SendMessage' : 'GetTask',
    field(sent, 'params') ?? sent,
  );
  const isRecorded = view?.httpMethod && (frames.length > 0 || call.error || call.open || call.lost);
  const headers = Object.entries(response?.headers ?? {}).filter(
    ([name, value]) => PLAYED_HEADERS.includes(name) && /^[ -~]*$/.test(value),
  );
  return {
    call,
    form: isRecorded ? formOf(call.method, call.protocolVersion, call.binding, returnImmediately) : undefined,
    httpStatus: view?.httpStatus ?? 200,
    headers: Object.fromEntries(headers),
    isStream: isEventStream(response?.headers),
    frames: frames.map(({ offsetMs, body }) => ({ offsetMs, body: withoutMarks(body) })),
    ending: endingOf(call),
    losses: unique([
      // The history repeats the caller's own message, which it does not need back whole.
      ...frames.flatMap(({ body }) => lossesIn(body)).filter((loss) => !/\bhistory\[/.test(loss)),
      droppedChunks > 0 ? `${droppedChunks} of its chunks were not recorded` : undefined,
    ]),
  };
}

function endingOf({ error, open, lost, durationMs }: Call): Take['ending'] {
  if (error?.layer === 'connection') return GAVE_UP.test(error.type) ? 'hang' : 'cut';
  return open ? 'hang' : lost && durationMs === null ? 'cut' : 'end';
}
