import type { ClientRequest, IncomingMessage, InformationEvent, ServerResponse } from 'node:http';
import { guard, warnOnce } from '#sdk/record/guard';
import { Incoming } from '#sdk/record/incoming';
import { formatTraceparent } from '#sdk/record/trace-context';
import { decodeThrown } from '#sdk/wire/errors';
import { isCardFetch } from '#sdk/wire/model';
import { rewriteCardReply } from './card-reply.js';
import { encodeHead, flushHead, pairsOf, withValue } from './headers.js';
import { hangUp, isWritable, passReply } from './reply.js';
import { pathOf, type Target } from './target.js';

export interface Route {
  target: Target;
  /** The agent's name, and what it is called until its card has been seen. */
  name: string | undefined;
  fallbackName: string;
  rewritesCards: boolean;
  /** The address for cards, in place of the one that each caller dialled. */
  advertise: string | undefined;
}

/** Only a call gets a trace header, and only its body shows a call. So a head waits this long for its body. */
const HOLD_MS = 20;
const MAX_HELD_BYTES = 256 * 1024;

const latestOn = new WeakMap<object, Exchange>();

/** One request and its response, on their way through. A fault in the recording never touches either. */
export class Exchange {
  readonly #request: IncomingMessage;
  readonly #response: ServerResponse;
  readonly #route: Route;
  readonly #origin: string;
  readonly #incoming: Incoming;
  readonly #holdTimer: NodeJS.Timeout | undefined;
  readonly #held: Buffer[] = [];
  #sent: ClientRequest | undefined;
  /** By the target, or for it. */
  #isAnswered = false;
  /** The target takes no more of the request. */
  #isCutOff = false;

