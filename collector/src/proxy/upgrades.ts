import type { IncomingMessage, Server } from 'node:http';
import type { Duplex } from 'node:stream';
import { decodeThrown } from '#sdk/wire/errors';
import { badGateway } from './exchange.js';
import { encodeHead, pairsOf, without } from './headers.js';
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

/** Java's client offers HTTP/2 on every request. In a tunnel none of its calls would be seen, so the offer is dropped. */
export function declineUpgrade(request: IncomingMessage, caller: Duplex, early: Buffer, server: Server): void {
  const headers = without(pairsOf(request.rawHeaders), 'upgrade', 'http2-settings', 'connection');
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
