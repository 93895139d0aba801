import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';

interface PagedAlert {
  status: string;
  labels: Record<string, string>;
  generatorURL: string;
}

/** A receiver of pages on a loopback port. It answers with `status`, which a test may change. */
export async function startWebhook() {
  const server = createServer(async (request, response) => {
    const { alerts } = (await json(request)) as { alerts: PagedAlert[] };
    if (webhook.status === 200) webhook.alerts.push(...alerts);
    response.writeHead(webhook.status).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const webhook = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/hook`,
    status: 200,
    alerts: [] as PagedAlert[],
    about: (rule: string) => webhook.alerts.filter(({ labels }) => labels.alertname === rule),
    stop() {
      server.closeAllConnections();
      server.close();
    },
  };
  return webhook;
}
