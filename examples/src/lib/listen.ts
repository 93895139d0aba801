import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';

/** Listens on HOST and PORT, by default a free loopback port. Returns the URL at which others reach this process. */
export async function listen(app: RequestListener): Promise<string> {
  const host = process.env.HOST || '127.0.0.1';
  const server = createServer(app).listen(Number(process.env.PORT || 0), host);
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  const url = process.env.PUBLIC_URL || `http://${host.includes(':') ? `[${host}]` : host}:${port}`;
  console.log(`Listening on ${url}`);
  return url;
}

export function requireUrl(variable: string): string {
  const url = process.env[variable];
  if (url) return url;
  console.error(`Set ${variable} to the URL that its process printed when it started.`);
  process.exit(2);
}
