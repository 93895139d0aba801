/**
 * Requests made with node:http and node:https, and so with axios, got and node-fetch. The patch is on the request's
 * prototype: it holds however the module was imported, and sees the body's start before the headers leave.
 */
import http, { type ClientRequest, type IncomingMessage } from 'node:http';
import { Body, copyBytes, readRequestBody } from '../record/body.js';
import { guard } from '../record/guard.js';
import { beginClientCall, placeOutgoing, type Recognized, recognizeOutgoing } from '../record/http-call.js';
import { isTooDeep, makeAbortable, refusalOf } from '../record/interventions.js';
import { now, type Placement } from '../record/recording.js';
import type { ReplyReader } from '../record/reply-reader.js';
import { isRecording } from '../record/reporter.js';
import { currentScope, isServingCall, type Scope } from '../record/scope.js';
import { traceHeaders } from '../record/trace-context.js';
import { Work } from '../record/work.js';
import { decodeThrown } from '../wire/errors.js';
import { header, type RequestHead } from '../wire/http.js';
import { mightBeA2A } from '../wire/request.js';
import { patch } from './patch.js';

const exchanges = new WeakMap<ClientRequest, Exchange | undefined>();

export function hookHttpClients(): void {
  for (const name of ['write', 'end', 'flushHeaders']) {
    patch(
      http.ClientRequest.prototype,
      name,
      (original) =>
        function (this: ClientRequest, ...args) {
          guard(() => {
            if (!exchanges.has(this)) exchanges.set(this, observe(this));
            exchanges.get(this)?.writing(args[0], args[1], name === 'end');
          });
          return original.apply(this, args);
        },
    );
  }
}

function observe(request: ClientRequest): Exchange | undefined {
  if (!isRecording() || request.destroyed) return undefined;
  const { method, protocol, path } = request;
  const headers = request.getHeaders();
  // Through a forward proxy, the path is the whole URL.
  const url = path.startsWith('/') ? `${protocol}//${headers.host ?? request.host}${path}` : path;
  const head = { method, url, headers };
  const scope = currentScope();
  // A `fetch` that is built on node:http has been seen already.
  if (scope.dialing && !scope.dialing.takeOver) return undefined;
  return URL.canParse(url) && (mightBeA2A(head) || isServingCall(scope))
    ? new Exchange(request, head, scope)
    : undefined;
}

class Exchange {
  readonly #request: ClientRequest;
  readonly #scope: Scope;
  readonly #startTime = now();
  #head: RequestHead;
  /** Undefined once it is known what the request is. */
  #body?: Body;
  #isFirstWrite = true;
  #placement?: Placement;
  #reader?: ReplyReader;
  #work?: Work;
  #response?: IncomingMessage;
  #destroyedByCaller = false;