  constructor(request: IncomingMessage, response: ServerResponse, route: Route) {
    this.#request = request;
    this.#response = response;
    this.#route = route;
    const { method = 'GET', headers, socket } = request;
    const { localPort, remoteAddress, remotePort } = socket;
    this.#origin = URL.parse(`http://${headers.host ?? ''}`)?.origin ?? `http://localhost:${localPort}`;
    this.#incoming = new Incoming(
      { method, url: this.#origin + pathOf(request), headers },
      { localPort, remoteAddress, remotePort },
      { name: route.name, fallback: route.fallbackName, target: route.target.url.href },
    );
    guard(() => this.#incoming.begin());

    // A pipelined request must not overtake one that is being held.
    const previous = latestOn.get(socket);
    if (previous) previous.#send();
    latestOn.set(socket, this);

    request.on('data', (bytes: Buffer) => this.#upload(bytes)).on('end', () => this.#endUpload());
    response.on('close', () => this.#onClose());
    if (this.#incoming.isKnown || headers.expect) this.#send();
    else this.#holdTimer = setTimeout(() => this.#send(), HOLD_MS);
  }

  #upload(bytes: Buffer): void {
    guard(() => this.#incoming.requestData(bytes));
    if (this.#isCutOff) return;
    if (this.#sent) {
      if (!this.#sent.write(bytes)) this.#request.pause();
      return;
    }
    this.#held.push(bytes);
    if (this.#held.reduce((sum, { length }) => sum + length, 0) > MAX_HELD_BYTES) this.#send();
  }

  #endUpload(): void {
    guard(() => this.#incoming.requestEnd(true));
    this.#send();
    this.#sent?.addTrailers(pairsOf(this.#request.rawTrailers));
    this.#sent?.end();
  }

  #send(): void {
    clearTimeout(this.#holdTimer);
    if (this.#sent || this.#isCutOff) return;
    const { target } = this.#route;
    const parent = this.#incoming.onwardParent;
    const headers = target.headersFor(this.#request);
    try {
      this.#sent = target.send(
        this.#request,
        parent ? withValue(headers, 'traceparent', formatTraceparent(parent)) : headers,
      );
    } catch (error) {
      this.#onTargetEnd(error);
      return;
    }
    this.#sent
      .on('drain', () => this.#request.resume())
      .on('information', (head) => this.#inform(head))
      .on('response', (reply) => this.#receive(reply))
      .on('error', (error) => this.#onTargetEnd(error))
      // Node closes without an error after a 101 that was not asked for.
      .on('close', () => this.#onTargetEnd(new Error('it gave no reply')));
    if (this.#held.length === 0) flushHead(this.#sent);
    for (const bytes of this.#held.splice(0)) this.#sent.write(bytes);
  }

  #inform({ statusCode, statusMessage, rawHeaders }: InformationEvent): void {
    if (this.#request.httpVersion === '1.0') return;
    if (statusCode === 100) this.#response.writeContinue();
    else this.#response.socket?.write(encodeHead(`HTTP/1.1 ${statusCode} ${statusMessage}`, pairsOf(rawHeaders)));
  }

  #receive(reply: IncomingMessage): void {
    const { statusCode = 0 } = reply;
    if (!isWritable(reply)) {
      this.#sent?.destroy(Object.assign(new Error('its status line is not HTTP'), { code: 'HPE_INVALID_STATUS' }));
      return;
    }
    this.#isAnswered = true;
    const { target, rewritesCards, advertise = this.#origin } = this.#route;
    const { call } = this.#incoming;
    const isCard = rewritesCards && call !== undefined && isCardFetch(call.method) && statusCode === 200;
    guard(() => this.#incoming.responseHead(statusCode, reply.headers));
    passReply(reply, this.#response, {
      rewrite: isCard ? (body) => guard(() => rewriteCardReply(reply, body, call, target, advertise)) : undefined,
      onData: (bytes) => guard(() => this.#incoming.responseData(bytes)),
      onEnd: (cut) =>
        guard(() => this.#incoming.responseEnd(statusCode, cut && 'callee', cut && decodeThrown(cut, 'connection'))),
    });
  }

  /** The target takes no more. With no reply, one that dropped the connection has that passed on; any other is a 502. */
  #onTargetEnd(thrown: unknown): void {
    this.#isCutOff = true;
    // The rest of the request is still read: it says which call this was.
    this.#request.resume();
    // Once there is a reply, that tells how the exchange ends.
    if (this.#isAnswered) return;
    this.#isAnswered = true;
    // A pipelined response is not told that its caller has gone.
    if (this.#request.socket.destroyed) {
      this.#onClose();
      return;
    }
    const error = decodeThrown(thrown, 'connection');
    const { syscall, code } = thrown as NodeJS.ErrnoException;
    const wasDropped =
      (code === 'ECONNRESET' || code === 'EPIPE') && syscall !== 'connect' && !/TLS/.test(error.message);
    guard(() => this.#incoming.responseEnd(wasDropped ? undefined : 502, wasDropped ? 'callee' : undefined, error));
    if (wasDropped) {
      hangUp(this.#response);
      return;
    }
    warnOnce(error.type, `${this.#route.target.url.href} cannot be reached: ${error.message}`);
    this.#response.writeHead(502, { 'content-type': 'text/plain' }).end(badGateway(error.type));
  }

  #onClose(): void {
    const response = this.#response;
    if (response.writableFinished) {
      // A reply that came early leaves the request unread, and Node does not tell it when its caller goes.
      if (!this.#request.readableEnded) this.#awaitRest();
      return;
    }
    this.#isCutOff = true;
    clearTimeout(this.#holdTimer);
    guard(() => {
      this.#incoming.requestEnd(false);
      this.#incoming.responseEnd(response.headersSent ? response.statusCode : undefined, 'caller');
    });
    this.#sent?.destroy();
  }

  #awaitRest(): void {
    const { socket } = this.#request;
    const giveUp = (): void => guard(() => this.#incoming.requestEnd(false));
    socket.once('close', giveUp);
    this.#request.once('end', () => socket.off('close', giveUp));
  }
}

export function badGateway(cause: string): string {
  return `a2ascope proxy could not reach its target (${cause}).\n`;
}
