/** Every server built on node:http, Express and Fastify among them. Bytes are copied as they pass; no stream is read. */
import http, { type IncomingMessage, type ServerResponse } from 'node:http';
import https from 'node:https';
import net, { type Socket } from 'node:net';
import { copyBytes } from '../record/body.js';
import { guard } from '../record/guard.js';
import { hostIsTracing } from '../record/host.js';
import { Incoming } from '../record/incoming.js';
import { isRecording } from '../record/reporter.js';
import { runInScope } from '../record/scope.js';
import { lookForHostTracer } from './host-tracer.js';
import { type AnyFunction, patch } from './patch.js';

export function hookHttpServers(onListening: () => void): void {
  for (const { prototype } of [http.Server, https.Server]) patch(prototype, 'emit', wrapEmit(onListening));
  // gRPC listens through node:http2, whose server classes are not exported.
  patch(
    net.Server.prototype,
    'emit',
    (emit) =>
      function (...args) {
        if (args[0] === 'listening' && 'updateSettings' in this) guard(onListening);
        return emit.apply(this, args);
      },
  );
  // A wrapper or `start` may come after `listen`.
  if (process.getActiveResourcesInfo().includes('TCPServerWrap')) onListening();
}

const seen = new WeakSet<IncomingMessage>();

const wrapEmit = (onListening: () => void) => (emit: AnyFunction) =>
  function (this: http.Server, ...args: unknown[]) {
    if (args[0] === 'listening') guard(onListening);
    if (args[0] !== 'request') return emit.apply(this, args);
    const incoming = guard(() => observe(this, args[1] as IncomingMessage, args[2] as ServerResponse));
    return incoming ? runInScope(incoming.scope, () => emit.apply(this, args)) : emit.apply(this, args);
  };

function observe(server: http.Server, request: IncomingMessage, response: ServerResponse): Incoming | undefined {
  // One server may hand its request on to another.
  if (!isRecording() || !(request instanceof http.IncomingMessage) || seen.has(request)) return undefined;
  seen.add(request);
  const { socket, headers, method = 'GET', url = '/' } = request;
  const origin = `${'encrypted' in socket ? 'https' : 'http'}://${headers.host ?? 'localhost'}`;
  const { localPort, remoteAddress, remotePort } = socket;
  const incoming = new Incoming(
    { method, url: url.startsWith('/') ? origin + url : url, headers: { ...headers } },
    { localPort, remoteAddress, remotePort },
  );

  // Their events come from the socket, which on a kept-alive connection has served other users.
  for (const emitter of [request, response]) {
    patch(
      emitter,
      'emit',
      (emit) =>
        function (...args) {
          return runInScope(incoming.scope, () => emit.apply(this, args));
        },
    );
  }
  if (incoming.wantsBodies) tapBodies(incoming, request, response);
  guard(lookForHostTracer);
  response.prependOnceListener('close', () => guard(() => onClose(incoming, response, socket)));

  // A listener runs below the host's patch, whichever of us patched first.
  if (hostIsTracing()) server.prependOnceListener('request', () => guard(() => incoming.begin()));
  else incoming.begin();
  return incoming;
}

function tapBodies(incoming: Incoming, request: IncomingMessage, response: ServerResponse): void {
  const expectedBytes = Number(request.headers['content-length']);
  let receivedBytes = 0;
  patch(
    request,
    'push',
    (push) =>
      function (...args) {
        guard(() => {
          const bytes = copyBytes(args[0], args[1]);
          if (bytes) incoming.requestData(bytes);
          receivedBytes += bytes?.length ?? 0;
          // A handler may act on the last byte, without waiting for the end.
          if (args[0] === null || receivedBytes === expectedBytes) incoming.requestEnd(true);
        });
        return push.apply(this, args);
      },
  );

  let headSeen = false;
  for (const name of ['write', 'end']) {
    patch(
      response,
      name,
      (original) =>
        function (...args) {
          const wasOver = response.writableEnded || response.destroyed;
          const result = original.apply(this, args);
          if (wasOver) return result;
          guard(() => {
            if (!incoming.isReading) return;
            if (!headSeen) incoming.responseHead(response.statusCode, sentHeaders(response));
            headSeen = true;
            const bytes = copyBytes(args[0], args[1]);
            if (bytes) incoming.responseData(bytes);
            // Not left to 'close', which a process that exits at once never sees.
            if (name === 'end') incoming.responseEnd(response.statusCode);
          });
          return result;
        },
    );
  }
}

function onClose(incoming: Incoming, response: ServerResponse, socket: Socket): void {
  incoming.requestEnd(false);
  const status = response.headersSent ? response.statusCode : undefined;
  const code = (socket.errored as NodeJS.ErrnoException | null)?.code;
  const callerLeft = socket.readableEnded || code === 'ECONNRESET' || code === 'EPIPE';
  incoming.responseEnd(status, response.writableEnded ? undefined : callerLeft ? 'caller' : 'callee');
}

/** `getHeaders` misses those that were passed straight to `writeHead`. */
function sentHeaders(response: ServerResponse): Record<string, string> {
  const headers = new Map<string, string>();
  const [, ...lines] = String(Reflect.get(response, '_header') ?? '').split('\r\n');
  for (const line of lines) {
    const colon = line.indexOf(':');
    if (colon < 0) continue;
    const name = line.slice(0, colon).toLowerCase();
    const value = line.slice(colon + 1).trim();
    headers.set(name, headers.has(name) ? `${headers.get(name)}, ${value}` : value);
  }
  return Object.fromEntries(headers);
}
