import type { FastifyInstance } from 'fastify';
import { HttpError } from './backend.js';
import { countIngests, processMetrics } from './metrics/collector.js';
import { CONTENT_TYPE } from './metrics/exposition.js';

/** Begins its 404s, by which `doctor` tells it from any other server that takes OTLP. */
export const INGEST_ONLY = 'This collector only takes OTLP';

/** Figures of its own, and directions for all that only the full collector serves. */
export function addIngestRole(app: FastifyInstance, version: string, publicUrl: string | undefined): void {
  const ingests = countIngests(app);
  app.get('/metrics', async (_, reply) => reply.type(CONTENT_TYPE).send(processMetrics(ingests, version).join('')));

  // A balancer of connections would keep the sender here, although another collector may be able to store.
  app.addHook('onSend', async (request, reply) => {
    if (reply.statusCode === 503 && request.raw.complete) reply.header('connection', 'close');
  });

  app.setNotFoundHandler(async () => {
    const where = publicUrl ? `at ${publicUrl}` : 'on the collector that runs with --role all';
    throw new HttpError(
      404,
      `${INGEST_ONLY}, at /v1/traces, /v1/metrics and /v1/logs. The dashboard and the API are ${where}`,
    );
  });
}
