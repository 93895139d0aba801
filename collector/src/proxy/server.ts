import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { Exchange, type Route } from './exchange.js';
import { MAX_HEAD_BYTES } from './target.js';
import { declineUpgrade, isDeclined, refuse, shouldUpgradeCallback, tunnel } from './upgrades.js';

/** Longer than callers keep an idle connection, so that none is closed just as it is used again. */
const IDLE_MS = 15 * 60_000;

export function createProxy(route: Route): Server {
  const pass = (request: IncomingMessage, response: ServerResponse): void => {
    new Exchange(request, response, route);
  };
  // How long a request may take, and what it may expect, is for the target to say.
  const options = {
    ...{ requestTimeout: 0, keepAliveTimeout: IDLE_MS, maxHeaderSize: MAX_HEAD_BYTES, requireHostHeader: false },
    shouldUpgradeCallback,
  };
  const server = createServer(options, pass);
  server.maxHeadersCount = 0;
  server.headersTimeout = 60_000;
  return server
    .on('checkContinue', pass)
    .on('checkExpectation', pass)
    .on('upgrade', (request, socket, early) => {
      if (isDeclined(request)) declineUpgrade(request, socket, early, server);
      else tunnel(request, socket, early, route.target);
    })
    .on('connect', (_, socket) =>
      refuse(socket, '405 Method Not Allowed', 'a2ascope proxy connects only to its target.\n'),
    );
}
