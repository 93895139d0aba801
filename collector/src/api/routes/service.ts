import type { FastifyPluginAsyncTypebox } from '@fastify/type-provider-typebox';
import { Type } from 'typebox';
import { ask, type Backend } from '../backend.js';
import { Page } from '../schemas/common.js';
import { Command } from '../schemas/findings.js';
import { schema } from './schema.js';

/** What agents and load balancers ask of any collector, besides OTLP. */
export const serviceRoutes: FastifyPluginAsyncTypebox<{ backend: Backend }> = async (app, { backend }) => {
  const ready = Type.Object({ status: Type.Literal('ok') });
  app.get('/healthz', { schema: { summary: 'Whether the store answers', response: { 200: ready } } }, async () => {
    await backend.checkReady();
    return { status: 'ok' as const };
  });

  app.get(
    '/api/v1/instances/:id/commands',
    schema('The calls that an instance is asked to abort', Page(Command), {
      params: Type.Object({ id: Type.String() }),
    }),
    (request) => ask(backend, 'findCommands', request.params.id),
  );
};
