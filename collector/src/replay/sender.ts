/** Makes a replay's requests, and has the SDK record them, so that even an unobserved agent gives a conversation. */

import { randomUUID } from 'node:crypto';
import { beginClientCall, recognize } from '#sdk/record/http-call';
import { type Placement, Recording } from '#sdk/record/recording';
import { REDACTED } from '#sdk/record/redact';
import { close, finish, track } from '#sdk/record/reporter';
import { asOutgoing, placeChild, runInScope } from '#sdk/record/scope';
import { configure } from '#sdk/record/settings';
import { traceHeaders } from '#sdk/record/trace-context';
import { decodeThrown } from '#sdk/wire/errors';
import type { TaskState } from '#sdk/wire/model';
import { Attr } from '#sdk/wire/telemetry';
import { describeFailure } from '../client/client.js';
import { ReplayAttr } from '../model/replays.js';
import { CannotReplay } from './entries.js';
import { parseBody } from './losses.js';

export const REPLAY_CALLER = 'a2ascope-replay';

/** How long a stream may stay open after its last word. */
const LINGER_MS = 500;

export interface Request {
  httpMethod: string;
  url: string;
  headers: Record<string, string>;
  body?: unknown;
}

export interface Answer {
  traceId: string;
  /** Why there was no whole answer. */
  failure?: string;
  httpStatus?: number;
  /** What the agent answered with, if that was an error below the task. */
  error?: string;
  taskId?: string;
  contextId?: string;
  state?: TaskState;
  /** Of a root. */
  body?: unknown;
}

export class Sender {
  readonly #marks: Record<string, string>;
  readonly #session: string;
  readonly #secretHeaders: string[];

  /** The values of `secretHeaders` are not recorded. */
  constructor(collector: { endpoint: string; token?: string }, originalId: string, secretHeaders: string[]) {
    configure({ name: REPLAY_CALLER, ...collector });
    const run = randomUUID();
    this.#marks = { [ReplayAttr.of]: originalId, [ReplayAttr.run]: run };
    this.#session = `replay-${run}`;
    this.#secretHeaders = secretHeaders;
  }

  async call(request: Request, signal: AbortSignal): Promise<Answer> {
    const { httpMethod, url, headers, body } = request;
    const text = textOf(body);
    const head = { method: httpMethod, url, headers };
    const found = recognize(
      head,
      { json: body, text, size: (text && Buffer.byteLength(text)) || undefined },
      new URL(url).origin,
    );
    if (!found) throw new CannotReplay(`What would be sent to ${url} is not an A2A request. Check --to`);
    const placement = asOutgoing(this.#place(), found.request.method);
    const shown = { ...headers, ...traceHeaders(placement) };
    for (const name of this.#secretHeaders) if (name !== 'authorization') shown[name] = REDACTED;
    const reader = beginClientCall({ ...head, headers: shown }, { ...found, certain: true }, placement);
    const { recording } = reader.call;
    recording.set(this.#marks);

    let failure: string | undefined;
    try {
      const response = await send(request, placement, signal);
      reader.head(response.status, Object.fromEntries(response.headers));
      const stream = response.body?.getReader();
      let lingering: NodeJS.Timeout | undefined;
      for (let piece = await stream?.read(); piece?.value; piece = await stream?.read()) {
        reader.data(Buffer.from(piece.value));
        clearTimeout(lingering);
        if (reader.call.answered) lingering = setTimeout(() => stream?.cancel().catch(() => {}), LINGER_MS).unref();
      }
      reader.end(true);
      failure = redirectOf(response);
    } catch (error) {
      if (!reader.call.answered) failure = describeFailure(error);
      reader.end(false, { error: decodeThrown(error, 'connection'), closedBy: signal.aborted ? 'caller' : undefined });
    }
    const shownAs = <Value>(name: string) => recording.attributes[name] as Value | undefined;
    return {
      traceId: placement.ids.traceId,
      failure,
      httpStatus: shownAs<number>(Attr.httpStatus),
      error: shownAs(Attr.errorLayer) ? `${shownAs(Attr.errorType)}: ${shownAs(Attr.errorMessage)}` : undefined,
      taskId: shownAs<string>(Attr.taskId),
      contextId: shownAs<string>(Attr.contextId),
      state: shownAs<TaskState>(Attr.lastState),
    };
  }

  /** An ordinary request. Its agent records it as a root, beneath this span. */
  async request(request: Request, signal: AbortSignal): Promise<Answer> {
    const placement = this.#place();
    const { traceId } = placement.ids;
    const recording = new Recording('work', 'client', `${request.httpMethod} ${new URL(request.url).host}`, placement);
    recording.describeTarget(request.url);
    recording.set({ ...this.#marks, [Attr.httpMethod]: request.httpMethod });
    track(recording);
    try {
      const response = await send(request, placement, signal);
      recording.set({ [Attr.httpStatus]: response.status });
      const body = parseBody(await response.text());
      return { traceId, httpStatus: response.status, body, failure: redirectOf(response) };
    } catch (error) {
      recording.set({ [Attr.errorType]: decodeThrown(error, 'connection').type });
      return { traceId, failure: describeFailure(error) };
    } finally {
      finish(recording);
    }
  }

  /** Sends what was recorded to the collector. */
  close(): Promise<void> {
    return close();
  }

  #place(): Placement {
    return placeChild({ agent: {}, session: this.#session });
  }
}

function textOf(body: unknown): string | undefined {
  return typeof body === 'string' ? body : JSON.stringify(body);
}

function send(
  { httpMethod, url, headers, body }: Request,
  placement: Placement,
  signal: AbortSignal,
): Promise<Response> {
  // In this scope, the SDK's own hooks let the request pass, should this command be running under them.
  return runInScope({ agent: {}, dialing: { context: placement } }, () =>
    fetch(url, {
      ...{ method: httpMethod, body: textOf(body), signal },
      headers: { ...headers, ...traceHeaders(placement) },
      // The user agreed to this address, and to no other.
      redirect: 'manual',
    }),
  );
}

function redirectOf({ status, headers }: Response): string | undefined {
  if (status < 300 || status >= 400) return undefined;
  return `it redirects to ${headers.get('location')}, which is not followed. Give that address with --to`;
}
