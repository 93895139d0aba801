import { STATUS_CODES } from 'node:http';
import fastifySwagger from '@fastify/swagger';
import Fastify, { type FastifyError, type FastifyInstance } from 'fastify';
import { Gate, SECURITY_SCHEMES } from './access/gate.js';
import { type Backend, RETRY_AFTER_SECONDS } from './backend.js';
import { Intake } from './intake/intake.js';
import { alertRoutes } from './routes/alerts.js';
import { dashboardRoutes } from './routes/dashboard.js';
import { type DemoFault, demoRoutes } from './routes/demo.js';
import { eventRoutes } from './routes/events.js';
import { exportRoutes } from './routes/exports.js';
import { findingRoutes } from './routes/findings.js';
import { importRoutes } from './routes/imports.js';
import { addMetrics } from './routes/metrics.js';
import { otlpRoutes } from './routes/otlp.js';
import { readRoutes } from './routes/reads.js';
import { retentionRoutes } from './routes/retention.js';
import { sessionRoutes } from './routes/session.js';
import { type Installation, statusRoutes } from './routes/status.js';
import type { Problem } from './schemas/common.js';

/** Agent text is on every page, so nothing may run or load but the dashboard's own files. */
const SECURITY_HEADERS = {
  'content-security-policy':
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'self'; form-action 'self'; frame-ancestors 'none'",
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
};

export interface Certificate {
  cert: Buffer;
  key: Buffer;
}

interface AppOptions {
  gate?: Gate;
  certificate?: Certificate;
  demoFaults?: DemoFault[];
}

export async function buildApp(
  backend: Backend,
  installation: Installation,
  { gate = new Gate(), certificate, demoFaults = [] }: AppOptions = {},
): Promise<FastifyInstance> {
  const app = Fastify({
    https: certificate ?? null,
    // A request that comes while it stops is served. Fastify's refusal would have no Retry-After.
    return503OnClosing: false,
    // Agent names are path parameters, and may be long.
    routerOptions: { maxParamLength: 4096 },
    ajv: { customOptions: { removeAdditional: false } },
  });
  // Response schemas describe the API, and tests hold replies to them. Serialising by schema is slow on their unions.
  app.setSerializerCompiler(() => (data) => JSON.stringify(data));
  app.setErrorHandler(({ statusCode = 500, message }: FastifyError, _, reply) => {
    const problem: Problem = { statusCode, error: STATUS_CODES[statusCode] ?? 'Error', message };
    if (statusCode === 503) reply.header('retry-after', RETRY_AFTER_SECONDS);
    return reply.code(statusCode).type('application/json').send(problem);
  });
  app.addHook('onRequest', async (_, reply) => void reply.headers(SECURITY_HEADERS));
  gate.guard(app);

  await app.register(fastifySwagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'a2ascope', version: installation.version },
      components: { securitySchemes: SECURITY_SCHEMES },
    },
  });
  app.get('/api/v1/openapi.json', { schema: { summary: 'This description' } }, async () => app.swagger());

  const intake = new Intake(backend);
  app.addHook('preClose', async () => intake.drain());
  app.addHook('onClose', async () => intake.close());

  addMetrics(app, backend, installation.version);
  await app.register(otlpRoutes, { intake });
  await app.register(statusRoutes, { backend, intake, installation });
  await app.register(sessionRoutes, { gate, prefix: '/api/v1' });
  await app.register(readRoutes, { backend, prefix: '/api/v1' });
  await app.register(findingRoutes, { backend, prefix: '/api/v1' });
  await app.register(alertRoutes, { backend, prefix: '/api/v1' });
  await app.register(exportRoutes, { backend, prefix: '/api/v1' });
  await app.register(importRoutes, { backend, prefix: '/api/v1' });
  await app.register(retentionRoutes, { backend, prefix: '/api/v1' });
  await app.register(demoRoutes, { faults: demoFaults, prefix: '/api/v1' });
  await app.register(eventRoutes, { backend, prefix: '/api/v1' });
  await app.register(dashboardRoutes, { folder: installation.dashboardFolder });
  return app;
}
