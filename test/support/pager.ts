import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';

/** A webhook's receiver. `pages` has a line for each alert of each message, such as `firing agent-down search`. */
export async function startPager() {
  const pages: string[] = [];
  const server = createServer(async (request, response) => {
    const { alerts } = (await json(request)) as { alerts: { status: string; labels: Record<string, string> }[] };
    pages.push(...alerts.map(({ status, labels }) => `${status} ${labels.alertname} ${labels.agent}`));
    response.end();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    pages,
    stop: () => void server.close().closeAllConnections(),
  };
}
