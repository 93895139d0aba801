import type { FastifyRequest } from 'fastify';

export const SESSION_COOKIE = 'a2ascope_session';

const IN_HEADER = new RegExp(`(?:^|; *)${SESSION_COOKIE}=([\\w.-]+)`);

export function sessionOf({ headers }: FastifyRequest): string | undefined {
  return IN_HEADER.exec(headers.cookie ?? '')?.[1];
}

/** With no `Path`, it goes to the folder of the route that set it: the API, under whatever prefix a proxy adds. */
export function cookieFor(request: FastifyRequest, session: string, lifetimeMs: number): string {
  const { protocol, headers } = request;
  const isSecure =
    protocol === 'https' || headers['x-forwarded-proto'] === 'https' || headers.origin?.startsWith('https:');
  return `${SESSION_COOKIE}=${session}; Max-Age=${lifetimeMs / 1000}; HttpOnly; SameSite=Strict${isSecure ? '; Secure' : ''}`;
}
