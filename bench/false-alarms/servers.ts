/** The loopback servers that run in the benchmark's own process. */
import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { setTimeout as pause } from 'node:timers/promises';
import type { Random } from './random.js';

export const LONGEST_DELAY_MS = 1500;

async function listen(listener: RequestListener) {
  const server = createServer({ keepAliveTimeout: 0 }, listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

/** Holds each export before it passes it on, so that the agents' reports overtake each other. */
export async function startRelay(collectorUrl: string, random: Random) {
  let requests = 0;
  let spansHeld = 0;
  let lastSpansMs = Date.now();
  const server = await listen(async (request, response) => {
    const carriesSpans = request.url === '/v1/traces';
    requests++;
    if (carriesSpans) spansHeld++;
    try {
      const body = new Uint8Array(await buffer(request));
      await pause(random(0, LONGEST_DELAY_MS));
      const headers = { 'content-type': request.headers['content-type'] ?? '' };
      const reply = await fetch(collectorUrl + request.url, { method: 'POST', headers, body });
      response.writeHead(reply.status, { 'content-type': 'application/json' }).end(await reply.text());
    } catch {
      // The SDK sends it again.
      response.destroy();
    }
    if (!carriesSpans) return;
    spansHeld--;
    lastSpansMs = Date.now();
  });
  return { ...server, requests: () => requests, quietMs: () => (spansHeld > 0 ? 0 : Date.now() - lastSpansMs) };
}

/** Stands for a model provider: `POST /700` is answered after 700 ms. */
export function startModel() {
  return listen((request, response) => {
    setTimeout(() => response.end('{}'), Number(request.url?.slice(1))).unref();
  });
}
