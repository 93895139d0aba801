import type { ClientRequest, IncomingMessage, ServerResponse } from 'node:http';
import { Body } from '#sdk/record/body';
import { guard, warnOnce } from '#sdk/record/guard';
import { Incoming } from '#sdk/record/incoming';
import { settings } from '#sdk/record/settings';
import { formatTraceparent } from '#sdk/record/trace-context';
import { decodeThrown } from '#sdk/wire/errors';
import { isCardFetch } from '#sdk/wire/model';
import { Attr } from '#sdk/wire/telemetry';
import { rewriteCard } from './cards.js';
import { encodeHead, flushHead, type Header, keepHeadAsGiven, pairsOf, without, withValue } from './headers.js';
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
const MAX_CARD_BYTES = 4 * 1024 * 1024;
/** These describe the bytes of the card as it was served. */
const STALE_HEADERS = [
  'content-encoding',
  'transfer-encoding',
  'trailer',
  'content-md5',
  'digest',
  'content-digest',
  'repr-digest',
];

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
  #reply: IncomingMessage | undefined;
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
      this.#fail(error);
      return;
    }
    this.#sent
      .on('drain', () => this.#request.resume())
      .on('information', (head) => this.#inform(head))
      .on('response', (reply) => this.#receive(reply))
      // Once there is a reply, that tells how the exchange ends.
      .on('error', (error) => this.#reply || this.#fail(error))
      .on('close', () => this.#cutOff());
    if (this.#held.length === 0) flushHead(this.#sent);
    for (const bytes of this.#held.splice(0)) this.#sent.write(bytes);
  }

  /** The rest of the request is still read: it says which call this was. */
  #cutOff(): void {
    this.#isCutOff = true;
    this.#request.resume();
  }

  #inform({
    statusCode,
    statusMessage,
    rawHeaders,
  }: {
    statusCode: number;
    statusMessage: string;
    rawHeaders: string[];
  }): void {
    if (this.#request.httpVersion === '1.0') return;
    if (statusCode === 100) this.#response.writeContinue();
    else this.#response.socket?.write(encodeHead(`HTTP/1.1 ${statusCode} ${statusMessage}`, pairsOf(rawHeaders)));
  }

  #receive(reply: IncomingMessage): void {
    this.#reply = reply;
    const { statusCode = 0, headers } = reply;
    guard(() => this.#incoming.responseHead(statusCode, headers));
    const method = this.#incoming.call?.method ?? '';
    // A card is held until it is whole. Anything else leaves as it comes.
    let card: Buffer[] | undefined =
      this.#route.rewritesCards && isCardFetch(method) && statusCode === 200 ? [] : undefined;
    let size = 0;
    const release = (): void => {
      this.#writeHead(reply, pairsOf(reply.rawHeaders));
      for (const bytes of card ?? []) this.#response.write(bytes);
      card = undefined;
    };
    const take = (bytes: Buffer): void => {
      guard(() => this.#incoming.responseData(bytes));
      size += bytes.length;
      if (card && size > MAX_CARD_BYTES) release();
      if (card) card.push(bytes);
      else if (!this.#response.write(bytes)) reply.pause();
    };
    if (!card) release();
    this.#response.on('drain', () => reply.resume());
    reply.on('data', take);
    reply.on('end', () => {
      const rewritten = card && guard(() => this.#rewrite(reply, card ?? []));
      if (rewritten) this.#writeHead(reply, rewritten.headers);
      else if (card) release();
      if (!rewritten) this.#response.addTrailers(pairsOf(reply.rawTrailers));
      this.#response.end(rewritten?.body);
      guard(() => this.#incoming.responseEnd(statusCode));
    });
    reply.on('error', (error) => {
      // What arrived before the cut still goes to the caller.
      reply.off('data', take);
      for (let bytes = reply.read(); bytes !== null; bytes = reply.read()) take(bytes);
      if (card) release();
      guard(() => this.#incoming.responseEnd(statusCode, 'callee', decodeThrown(error, 'connection')));
      this.#hangUp();
    });
  }

  #writeHead({ statusCode = 0, statusMessage }: IncomingMessage, headers: Header[]): void {
    const response = this.#response;
    keepHeadAsGiven(response);
    const knowsChunks = this.#request.httpVersion !== '1.0';
    try {
      response.writeHead(
        statusCode,
        statusMessage,
        (knowsChunks ? headers : without(headers, 'transfer-encoding', 'trailer')).flat(),
      );
      flushHead(response);
    } catch (error) {
      // A head that Node could read, but refuses to write.
      this.#reply?.destroy(error as Error);
    }
  }

  #rewrite(reply: IncomingMessage, pieces: Buffer[]): { headers: Header[]; body: Buffer } | undefined {
    const served = new Body();
    for (const bytes of pieces) served.add(bytes);
    const { target, advertise = this.#origin } = this.#route;
    const { text, moved, warnings } = rewriteCard(
      served.text(reply.headers['content-encoding']) ?? '',
      target,
      advertise,
    );
    // A warning may hold a caller's Host header, so its topic must not.
    for (const warning of warnings) warnOnce(warning.slice(0, 20), warning);
    if (text === undefined) return undefined;
    const { redactor } = settings().filter;
    const recorded = Object.entries(moved).map((pair) => pair.map((url) => redactor.url(url)));
    this.#incoming.call?.recording.set({ [Attr.proxyEndpoints]: JSON.stringify(Object.fromEntries(recorded)) });

    const body = Buffer.from(text);
    const { etag } = reply.headers;
    const headers = withValue(
      without(pairsOf(reply.rawHeaders), ...STALE_HEADERS),
      'Content-Length',
      String(body.length),
    );
    return { body, headers: etag?.startsWith('"') ? withValue(headers, 'ETag', `W/${etag}`) : headers };
  }

  /** No reply came. A target that took the connection and then dropped it has that passed on; any other is a 502. */
  #fail(thrown: unknown): void {
    this.#cutOff();
    if (this.#response.destroyed) return;
    const error = decodeThrown(thrown, 'connection');
    const { syscall, code } = thrown as NodeJS.ErrnoException;
    const wasDropped =
      (code === 'ECONNRESET' || code === 'EPIPE') && syscall !== 'connect' && !/TLS/.test(error.message);
    guard(() => this.#incoming.responseEnd(wasDropped ? undefined : 502, wasDropped ? 'callee' : undefined, error));
    if (wasDropped) {
      this.#hangUp();
      return;
    }
    warnOnce(error.type, `${this.#route.target.url.href} cannot be reached: ${error.message}`);
    this.#response.writeHead(502, { 'content-type': 'text/plain' }).end(badGateway(error.type));
  }

  #hangUp(): void {
    if (this.#response.socket) this.#response.socket.destroySoon();
    else this.#response.destroy();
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