  constructor(request: ClientRequest, head: RequestHead, scope: Scope) {
    this.#request = request;
    this.#head = head;
    this.#scope = scope;
    if (mightBeA2A(head)) this.#body = new Body();
    else this.#beginWork();

    // Listeners would change what Node does: it discards a response, and throws an error, that nobody listens for.
    const onEvent = (event: string, value: unknown) => guard(() => this.#onEvent(event, value));
    patch(
      request,
      'emit',
      (emit) =>
        function (...args) {
          onEvent(args[0], args[1]);
          return emit.apply(this, args);
        },
    );
    this.#watchDestroy(request);
  }

  writing(chunk: unknown, encoding: unknown, isLast: boolean): void {
    if (!this.#body) return;
    const bytes = copyBytes(chunk, encoding);
    if (bytes) this.#body.add(bytes);
    if (isLast) this.#decide(true);
    else if (this.#isFirstWrite) this.#prepare(this.#body);
    this.#isFirstWrite = false;
  }

  #recognize(body: Body, complete: boolean): Recognized | undefined {
    const read = readRequestBody(body, header(this.#head.headers, 'content-encoding'), complete);
    return recognizeOutgoing(this.#head, read, this.#scope);
  }

  /** The headers leave with the first write, so its bytes have to decide whether they carry trace context. */
  #prepare(start: Body): void {
    const found = this.#recognize(start, false);
    if (start.size === Number(this.#head.headers['content-length'])) this.#decide(true);
    else if (found && isTooDeep(found.request.method, this.#place(found).lineage.depth)) this.#decide(false);
  }

  #place(found: Recognized): Placement {
    if (this.#placement) return this.#placement;
    this.#placement = placeOutgoing(this.#scope, this.#head, found.request);
    this.#setHeaders(traceHeaders(this.#placement));
    return this.#placement;
  }

  #decide(complete: boolean): void {
    if (!this.#body) return;
    const found = this.#recognize(this.#body, complete);
    this.#body = undefined;
    if (!found?.certain) this.#beginWork();
    if (!found) return;
    const placement = found.certain ? this.#place(found) : (this.#placement ?? placeOutgoing(this.#scope, this.#head));
    this.#reader = beginClientCall(this.#head, found, placement, this.#startTime);
    if (!found.certain) return;
    const refusal = refusalOf(this.#reader.call);
    if (refusal) this.#request.destroy(refusal);
    const breaker = refusal ? undefined : makeAbortable(this.#reader.call);
    breaker?.addEventListener('abort', () => (this.#response ?? this.#request).destroy(breaker.reason));
  }

  #beginWork(): void {
    this.#work = Work.begin(this.#scope, this.#head.method, this.#head.url);
    const { traceparent, tracestate } = this.#head.headers;
    if (this.#work && !traceparent && !tracestate) this.#setHeaders(this.#work.traceHeaders);
  }

  #setHeaders(added: Record<string, string>): void {
    if (this.#request.headersSent) return;
    for (const [name, value] of Object.entries(added)) this.#request.setHeader(name, value);
    this.#head = { ...this.#head, headers: { ...this.#head.headers, ...added } };
  }

  #watchDestroy(stream: ClientRequest | IncomingMessage): void {
    const note = () => {
      // Node destroys them too, but only after the socket.
      if (!this.#request.socket?.destroyed) this.#destroyedByCaller = true;
    };
    patch(
      stream,
      'destroy',
      (destroy) =>
        function (...args) {
          note();
          return destroy.apply(this, args);
        },
    );
  }

  #onEvent(event: string, value: unknown): void {
    if (event !== 'response' && event !== 'error' && event !== 'close') return;
    this.#decide(false);
    if (event === 'response') this.#onResponse(value as IncomingMessage);
    else this.#end(false, event === 'error' ? value : undefined);
  }

  #onResponse(response: IncomingMessage): void {
    const { statusCode = 0, headers } = response;
    this.#response = response;
    this.#work?.responded(statusCode);
    this.#reader?.head(statusCode, headers, headers['content-encoding']);
    const onPush = (chunk: unknown) => {
      const bytes = this.#reader && copyBytes(chunk);
      if (bytes) this.#reader?.data(bytes);
      if (chunk === null) this.#end(response.complete);
    };
    patch(
      response,
      'push',
      (push) =>
        function (...args) {
          guard(() => onPush(args[0]));
          return push.apply(this, args);
        },
    );
    this.#watchDestroy(response);
    const reader = this.#reader;
    if (!reader) return;
    reader.call.recording.onBeat = (exiting) => exiting && reader.end(false, { closedBy: 'caller' });
  }

  #end(complete: boolean, thrown?: unknown): void {
    // A body with no length ends with its connection, and an upgraded request has none.
    if (complete || this.#response?.complete || (!thrown && !this.#response && !this.#destroyedByCaller)) {
      this.#work?.end();
      this.#reader?.end(true);
      return;
    }
    const cut = this.#destroyedByCaller ? undefined : Object.assign(new Error('aborted'), { code: 'ECONNRESET' });
    const cause = thrown ?? cut;
    this.#work?.end(cause);
    this.#reader?.end(false, {
      error: cause === undefined ? undefined : decodeThrown(cause, 'connection'),
      closedBy: this.#destroyedByCaller ? 'caller' : this.#response ? 'callee' : undefined,
    });
  }
}
