import http, { ClientRequest, type IncomingMessage } from 'node:http';
import https from 'node:https';
import net, { type Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import tls from 'node:tls';
import { type Header, keepHeadAsGiven, pairsOf, withUsableTrailer, withValue } from './headers.js';

/** Whether a head is too large is for the two ends to say. */
export const MAX_HEAD_BYTES = 1024 * 1024;

/** The one server that the proxy connects to. Nothing in a request has a say in where that is. */
export class Target {
  readonly url: URL;
  /** The path that the proxy's root stands for, without a trailing slash. */
  readonly base: string;
  readonly port: number;
  readonly #isSecure: boolean;
  readonly #rewritesHost: boolean;
  readonly #place: { host: string; port: number; servername: string };
  /** Each caller's connection has its own, so that one's end or slowness is nobody else's. */
  readonly #connections = new WeakMap<Socket, http.Agent>();

  constructor(url: URL, rewritesHost: boolean) {
    this.url = url;
    this.base = url.pathname.replace(/\/$/, '');
    this.#isSecure = url.protocol === 'https:';
    this.#rewritesHost = rewritesHost;
    this.port = portOf(url);
    const host = url.hostname.replace(/^\[|\]$/g, '');
    // Left to itself, Node would check the certificate against the caller's Host header.
    this.#place = { host, port: this.port, servername: net.isIP(host) ? '' : host };
  }

  get address(): string {
    return `${this.url.hostname}:${this.port}`;
  }

  pathFor(request: IncomingMessage): string {
    const path = pathOf(request);
    if (path === '*') return path;
    return /^\/(\?|$)/.test(path) ? this.url.pathname + path.slice(1) : this.base + path;
  }

  headersFor(request: IncomingMessage): Header[] {
    const headers = pairsOf(request.rawHeaders);
    // HTTP/1.0 needs no Host, but the target is spoken to in 1.1.
    const needsHost = this.#rewritesHost || request.headers.host === undefined;
    return needsHost ? withValue(headers, 'Host', this.url.host) : headers;
  }

  send(request: IncomingMessage, headers: Header[]): ClientRequest {
    const sent = new VerbatimRequest({
      ...this.#place,
      protocol: this.url.protocol,
      agent: this.#connectionFor(request.socket),
      method: request.method,
      path: this.pathFor(request),
      headers: withUsableTrailer(headers).flat(),
      maxHeaderSize: MAX_HEAD_BYTES,
    });
    sent.maxHeadersCount = 0;
    return sent;
  }

  connect(onConnected: () => void): Duplex {
    const options = { ...this.#place, allowHalfOpen: true };
    return (this.#isSecure ? tls.connect(options, onConnected) : net.connect(options, onConnected)).setNoDelay();
  }

  #connectionFor(caller: Socket): http.Agent {
    const known = this.#connections.get(caller);
    if (known) return known;
    const agent = new (this.#isSecure ? https : http).Agent({ keepAlive: true, maxSockets: 1 });
    this.#connections.set(caller, agent);
    caller.once('close', () => agent.destroy());
    return agent;
  }
}

export function portOf({ port, protocol }: URL): number {
  return Number(port) || (protocol === 'https:' ? 443 : 80);
}

/** A request line may name a host, which is dropped: a target that is itself a proxy would go there. */
export function pathOf({ url = '/' }: IncomingMessage): string {
  if (url === '*' || url.startsWith('/')) return url;
  return `/${url.replace(/^[^/?]*(\/\/[^/?]*)?\/?/, '')}`;
}

/** Node writes a request's head in its constructor, so there is no other moment to step in. */
class VerbatimRequest extends ClientRequest {
  _storeHeader(...args: unknown[]): void {
    keepHeadAsGiven(this);
    Reflect.apply(Reflect.get(ClientRequest.prototype, '_storeHeader'), this, args);
  }
}
