import { STATUS_CODES } from 'node:http';
import fastifySwagger from '@fastify/swagger';
import Fastify, { type FastifyError, type FastifyInstance } from 'fastify';
import type { Backend } from './backend.js';
import { dashboardRoutes } from './routes/dashboard.js';
import { eventRoutes } from './routes/events.js';
import { otlpRoutes } from './routes/otlp.js';
import { readRoutes } from './routes/reads.js';
import { type Installation, statusRoutes } from './routes/status.js';
import type { Problem } from './schemas/common.js';

/** Agent text is on every page, so nothing may run or load but the dashboard's own files. */
const SECURITY_HEADERS = {
  'content-security-policy':
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'self'; form-action 'self'; frame-ancestors 'none'",
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
};

export async function buildApp(backend: Backend, installation: Installation): Promise<FastifyInstance> {
  // Agent names are path parameters, and may be long.
  const app = Fastify({ routerOptions: { maxParamLength: 4096 } });
  // Response schemas describe the API, and tests hold replies to them. Serialising by schema is slow on their unions.
  app.setSerializerCompiler(() => (data) => JSON.stringify(data));
  app.setErrorHandler(({ statusCode = 500, message }: FastifyError, _, reply) => {
    const problem: Problem = { statusCode, error: STATUS_CODES[statusCode] ?? 'Error', message };
    return reply.code(statusCode).type('application/json').send(problem);
  });
  app.addHook('onRequest', async (_, reply) => {
    reply.headers(SECURITY_HEADERS);
  });

  await app.register(fastifySwagger, {
    openapi: { openapi: '3.1.0', info: { title: 'a2ascope', version: installation.version } },
  });
  app.get('/api/v1/openapi.json', { schema: { summary: 'This description' } }, async () => app.swagger());

  await app.register(otlpRoutes, { backend });
  await app.register(statusRoutes, { backend, installation });
  await app.register(readRoutes, { backend, prefix: '/api/v1' });
  await app.register(eventRoutes, { backend, prefix: '/api/v1' });
  await app.register(dashboardRoutes, { folder: installation.dashboardFolder });
  return app;
}
