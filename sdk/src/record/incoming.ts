import { type HeaderMap, header, mediaType, type RequestHead, splitUrl } from '../wire/http.js';
import { parseJson } from '../wire/json.js';
import { isSend, type Method } from '../wire/model.js';
import { mightBeA2A } from '../wire/request.js';
import { Attr } from '../wire/telemetry.js';
import { type AgentRef, learnOwnCard } from './agents.js';
import { Body, readRequestBody } from './body.js';
import { Call, type CallEnd } from './call.js';
import { activeHostSpan } from './host.js';
import { type Recognized, recognize, startReading } from './http-call.js';
import { type Attributes, now, type Placement, Recording } from './recording.js';
import type { ReplyReader } from './reply-reader.js';
import { finish, track } from './reporter.js';
import { noteArrival, placeIncoming, type Scope, scopeOf, scopesByMessage, scopesByTask } from './scope.js';
import { settings } from './settings.js';
import { readTraceHeaders, type SpanIds } from './trace-context.js';

export interface Peer {
  localPort?: number;
  remoteAddress?: string;
  remotePort?: number;
}

/** The agent that a proxy serves a request for. */
export interface Proxied extends Pick<AgentRef, 'name' | 'fallback'> {
  target: string;
}

const MAX_CAPTURED_BYTES = 4 * 1024 * 1024;
/** How much of a response is held while the request's body is still on its way. */
const MAX_EARLY_BYTES = 256 * 1024;
const TEXT_TYPE = /^$|^text\/|json|xml|x-www-form-urlencoded/;

/** A request that this process serves: a call, a root, or most often nothing to record. */
export class Incoming {
  readonly scope: Scope;
  /** False when neither body needs to be looked at. */
  readonly wantsBodies: boolean;

  readonly #head: RequestHead;
  readonly #peer: Peer;
  readonly #origin: string;
  readonly #startTime = now();
  /** A proxy may have to name its span to its target before it knows what the request is. */
  readonly #proxied?: { ids: SpanIds; attributes: Attributes };
  #captured: boolean;
  /** It may yet prove to be no call. */
  #candidate?: Call;
  #hostSpan?: SpanIds;
  #superseded?: () => boolean;
  #confirm?: Scope['confirm'];
  /** Undefined once it is known what the request is. */
  #requestBody?: Body;
  #early: { steps: (() => void)[]; bytes: number } = { steps: [], bytes: 0 };
  #call?: Recording;
  #reader?: ReplyReader;
  #root?: Recording;
  #response?: { headers: HeaderMap; body: Body };
  #outcome?: CallEnd & { status?: number };

  constructor(head: RequestHead, peer: Peer, proxied?: Proxied) {
    this.#head = head;
    this.#peer = peer;
    this.#origin = String(peer.localPort);
    this.#captured = head.method !== 'OPTIONS' && settings().captures(head.url);
    this.wantsBodies = this.#captured || mightBeA2A(head);
    this.#requestBody = new Body();
    const at = { origin: this.#origin, path: splitUrl(head.url).path };
    const agent: AgentRef = { at, name: proxied?.name, fallback: proxied?.fallback };
    this.scope = {
      agent,
      owner: () => this.#call ?? this.#asRoot(),
      superseded: () => this.#superseded?.() ?? false,
      confirm: (method) => this.#confirm?.(method),
    };
    this.#proxied = proxied && {
      ids: this.#place().ids,
      attributes: { [Attr.proxy]: true, [Attr.proxyTarget]: proxied.target },
    };
  }

  /** Whether enough of the request has arrived to tell what it is. */
  get isKnown(): boolean {
    return this.#requestBody === undefined;
  }

  /** The call that it is, or may be. */
  get call(): Call | undefined {
    return this.#candidate;
  }

  /** The span that a proxy's target should take for its parent. Undefined when there will be none. */
  get onwardParent(): SpanIds | undefined {
    return !this.isKnown || this.#candidate || this.#captured ? this.#proxied?.ids : undefined;
  }

  /** To be called where the handler will run: below the host's instrumentation, if there is any. */
  begin(): void {
    this.#hostSpan = activeHostSpan();
    this.scope.hostSpanId = this.#hostSpan?.spanId;
    const { headers } = this.#head;
    const hasBody = headers['transfer-encoding'] !== undefined || Number(headers['content-length']) > 0;
    if (!this.wantsBodies || !hasBody) this.requestEnd(true);
  }

  requestData(bytes: Buffer): void {
    this.#requestBody?.add(bytes);
  }

