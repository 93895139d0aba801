/** What a replay will send, and where. Nothing here is sent yet, and no id is fresh yet. */

import { REDACTED } from '#sdk/record/redact';
import { isObject, type JsonObject, objectField, snakeCase } from '#sdk/wire/json';
import type { TaskState } from '#sdk/wire/model';
import { findRoute } from '#sdk/wire/operations';
import { decodeRequestMessage } from '#sdk/wire/payload';
import { Mark } from '#sdk/wire/telemetry';
import type { Call, Conversation, Root } from '../api/schemas/conversations.js';
import { type Exchange, exchangesOf } from '../format/exchanges.js';
import { unique } from '../model/collections.js';
import { CannotReplay, type Entry, isCall, type View } from './entries.js';
import { lossesIn, parseBody, withoutMarks } from './losses.js';

export interface Choices {
  to?: URL;
  pushTo?: URL;
  /** The user's own, with names in lower case. */
  headers: Record<string, string>;
}

export interface Turn {
  /** The call or root that it repeats, with how that ended. */
  recorded: Exchange;
  httpMethod: string;
  url: string;
  headers: Record<string, string>;
  /** Parsed JSON, or text. */
  body: unknown;
  /** Of a root, from which the ids that later turns repeat are learnt. */
  recordedReply: unknown;
  /** What to do with the task id in its message, if it has one. */
  task: { action: 'continue'; leftAt: TaskState | null } | { action: 'invent' | 'drop' } | undefined;
  losses: string[];
  notes: string[];
}

/** No other recorded header is sent: any of them may be a credential. */
const PROTOCOL_HEADERS = ['content-type', 'accept', 'a2a-version', 'a2a-extensions', 'x-a2a-extensions'];
const PUSH_KEYS = ['pushNotificationConfig', 'taskPushNotificationConfig', 'pushNotification'].flatMap((key) => [
  key,
  snakeCase(key),
]);
const FORM = /^[\w.%+[\]-]+=[^\s&]*(&[\w.%+[\]-]+=[^\s&]*)*$/;

export function planTurns(conversation: Conversation, entries: Entry[], choices: Choices): Turn[] {
  const exchanges = new Map(exchangesOf(conversation).map((exchange) => [exchange.id, exchange]));
  const turns: Turn[] = [];
  for (const { exchange, views } of entries) {
    const recorded = exchanges.get(exchange.id) as Exchange;
    const turn = isCall(exchange) ? planCall(exchange, views, choices) : planRoot(exchange, views[0] as View, choices);
    const task = isCall(exchange) ? planTask(exchange, turn.body, turns, conversation) : undefined;
    if (task?.action === 'drop')
      turn.notes.push('It continued a task that this replay does not begin, and starts a new one.');
    if (decodeURI(turn.url.replace(/%(?!5[BD])/gi, '%25')).includes(REDACTED))
      turn.losses.push('the URL has a secret redacted');
    turns.push({ ...turn, recorded, task, headers: { ...turn.headers, ...choices.headers } });
  }

  const agents = unique(turns.map(({ recorded }) => recorded.callee));
  if (choices.to && agents.length > 1) {
    throw new CannotReplay(
      `--to is one address, and the messages went to ${agents.join(' and ')}. Choose one with --call`,
    );
  }
  const origins = unique(turns.map(({ url }) => new URL(url).origin));
  if (Object.keys(choices.headers).length > 0 && origins.length > 1) {
    throw new CannotReplay(`--header would go to ${origins.join(' and ')}. Choose one message with --call`);
  }
  return turns;
}

type Planned = Omit<Turn, 'recorded' | 'task'>;

function planRoot(root: Root, view: View, { to }: Choices): Planned {
  const recorded = parseBody(view.request.body);
  // A text that was cut or hidden is recorded as an object of its remains and the marks.
  const rest = isObject(recorded) && Mark.omitted in recorded ? (withoutMarks(recorded) as JsonObject) : undefined;
  const body = rest && Object.keys(rest).join() === 'text' ? rest.text : withoutMarks(recorded);
  const textType = FORM.test(String(body)) ? 'application/x-www-form-urlencoded' : 'text/plain; charset=utf-8';
  const url = recordedUrl(view.url, root.agent, to);
  return {
    httpMethod: view.httpMethod ?? 'POST',
    url: (to ? moved(url, to, '') : url).href,
    headers: body === undefined ? {} : { 'content-type': typeof body === 'string' ? textType : 'application/json' },
    body,
    recordedReply: parseBody(view.response.body),
    losses: lossesIn(recorded),
    notes: [],
  };
}

