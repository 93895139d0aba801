import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';

/** Listens on HOST and PORT, by default a free loopback port. Returns the URL at which others reach this process. */
export async function listen(app: RequestListener): Promise<string> {
  const host = process.env.HOST || '127.0.0.1';
  const port = await bind(app, host, Number(process.env.PORT || 0));
  const url = process.env.PUBLIC_URL || `http://${host.includes(':') ? `[${host}]` : host}:${port}`;
  console.log(`Listening on ${url}`);
  return url;
}

export async function listenPrivately(app: RequestListener): Promise<string> {
  return `http://127.0.0.1:${await bind(app, '127.0.0.1', 0)}`;
}

async function bind(app: RequestListener, host: string, port: number): Promise<number> {
  const server = createServer(app).listen(port, host);
  await once(server, 'listening');
  return (server.address() as AddressInfo).port;
}

export function requireUrl(variable: string): string {
  const url = process.env[variable];
  if (url) return url;
  console.error(`Set ${variable} to the URL that its process printed when it started.`);
  process.exit(2);
}
