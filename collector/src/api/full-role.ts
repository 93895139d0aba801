import fastifySwagger from '@fastify/swagger';
import type { FastifyInstance } from 'fastify';
import { type Gate, SECURITY_SCHEMES } from './access/gate.js';
import type { Backend } from './backend.js';
import type { Intake } from './intake/intake.js';
import { alertRoutes } from './routes/alerts.js';
import { dashboardRoutes } from './routes/dashboard.js';
import { type DemoFault, demoRoutes } from './routes/demo.js';
import { eventRoutes } from './routes/events.js';
import { exportRoutes } from './routes/exports.js';
import { findingRoutes } from './routes/findings.js';
import { importRoutes } from './routes/imports.js';
import { addMetrics } from './routes/metrics.js';
import { readRoutes } from './routes/reads.js';
import { retentionRoutes } from './routes/retention.js';
import { sessionRoutes } from './routes/session.js';
import { type Installation, statusRoutes } from './routes/status.js';

interface Parts {
  backend: Backend;
  intake: Intake;
  gate: Gate;
  installation: Installation;
  demoFaults: DemoFault[];
}

/** The API and the dashboard. */
export async function addFullRole(
  app: FastifyInstance,
  { backend, intake, gate, installation, demoFaults }: Parts,
): Promise<void> {
  await app.register(fastifySwagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'a2ascope', version: installation.version },
      components: { securitySchemes: SECURITY_SCHEMES },
    },
  });
  app.get('/api/v1/openapi.json', { schema: { summary: 'This description' } }, async () => app.swagger());

  addMetrics(app, backend, installation.version);
  await app.register(statusRoutes, { backend, intake, installation });
  await app.register(sessionRoutes, { gate, prefix: '/api/v1' });
  for (const routes of [
    readRoutes,
    findingRoutes,
    alertRoutes,
    exportRoutes,
    importRoutes,
    retentionRoutes,
    eventRoutes,
  ])
    await app.register(routes, { backend, prefix: '/api/v1' });
  await app.register(demoRoutes, { faults: demoFaults, prefix: '/api/v1' });
  await app.register(dashboardRoutes, { folder: installation.dashboardFolder });
}
