import type { IncomingMessage, Server } from 'node:http';
import type { Duplex } from 'node:stream';
import { decodeThrown } from '#sdk/wire/errors';
import { badGateway } from './exchange.js';
import { encodeHead, type Header, pairsOf, without } from './headers.js';
import type { Target } from './target.js';

/** Joins the caller's connection to one of the target's. `early` is what came after the head. */
export function tunnel(request: IncomingMessage, caller: Duplex, early: Buffer, target: Target): void {
  let isConnected = false;
  const onward = target.connect(() => {
    isConnected = true;
    onward.write(encodeHead(requestLine(request, target.pathFor(request)), target.headersFor(request)));
    onward.write(early);
    caller.pipe(onward).pipe(caller);
  });
  onward.on('error', (error) => {
    if (isConnected) caller.destroy();
    else refuse(caller, '502 Bad Gateway', badGateway(decodeThrown(error, 'connection').type));
  });
  caller.on('error', () => onward.destroy());
  // After a clean close, the pipe has ended the other side, which may still have bytes to write.
  caller.on('close', () => onward.writableEnded || onward.destroy());
}

/**
 * Java's client offers HTTP/2 on every request, and in a tunnel none of its calls would be seen. A request with a body
 * may be a call too, and Node 26 would keep its body out of the tunnel.
 */
export function isDeclined({ headers }: IncomingMessage): boolean {
  const hasBody = Number(headers['content-length']) > 0 || headers['transfer-encoding'] !== undefined;
  return hasBody || headers.upgrade?.toLowerCase() === 'h2c';
}

const withoutOffer = ({ rawHeaders }: IncomingMessage): Header[] =>
  without(pairsOf(rawHeaders), 'upgrade', 'http2-settings', 'connection');

/** Newer versions of Node ask this, and serve a request whose offer is dropped like any other. */
export function shouldUpgradeCallback(request: IncomingMessage): boolean {
  if (!isDeclined(request)) return true;
  request.rawHeaders = withoutOffer(request).flat();
  return false;
}

/** Where Node does not ask, the request is read again without its offer. */
export function declineUpgrade(request: IncomingMessage, caller: Duplex, early: Buffer, server: Server): void {
  const headers = withoutOffer(request);
  caller.unshift(Buffer.concat([encodeHead(requestLine(request, request.url ?? '/'), headers), early]));
  server.emit('connection', caller);
}

export function refuse(caller: Duplex, status: string, text: string): void {
  const head = encodeHead(`HTTP/1.1 ${status}`, [
    ['content-type', 'text/plain'],
    ['content-length', String(Buffer.byteLength(text))],
    ['connection', 'close'],
  ]);
  caller.on('error', () => {}).end(Buffer.concat([head, Buffer.from(text)]), () => caller.destroy());
}

function requestLine({ method, httpVersion }: IncomingMessage, path: string): string {
  return `${method} ${path} HTTP/${httpVersion}`;
}