function planCall(call: Call, views: View[], { to, pushTo, headers: given }: Choices): Planned {
  const overHttp = views.filter(({ httpMethod, url }) => httpMethod !== null && url !== null);
  const copies = (overHttp.length > 0 ? overHttp : views).flatMap(({ request }) => {
    const body = parseBody(request.body);
    return isObject(body) && decodeRequestMessage(body) ? [{ body, pushUrls: replacePush(body, pushTo) }] : [];
  });
  // The two sides may have recorded it under different limits.
  const [copy] = copies.sort((a, b) => lossesIn(a.body).length - lossesIn(b.body).length);
  if (!copy) throw new CannotReplay(`The message to ${call.callee} was not recorded in a form that can be sent`);

  const [view] = overHttp;
  const body = withoutMarks(copy.body) as JsonObject;
  const request = view ? asRecorded(call, view, body, to) : asJsonRpc(call, body, to);
  const withheld = Object.entries(view?.request.headers ?? {}).flatMap(([name, value]) =>
    value.includes(REDACTED) && !(name in given) ? name : [],
  );
  const notes = [
    !view && `It was not sent over HTTP, and is now sent as JSON-RPC.`,
    withheld.length > 0 && `It had the header ${withheld.join(' and ')}, which is never stored. Give it with --header.`,
    ...copy.pushUrls.map((url) =>
      pushTo
        ? `Pushes go to ${pushTo}, not ${url}.`
        : `Its push address, ${url}, is left out. Give one with --push-to.`,
    ),
  ];
  return {
    ...{ httpMethod: 'POST', recordedReply: undefined, ...request },
    losses: lossesIn(copy.body),
    notes: notes.filter((note) => typeof note === 'string'),
  };
}

type Request = Pick<Turn, 'url' | 'headers' | 'body'>;

function asRecorded(call: Call, view: View, body: JsonObject, to: URL | undefined): Request {
  const url = recordedUrl(view.url, call.callee, to);
  const mount = findRoute('POST', url.pathname)?.prefix.replace(call.protocolVersion === '0.3' ? /\/v1$/ : '', '');
  const kept = Object.entries(view.request.headers).filter(
    ([name, value]) => PROTOCOL_HEADERS.includes(name) && /^[ -~]*$/.test(value),
  );
  return {
    url: (to ? moved(url, to, mount === undefined ? '' : url.pathname.slice(mount.length)) : url).href,
    headers: { 'content-type': 'application/json', ...Object.fromEntries(kept) },
    body,
  };
}

/** gRPC and hand-offs are recorded in wire form, without an envelope. */
function asJsonRpc(call: Call, params: JsonObject, to: URL | undefined): Request {
  if (!to) {
    throw new CannotReplay(
      `The call to ${call.callee} was not made over HTTP (${call.binding}). Give its JSON-RPC address with --to`,
    );
  }
  const isStream = call.method === 'SendStreamingMessage';
  const isOld = objectField(params, 'message')?.kind !== undefined;
  return {
    url: to.href,
    headers: {
      'content-type': 'application/json',
      accept: isStream ? 'text/event-stream' : 'application/json',
      ...(!isOld && { 'a2a-version': '1.0' }),
    },
    body: { jsonrpc: '2.0', id: 1, method: isOld ? `message/${isStream ? 'stream' : 'send'}` : call.method, params },
  };
}

function recordedUrl(text: string | null, agent: string, to: URL | undefined): URL {
  const url = URL.parse(text ?? '');
  if (url && /^https?:$/.test(url.protocol)) {
    url.username = url.password = '';
    return url;
  }
  if (to) return new URL(text?.startsWith('/') ? to.origin + text : to);
  throw new CannotReplay(`The address of ${agent} was not recorded. Give it with --to`);
}

/** A path in `to` replaces the agent's own, which is all that comes before a REST `operation`. */
function moved(url: URL, to: URL, operation: string): URL {
  const moved = new URL(to);
  if (to.pathname === '/') moved.pathname = url.pathname;
  else if (operation && !findRoute('POST', to.pathname)) moved.pathname = to.pathname.replace(/\/$/, '') + operation;
  moved.search ||= url.search;
  return moved;
}

/** Returns the addresses that it has taken out of `body`. The old webhook must not hear of a task that it never asked for. */
function replacePush(body: JsonObject, pushTo: URL | undefined): string[] {
  const params = objectField(body, 'params') ?? body;
  return [params, objectField(params, 'configuration') ?? {}].flatMap((holder) =>
    PUSH_KEYS.flatMap((key) => {
      const config = holder[key];
      if (!isObject(config)) return [];
      if (pushTo) holder[key] = { url: pushTo.href };
      else delete holder[key];
      return String(config.url);
    }),
  );
}

function planTask(call: Call, body: unknown, earlier: Turn[], { calls }: Conversation): Turn['task'] {
  const taskId = decodeRequestMessage(body)?.taskId;
  if (taskId === undefined) return undefined;
  const isOfTask = (other: Call | undefined): boolean =>
    other?.callee === call.callee && other.taskId === taskId && other.error === null;
  const before = earlier.findLast(({ recorded }) => isOfTask(recorded.call));
  if (before) return { action: 'continue', leftAt: before.recorded.state };
  // In 0.1 the caller names each task. An id that the agent did not know is the fault to be reproduced.
  const wasInvented = call.protocolVersion === '0.1' || !calls.some(isOfTask);
  return { action: wasInvented ? 'invent' : 'drop' };
}
