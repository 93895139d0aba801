import type { FastifyPluginAsyncTypebox } from '@fastify/type-provider-typebox';
import { cookieFor, sessionOf } from '../access/cookie.js';
import type { Gate } from '../access/gate.js';
import { SESSION_MS } from '../access/keyring.js';
import { HttpError } from '../backend.js';
import { Login, type Role, Session } from '../schemas/session.js';
import { schema } from './schema.js';

export const sessionRoutes: FastifyPluginAsyncTypebox<{ gate: Gate }> = async (app, { gate }) => {
  const describe = (roles: Role[]): Session => ({ tokenRequired: !gate.keyring.isEmpty, roles });

  app.get('/session', schema('What this token or cookie may do', Session, {}), async (request, reply) =>
    describe(gate.rolesOf(request, reply)),
  );

  app.post(
    '/session',
    schema('Log in: trade a read or admin token for a cookie', Session, { body: Login }),
    async (request, reply) => {
      const key = gate.tryToken(request.body.token.trim(), request, reply);
      if (!key) throw new HttpError(401, "That is not one of this collector's tokens");
      if (!key.roles.includes('read'))
        throw new HttpError(403, 'That is the ingest token. Use the read or admin token');
      reply.header('set-cookie', cookieFor(request, gate.keyring.openSession(key, Date.now()), SESSION_MS));
      return describe(key.roles.filter((role) => role !== 'ingest'));
    },
  );

  app.delete('/session', schema('Log out', Session, {}), async (request, reply) => {
    const session = sessionOf(request);
    if (session && gate.rolesOf(request, reply).length > 0) gate.keyring.closeSession(session);
    reply.header('set-cookie', cookieFor(request, '', 0));
    return describe([]);
  });
};