  requestEnd(complete: boolean): void {
    if (!this.#requestBody) return;
    const bytes = this.#requestBody;
    this.#requestBody = undefined;
    const body = readRequestBody(bytes, header(this.#head.headers, 'content-encoding'), complete);
    const found = this.wantsBodies ? recognize(this.#head, body, this.#origin) : undefined;
    if (found) this.#asCall(found);
    if (found?.certain) this.#captured = false;
    else this.#superseded = noteArrival(this.#head.method);
    if (this.#captured) {
      const root = this.#asRoot();
      root.set({ [Attr.requestBody]: renderPlain(this.#head.headers, bytes), [Attr.requestBytes]: bytes.size });
      track(root);
    }
    for (const step of this.#early.steps.splice(0)) step();
  }

  responseHead(status: number, headers: HeaderMap): void {
    this.#onceKnown(() => {
      this.#reader?.head(status, headers, header(headers, 'content-encoding'));
      if (this.#captured) this.#response = { headers, body: new Body(MAX_CAPTURED_BYTES) };
    });
  }

  responseData(bytes: Buffer): void {
    this.#early.bytes += bytes.length;
    if (this.#early.bytes > MAX_EARLY_BYTES) this.requestEnd(false);
    this.#onceKnown(() => {
      this.#reader?.data(bytes);
      this.#response?.body.add(bytes);
    });
  }

  /** Whether the response's bytes still matter. */
  get isReading(): boolean {
    return this.#requestBody !== undefined || this.#reader !== undefined || this.#captured;
  }

  /** `closedBy` is given when the response was cut short, and `error` when a proxy's target failed. */
  responseEnd(status: number | undefined, closedBy?: CallEnd['closedBy'], error?: CallEnd['error']): void {
    const outcome = { status, closedBy, error, time: now() };
    this.#onceKnown(() => {
      if (this.#outcome) return;
      this.#outcome = outcome;
      if (error) this.#candidate?.recording.put(Attr.httpStatus, status);
      this.#reader?.end(!closedBy && !error, outcome);
      this.#reader = undefined;
      if (this.#root) this.#endRoot(this.#root);
    });
  }

  /** A 401 may be written before the body that says what it answers has arrived. */
  #onceKnown(step: () => void): void {
    if (this.#requestBody) this.#early.steps.push(step);
    else step();
  }

  #place(method?: Method): Placement {
    return placeIncoming(this.scope.agent, readTraceHeaders(this.#head.headers), this.#hostSpan, method);
  }

  #asCall(found: Recognized): void {
    const { method, mountPath, message } = found.request;
    const { agent } = this.scope;
    const at = { origin: this.#origin, path: mountPath };
    const session = this.#root?.attributes[Attr.sessionId] as string | undefined;
    const placement = { ...this.#place(method), session };
    // Otherwise the ids are the root's.
    if (this.#proxied && (found.certain || !this.#captured)) placement.ids = this.#proxied.ids;
    const call = new Call('server', found.request, placement, this.#startTime);
    const { recording } = call;
    if (this.#proxied) recording.set(this.#proxied.attributes);
    this.#candidate = call;
    call.describeHttp(this.#head.method, this.#head.url, this.#head.headers);
    recording.put(Attr.clientAddress, this.#peer.remoteAddress).put(Attr.clientPort, this.#peer.remotePort);
    call.onCard = (card) => {
      agent.card = card;
      learnOwnCard(card, at);
    };
    this.#reader = startReading(call, found, this.#origin);
    const adopt = () => {
      call.open();
      agent.isCallee = method !== 'PushNotification';
      this.#call = recording;
      this.#superseded = noteArrival(isSend(method) ? 'send' : method);
      if (isSend(method)) rememberSend(call, scopeOf(recording, this.#superseded), message?.messageId);
    };
    if (found.certain) adopt();
    else this.#confirm = (handled) => handled === method && !this.#call && adopt();
  }

  #asRoot(): Recording {
    if (this.#root) return this.#root;
    const { method, url } = this.#head;
    const { redactor } = settings().filter;
    const name = `${method} ${redactor.url(splitUrl(url).path || '/').slice(0, 256)}`;
    const placement = this.#place();
    placement.ids = this.#proxied?.ids ?? placement.ids;
    const root = new Recording('root', 'server', name, placement, this.#startTime);
    root.set({ [Attr.httpMethod]: method, [Attr.url]: redactor.url(url), ...this.#proxied?.attributes });
    this.#root = root;
    if (this.#outcome) this.#endRoot(root);
    return root;
  }

  #endRoot(root: Recording): void {
    const { status, closedBy, time } = this.#outcome ?? {};
    root.set({
      [Attr.httpStatus]: status,
      [Attr.errorType]: status && status >= 500 ? String(status) : undefined,
      [Attr.closedBy]: closedBy,
      [Attr.responseBody]: this.#response && renderPlain(this.#response.headers, this.#response.body),
      [Attr.responseBytes]: this.#response?.body.size,
    });
    this.#response = undefined;
    finish(root, time);
  }
}

/** Lets the message's executor, and the task's pushes, find this call from any async context. */
export function rememberSend(call: Call, scope: Scope, messageId: string | undefined): void {
  if (messageId) scopesByMessage.set(messageId, scope);
  call.onTask = (taskId) => {
    if (!scopesByTask.has(taskId)) scopesByTask.set(taskId, scope);
  };
}

/** An upload or an image is recorded by its size alone. */
function renderPlain(headers: HeaderMap, body: Body): string | undefined {
  const text = TEXT_TYPE.test(mediaType(headers)) ? body.text(header(headers, 'content-encoding')) : undefined;
  return text ? settings().filter.plain(parseJson(text) ?? text) : undefined;
}
