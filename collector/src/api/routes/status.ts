import type { FastifyPluginAsyncTypebox } from '@fastify/type-provider-typebox';
import { Type } from 'typebox';
import { ask, type Backend } from '../backend.js';
import type { Intake } from '../intake/intake.js';
import { Status } from '../schemas/status.js';

export interface Installation {
  version: string;
  /** How to start the command line from any folder. */
  command: string;
  dashboardFolder: string;
  /** Why the latest reload was refused. */
  configurationError: string | null;
}

export const statusRoutes: FastifyPluginAsyncTypebox<{
  backend: Backend;
  intake: Intake;
  installation: Installation;
}> = async (app, { backend, intake, installation }) => {
  app.get('/api/v1/status', { schema: { summary: 'What is stored', response: { 200: Status } } }, async () => ({
    ...(await ask(backend, 'getStatus')),
    setAside: await ask(backend, 'findSetAside'),
    fault: backend.fault(),
    refusing: intake.refusing,
    version: installation.version,
    command: installation.command,
    configurationError: installation.configurationError,
  }));

  const ready = Type.Object({ status: Type.Literal('ok') });
  app.get('/healthz', { schema: { summary: 'Whether the store answers', response: { 200: ready } } }, async () => {
    await ask(backend, 'getStatus');
    return { status: 'ok' as const };
  });
};
