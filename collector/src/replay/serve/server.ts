import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { setTimeout as pause } from 'node:timers/promises';
import { Body, readRequestBody } from '#sdk/record/body';
import { field, isObject } from '#sdk/wire/json';
import { isCardFetch } from '#sdk/wire/model';
import { type A2ARequest, recognizeRequest } from '#sdk/wire/request';
import { cardFor } from './card.js';
import type { Player, Reply } from './player.js';

export interface Stand {
  agent: string;
  cards: unknown[];
  player: Player;
  /** Whether replies take as long as they did. */
  paced: boolean;
  onAnswer(request: A2ARequest, note: string): void;
}

/** What was recorded is for this machine alone, so neither another host nor a page that has its name may ask. */
const HOST = '127.0.0.1';
const OWN_HOST = /^(127\.0\.0\.1|localhost)(:\d+)?$/i;

export async function listen(stand: Stand, port: number): Promise<{ server: Server; url: string }> {
  const server = createServer((request, response) => {
    handle(stand, request, response).catch(() => response.destroy());
  });
  await once(server.listen(port, HOST), 'listening');
  return { server, url: `http://${HOST}:${(server.address() as { port: number }).port}` };
}

async function handle(stand: Stand, incoming: IncomingMessage, response: ServerResponse): Promise<void> {
  const { method = 'GET', url = '/', headers } = incoming;
  const bytes = new Body();
  for await (const chunk of incoming) bytes.add(chunk);
  if (!OWN_HOST.test(headers.host ?? ''))
    return plain(response, 403, { error: 'A recording answers only on loopback' });
  const { json } = readRequestBody(bytes, headers['content-encoding'], true);
  const found = recognizeRequest({ method, url, headers }, json);
  if (found.verdict === 'other') return plain(response, 404, { error: 'This is not an A2A request' });
  if (found.verdict === 'undecodable') return plain(response, 400, { error: 'This A2A request cannot be read' });

  const { request } = found;
  if (isCardFetch(request.method)) {
    const card = cardFor(stand.agent, stand.cards, request.dialect, `http://${headers.host}`);
    stand.onAnswer(request, 'the card');
    return plain(
      response,
      200,
      request.binding === 'JSONRPC' ? { jsonrpc: '2.0', id: field(json, 'id'), result: card } : card,
    );
  }
  const reply = stand.player.answer(request, field(json, 'id'));
  stand.onAnswer(request, reply.note);
  await play(reply, response, stand.paced);
}

function plain(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}

async function play(
  { httpStatus, headers, isStream, frames, ending }: Reply,
  response: ServerResponse,
  paced: boolean,
) {
  const startMs = performance.now();
  if (isStream || frames.length > 0 || ending === 'end') {
    response.writeHead(httpStatus, { 'content-type': isStream ? 'text/event-stream' : 'application/json', ...headers });
  }
  if (isStream) response.flushHeaders();
  for (const { offsetMs, body } of frames) {
    if (paced) await pause(Math.max(0, startMs + offsetMs - performance.now()));
    if (response.destroyed) return;
    const text = typeof body === 'string' ? body : JSON.stringify(body);
    const type = isObject(body) && body.error ? 'event: error\n' : '';
    // Written out before the next, and before a cut.
    await new Promise((resolve) =>
      response.write(isStream ? `${type}data: ${text.replaceAll('\n', '\ndata: ')}\n\n` : text, resolve),
    );
  }
  if (ending === 'end') response.end();
  if (ending === 'cut') response.socket?.end();
}
