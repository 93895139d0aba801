import type { ServerResponse } from 'node:http';
import type { FastifyInstance } from 'fastify';
import { LIMITS } from '../../model/limits.js';
import { type Backend, HttpError } from '../backend.js';
import type { Change } from '../schemas/status.js';

const BATCH_MS = 250;

/** Proxies close a connection that stays idle. */
const KEEP_ALIVE_MS = 15_000;

/** A listener that is this far behind is dropped. It reconnects and reads afresh. */
const MAX_UNREAD_BYTES = 1024 * 1024;

const RETRY_AFTER_SECONDS = 5;

export async function eventRoutes(app: FastifyInstance, { backend }: { backend: Backend }): Promise<void> {
  const listeners = new Set<ServerResponse>();
  const broadcast = (text: string): void => {
    for (const listener of listeners) {
      if (listener.writableLength > MAX_UNREAD_BYTES) listener.destroy();
      else listener.write(text);
    }
  };

  const changed = new Set<string>();
  let batch: NodeJS.Timeout | undefined;
  const stopListening = backend.onChange(({ traceIds }) => {
    if (listeners.size === 0) return;
    for (const id of traceIds) changed.add(id);
    batch ??= setTimeout(() => {
      const change: Change = { traceIds: [...changed] };
      changed.clear();
      batch = undefined;
      broadcast(`event: change\ndata: ${JSON.stringify(change)}\n\n`);
    }, BATCH_MS);
  });
  const keepAlive = setInterval(() => broadcast(':\n\n'), KEEP_ALIVE_MS).unref();

  app.addHook('preClose', async () => {
    stopListening();
    clearTimeout(batch);
    clearInterval(keepAlive);
    for (const listener of listeners) listener.end();
  });

  const schema = {
    summary: 'Hear of changes as they happen',
    produces: ['text/event-stream'],
    response: { 200: { type: 'string', description: '`change` events, whose data is `{ traceIds }`' } },
  };
  app.get('/events', { schema, exposeHeadRoute: false }, (_, reply) => {
    if (listeners.size >= LIMITS.liveConnections) {
      reply.header('retry-after', RETRY_AFTER_SECONDS);
      throw new HttpError(429, `${LIMITS.liveConnections} live connections are open, which is the limit`);
    }
    const response = reply.hijack().raw;
    response.writeHead(200, {
      'content-type': 'text/event-stream',
      'cache-control': 'no-cache',
      'x-accel-buffering': 'no',
    });
    response.write('retry: 1000\n\n');
    listeners.add(response);
    response.on('close', () => listeners.delete(response));
  });
}
