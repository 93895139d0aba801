/** Decides, for every request, whether it may reach its route. */

import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { HttpError } from '../backend.js';
import { ROLES, type Role } from '../schemas/session.js';
import { Attempts } from './attempts.js';
import { describeAdminRequest } from './audit.js';
import { SESSION_COOKIE, sessionOf } from './cookie.js';
import { type Key, Keyring, type Tokens } from './keyring.js';
import { roleFor } from './roles.js';
import { isFromAnotherSite, isOwnHost } from './sites.js';

export interface AccessSettings {
  tokens: Tokens;
  listensOnLoopback: boolean;
  publicUrl: string | undefined;
}

export const SECURITY_SCHEMES = {
  token: { type: 'http', scheme: 'bearer' },
  session: { type: 'apiKey', in: 'cookie', name: SESSION_COOKIE },
} as const;

export class Gate {
  readonly keyring = new Keyring();
  readonly #attempts = new Attempts();
  readonly #keys = new WeakMap<FastifyRequest, Key>();
  readonly #log: (line: string) => void;
  #settings: Omit<AccessSettings, 'tokens'> = { listensOnLoopback: true, publicUrl: undefined };

  /** Until it is configured, it lets in whoever is on this machine. */
  constructor(log: (line: string) => void = () => {}) {
    this.#log = log;
  }

  configure({ tokens, ...settings }: AccessSettings): void {
    this.keyring.replace(tokens);
    this.#settings = settings;
  }

  /** Has to come before the routes. */
  guard(app: FastifyInstance): void {
    app.addHook('onRoute', (route) => {
      const role = roleFor(String(route.method), route.url);
      if (role) route.schema = { ...route.schema, security: [{ token: [role] }, { session: [role] }] };
    });
    app.addHook('onRequest', async (request, reply) => this.#admit(request, reply));
    app.addHook('onResponse', async (request, reply) => {
      // Those with no token at all could fill the log.
      const who = this.keyring.isEmpty ? 'a client with no token' : this.#keys.get(request)?.label;
      if (who && neededBy(request) === 'admin')
        this.#log(describeAdminRequest(request, reply.statusCode, who, new Date()));
    });
  }

  /** A wrong token or cookie has none. */
  rolesOf(request: FastifyRequest, reply: FastifyReply): Role[] {
    if (this.keyring.isEmpty) return [...ROLES];
    const token = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
    if (token) return this.tryToken(token, request, reply)?.roles ?? [];
    const session = sessionOf(request);
    const key = session && this.#attempt(session, this.keyring.findBySession(session, Date.now()), request, reply);
    return key ? key.roles.filter((role) => role !== 'ingest') : [];
  }

  tryToken(token: string, request: FastifyRequest, reply: FastifyReply): Key | undefined {
    return this.#attempt(token, this.keyring.findByToken(token), request, reply);
  }

  #attempt(secret: string, key: Key | undefined, request: FastifyRequest, reply: FastifyReply): Key | undefined {
    const seconds = this.#attempts.note(request.ip, secret, key !== undefined, Date.now());
    if (seconds > 0) {
      reply.header('retry-after', seconds);
      throw new HttpError(429, `Too many wrong tokens have come from this address. Try again in ${seconds} s`);
    }
    if (key) this.#keys.set(request, key);
    return key;
  }

  #admit(request: FastifyRequest, reply: FastifyReply): void {
    const { listensOnLoopback, publicUrl } = this.#settings;
    // A page that points its own name at this machine has no token, so where one is needed, any name will do.
    if (this.keyring.isEmpty && !isOwnHost(request.headers.host, listensOnLoopback, publicUrl)) {
      throw new HttpError(
        403,
        'This collector is not known by that name. Give its address as --public-url, or set tokens',
      );
    }
    if (isFromAnotherSite(request.method, request.headers, publicUrl)) {
      throw new HttpError(403, "Another site's page may not read or change anything here");
    }
    const role = neededBy(request);
    if (!role) return;
    const roles = this.rolesOf(request, reply);
    if (roles.includes(role)) return;
    if (roles.length > 0)
      throw new HttpError(403, `This needs the ${role} token, and yours is for ${roles.join(' and ')}`);
    reply.header('www-authenticate', 'Bearer realm="a2ascope"');
    throw new HttpError(
      401,
      `This needs the ${role} token, as "Authorization: Bearer …". Clients take it from A2ASCOPE_TOKEN`,
    );
  }
}

/** What matches no route gets the dashboard's page, or a 404. */
function neededBy({ method, routeOptions }: FastifyRequest): Role | null {
  return routeOptions.url === undefined ? null : roleFor(method, routeOptions.url);
}
