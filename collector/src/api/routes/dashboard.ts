import { existsSync } from 'node:fs';
import { join } from 'node:path';
import fastifyStatic from '@fastify/static';
import type { FastifyInstance } from 'fastify';
import { HttpError } from '../backend.js';

const NOT_A_PAGE = /^\/(api|v1|assets)(\/|$)/;

export async function dashboardRoutes(app: FastifyInstance, { folder }: { folder: string }): Promise<void> {
  const isBuilt = existsSync(join(folder, 'index.html'));
  if (isBuilt) await app.register(fastifyStatic, { root: folder, schemaHide: true });

  // The dashboard routes in the browser, so each of its addresses gets the same page.
  app.setNotFoundHandler(async (request, reply) => {
    const [path = ''] = request.url.split('?');
    if (!['GET', 'HEAD'].includes(request.method) || NOT_A_PAGE.test(path)) {
      const hint = 'OTLP goes to /v1/traces, /v1/metrics and /v1/logs; /api/v1/openapi.json lists the rest';
      throw new HttpError(404, `No route for ${request.method} ${path}. ${hint}`);
    }
    if (!isBuilt) throw new HttpError(404, 'The dashboard has not been built: run `npm run build`');
    return reply.code(200).sendFile('index.html');
  });
}
