import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { configure } from '#sdk/record/settings';
import { isLoopback, isWildcard } from '../findings/cards/addresses.js';
import { createProxy } from '../proxy/server.js';
import { Target } from '../proxy/target.js';
import { UsageError } from './configuration.js';
import type { PROXY_SETTINGS, Settings } from './settings.js';

export async function runProxy(settings: Pick<Settings, (typeof PROXY_SETTINGS)[number]>): Promise<void> {
  const { host, port, name, endpoint, advertise } = settings;
  if (settings.target === undefined) throw new UsageError("proxy needs --target, the agent's own address");
  const target = new Target(new URL(settings.target), settings['rewrite-host']);
  const shownHost = host.includes(':') ? `[${host}]` : host;
  const isHere = (hostname: string): boolean => isLoopback(hostname) || isWildcard(hostname);
  const isOwnHost = target.url.hostname === shownHost || (isHere(target.url.hostname) && isHere(shownHost));
  if (isOwnHost && target.port === port) throw new UsageError(`--port must differ from the target's, which is ${port}`);

  const fallbackName = process.env.OTEL_SERVICE_NAME?.trim() || target.address;
  // The proxy's process must not pass for an instance of the agent, which can die without it.
  process.env.OTEL_SERVICE_NAME = 'a2ascope-proxy';
  configure({ name: '', endpoint, captureRoute: settings['capture-route'], breakDeadlocks: false });

  const server = createProxy({ target, name, fallbackName, advertise, rewritesCards: !settings['keep-card'] });
  await once(server.listen(port, host), 'listening').catch((error: NodeJS.ErrnoException) => {
    const why = error.code === 'EADDRINUSE' ? 'it is in use. Choose another with --port' : error.message;
    throw new UsageError(`cannot listen on port ${port} of ${host}: ${why}`);
  });
  const url = `http://${shownHost}:${(server.address() as AddressInfo).port}`;
  console.log(`a2ascope proxy is at ${url} in front of ${target.url.href} and reports to ${endpoint}`);
}
