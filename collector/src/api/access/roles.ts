import type { Role } from '../schemas/session.js';

/** They give no data. The last three are the dashboard's own files. */
const OPEN_ROUTES = ['/healthz', '/api/v1/openapi.json', '/api/v1/session', '/', '/index.html', '/*'];

/** By the route that matched, and not by the URL, which has many spellings. A new route is closed unless it is listed. */
export function roleFor(method: string, route: string): Role | null {
  if (OPEN_ROUTES.includes(route)) return null;
  if (route.startsWith('/v1/') || route === '/api/v1/instances/:id/commands') return 'ingest';
  return method === 'GET' || method === 'HEAD' ? 'read' : 'admin';
}
