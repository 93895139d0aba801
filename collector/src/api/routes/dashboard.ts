import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join, relative, sep } from 'node:path';
import fastifyStatic from '@fastify/static';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { HttpError } from '../backend.js';

const NOT_A_PAGE = /^\/(api|v1|assets)(\/|$)/;

/** A path on this host, with nothing in it that HTML or a replacement pattern would read. */
const PLAIN_PREFIX = /^(\/[\w.~%-]+)+\/?$/;

export async function dashboardRoutes(app: FastifyInstance, { folder }: { folder: string }): Promise<void> {
  const pagePath = join(folder, 'index.html');
  const isBuilt = existsSync(pagePath);

  async function sendPage(request: FastifyRequest, reply: FastifyReply): Promise<FastifyReply> {
    if (!isBuilt) throw new HttpError(404, 'The dashboard has not been built: run `npm run build`');
    const page = (await readFile(pagePath, 'utf8')).replace('<base href="/"', `<base href="${baseOf(request)}"`);
    const headers = { 'cache-control': 'no-cache', vary: 'x-forwarded-prefix' };
    return reply.code(200).type('text/html; charset=utf-8').headers(headers).send(page);
  }

  if (isBuilt) {
    await app.register(fastifyStatic, {
      root: folder,
      schemaHide: true,
      index: false,
      preCompressed: true,
      cacheControl: false,
      setHeaders(response, path) {
        // The name of each file in assets/ holds a hash of its content.
        const isFixed = relative(folder, path).startsWith(`assets${sep}`);
        response.setHeader('cache-control', isFixed ? 'public, max-age=31536000, immutable' : 'no-cache');
        response.setHeader('vary', 'accept-encoding');
      },
    });
  }
  for (const path of ['/', '/index.html']) app.get(path, { schema: { hide: true } }, sendPage);

  // The dashboard routes in the browser, so each of its addresses gets the same page.
  app.setNotFoundHandler(async (request, reply) => {
    const path = pathOf(request);
    if (!['GET', 'HEAD'].includes(request.method) || NOT_A_PAGE.test(path)) {
      const hint = 'OTLP goes to /v1/traces, /v1/metrics and /v1/logs; /api/v1/openapi.json lists the rest';
      throw new HttpError(404, `No route for ${request.method} ${path}. ${hint}`);
    }
    return sendPage(request, reply);
  });
}

function pathOf({ url }: FastifyRequest): string {
  return url.split('?')[0] ?? '';
}

/** The way from the page to the dashboard's root. A relative one holds whatever prefix a proxy has stripped. */
function baseOf(request: FastifyRequest): string {
  const prefix = request.headers['x-forwarded-prefix'];
  if (typeof prefix === 'string' && PLAIN_PREFIX.test(prefix)) return prefix.endsWith('/') ? prefix : `${prefix}/`;
  return '../'.repeat(Math.max(0, pathOf(request).split('/').length - 2)) || './';
}
