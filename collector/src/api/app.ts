import { STATUS_CODES } from 'node:http';
import Fastify, { type FastifyError, type FastifyInstance } from 'fastify';
import { Gate } from './access/gate.js';
import { type Backend, JsonText, RETRY_AFTER_SECONDS } from './backend.js';
import { INTAKE_LIMITS, Intake } from './intake/intake.js';
import type { DemoFault } from './routes/demo.js';
import { otlpRoutes } from './routes/otlp.js';
import { serviceRoutes } from './routes/service.js';
import type { Installation } from './routes/status.js';
import type { Problem } from './schemas/common.js';
import type { Role } from './schemas/status.js';

/** Agent text is on every page, so nothing may run or load but the dashboard's own files. */
const SECURITY_HEADERS = {
  'content-security-policy':
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'self'; form-action 'self'; frame-ancestors 'none'",
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
};

const serialise = (data: unknown): string => (data instanceof JsonText ? data.text : JSON.stringify(data));

export interface Certificate {
  cert: Buffer;
  key: Buffer;
}

interface AppOptions {
  gate?: Gate;
  certificate?: Certificate;
  demoFaults?: DemoFault[];
  role?: Role;
  /** Where an ingest collector sends those who look for the dashboard. */
  publicUrl?: string;
}

export async function buildApp(
  backend: Backend,
  installation: Installation,
  { gate = new Gate(), certificate, demoFaults = [], role = 'all', publicUrl }: AppOptions = {},
): Promise<FastifyInstance> {
  const app = Fastify({
    https: certificate ?? null,
    // A request that comes while it stops is served. Fastify's refusal would have no Retry-After.
    return503OnClosing: false,
    // Agent names are path parameters, and may be long.
    routerOptions: { maxParamLength: 4096 },
    // Checking our own schemas, and polishing their code, would take longer at each start than it ever saves.
    ajv: { customOptions: { removeAdditional: false, validateSchema: false, meta: false, code: { optimize: false } } },
    // Response schemas describe the API, and tests hold replies to them. Serialising by schema is slow on their unions.
    schemaController: { compilersFactory: { buildSerializer: () => () => serialise } },
  });
  app.setErrorHandler(({ statusCode = 500, message }: FastifyError, _, reply) => {
    const problem: Problem = { statusCode, error: STATUS_CODES[statusCode] ?? 'Error', message };
    if (statusCode === 503) reply.header('retry-after', RETRY_AFTER_SECONDS);
    return reply.code(statusCode).type('application/json').send(problem);
  });
  app.addHook('onRequest', async (_, reply) => void reply.headers(SECURITY_HEADERS));
  gate.guard(app);

  const intake = new Intake(backend, {
    ...INTAKE_LIMITS,
    writerBytes: backend.writerBytes ?? INTAKE_LIMITS.writerBytes,
  });
  backend.shareRefusing?.(() => intake.refusing);
  app.addHook('preClose', async () => intake.drain());
  app.addHook('onClose', async () => intake.close());

  // Their hooks have to see the routes below.
  if (role === 'ingest') (await import('./ingest-role.js')).addIngestRole(app, installation.version, publicUrl);
  else await (await import('./full-role.js')).addFullRole(app, { backend, intake, gate, installation, demoFaults });
  await app.register(otlpRoutes, { intake });
  await app.register(serviceRoutes, { backend });
  return app;
}
