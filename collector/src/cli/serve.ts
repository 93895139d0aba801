import type { AddressInfo } from 'node:net';
import { resolve } from 'node:path';
import { buildApp } from '../api/app.js';
import type { DemoFault } from '../api/routes/demo.js';
import { startBackend } from '../threads/backend.js';
import { type Configuration, UsageError } from './configuration.js';
import { readFindingSections } from './finding-sections.js';
import { describeInstallation } from './installation.js';
import type { Settings } from './settings.js';

/** What runs beside the collector, and is stopped before it so that its last telemetry arrives. */
export type Companion = (endpoint: string) => Promise<{ faults: DemoFault[]; stop(): Promise<void> }>;

/** A request that is still unanswered this long after a signal is cut off. Its sender will retry. */
const DRAIN_MS = 3000;

/** Runs until SIGINT or SIGTERM. */
export async function serve(
  settings: Pick<Settings, 'host' | 'port' | 'data' | 'stall-after' | 'break-deadlocks'>,
  configuration: Configuration,
  companion?: Companion,
): Promise<void> {
  const { host, port, data } = settings;
  const backendSettings = {
    ...readFindingSections(configuration),
    dataFolder: resolve(data),
    stallAfterMs: settings['stall-after'],
    breakDeadlocks: settings['break-deadlocks'],
  };
  // The listeners stay, so that the second Ctrl-C that npm passes on does not cut the stop short.
  const signalled = new Promise((stop) => {
    for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, stop);
  });
  const backend = await startBackend(backendSettings, console.error).catch((error: Error) => {
    throw new UsageError(`${error.message}. Choose another folder with --data`);
  });
  const installation = describeInstallation();
  const demoFaults: DemoFault[] = [];
  const app = await buildApp(backend, installation, demoFaults);
  try {
    await app.listen({ host, port }).catch((error: NodeJS.ErrnoException) => {
      const advice = error.code === 'EADDRINUSE' ? 'the port is in use. Choose another with --port' : error.message;
      throw new UsageError(`Cannot listen on ${host}:${port}: ${advice}`);
    });
    const address = app.server.address() as AddressInfo;
    const endpoint = endpointOf(address);
    console.log(`a2ascope is at ${endpoint}`);
    console.log(`Its data is in ${resolve(data)}`);
    console.log(`Add an agent with: ${installation.command} run --endpoint ${endpoint} -- node agent.js`);
    if (!/^(127\.|::1$)/.test(address.address)) {
      console.error(`There is no login: whoever can reach ${host}:${address.port} can read every conversation.`);
    }
    const running = await companion?.(endpoint);
    demoFaults.push(...(running?.faults ?? []));
    await signalled;
    await running?.stop();
  } finally {
    setTimeout(() => app.server.closeAllConnections(), DRAIN_MS).unref();
    await app.close();
    await backend.close();
  }
}

function endpointOf({ address, port }: AddressInfo): string {
  if (address === '0.0.0.0' || address === '::') return `http://127.0.0.1:${port}`;
  return `http://${address.includes(':') ? `[${address}]` : address}:${port}`;
}
