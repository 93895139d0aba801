import { statSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { resolve } from 'node:path';
import { Server as TlsServer } from 'node:tls';
import { Gate } from '../api/access/gate.js';
import { isLoopback } from '../api/access/sites.js';
import type { DemoFault } from '../api/routes/demo.js';
import { PriceSpec } from '../api/schemas/prices.js';
import { startBackend } from '../threads/backend.js';
import type { BackendSettings } from '../threads/settings.js';
import { readAccess, readCertificate } from './access.js';
import { readAlertingSections } from './alerting-sections.js';
import { readBySchema } from './check-schema.js';
import { describeClickHouse, readClickHouse } from './clickhouse.js';
import { type Configuration, UsageError } from './configuration.js';
import { readFindingSections } from './finding-sections.js';
import { describeInstallation } from './installation.js';
import { onConfigurationChange } from './reload.js';
import { type SERVE_SETTINGS, type Settings, STORE_SETTINGS } from './settings.js';

/** What runs beside the collector, and is stopped before it so that its last telemetry arrives. */
export type Companion = (
  endpoint: string,
  ingestToken?: string,
) => Promise<{ faults: DemoFault[]; stop(): Promise<void> }>;

type Loaded = { settings: Pick<Settings, (typeof SERVE_SETTINGS)[number]>; configuration: Configuration };

/** A request that is still unanswered this long after a signal is cut off. Its sender will retry. */
const DRAIN_MS = 2500;

/** All that was acknowledged is committed, so a worker that is still busy by then need not be waited for. */
const EXIT_MS = 4000;

const CLOSE_IDLE_MS = 50;

/** Runs until SIGINT or SIGTERM. `load` reads the flags, the environment and the file, and is called again for a reload. */
export async function serve(load: () => Loaded, companion?: Companion): Promise<void> {
  const loaded = load();
  const { host, port, data, role } = loaded.settings;
  const clickHouse = readClickHouse(loaded.settings);
  const place = { dataFolder: resolve(data), clickHouse };
  const where = clickHouse ? describeClickHouse(clickHouse) : place.dataFolder;
  if (role === 'ingest' && !clickHouse)
    throw new UsageError('--role ingest needs --clickhouse: a SQLite store has one collector, which does everything');
  const starting = toBackendSettings(loaded, place, '');
  const gate = new Gate(console.log);
  gate.configure(readAccess(loaded.settings, host));
  const certificate = readCertificate(loaded.settings);
  const [ingestToken] = loaded.settings['ingest-token'];
  if (companion && certificate) throw new UsageError('The demo does not run over TLS');
  if (companion && !gate.keyring.isEmpty && !ingestToken) {
    throw new UsageError("The demo's agents need A2ASCOPE_INGEST_TOKEN, since other tokens are set");
  }
  // The listeners stay, so that the second Ctrl-C that npm passes on does not cut the stop short.
  const signalled = new Promise((stop) => {
    for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, stop);
  });
  // Links in alerts need the port, so alerting starts once that is known.
  const started = startBackend({ ...starting, alerting: undefined }, console.error, role).catch((error: Error) => {
    throw new UsageError(
      clickHouse ? `Cannot use ${where}: ${error.message}` : `${error.message}. Choose another folder with --data`,
    );
  });
  // The server's code loads while the workers load theirs.
  const [backend, { buildApp }] = await Promise.all([started, import('../api/app.js')]);
  const installation = describeInstallation();
  const demoFaults: DemoFault[] = [];
  const app = await buildApp(backend, installation, {
    gate,
    certificate,
    demoFaults,
    role,
    publicUrl: loaded.settings['public-url'],
  });
  let stopReloading = (): void => {};
  try {
    await app.listen({ host, port }).catch((error: NodeJS.ErrnoException) => {
      const advice = error.code === 'EADDRINUSE' ? 'the port is in use. Choose another with --port' : error.message;
      throw new UsageError(`Cannot listen on ${host}:${port}: ${advice}`);
    });
    const address = app.server.address() as AddressInfo;
    const endpoint = endpointOf(address, certificate ? 'https' : 'http');
    await backend.configure(toBackendSettings(loaded, place, endpoint));
    const { path } = loaded.configuration;
    const hasFile = (): boolean => Boolean(statSync(path, { throwIfNoEntry: false })?.size);
    let hadFile = hasFile();
    stopReloading = onConfigurationChange(path, async () => {
      try {
        // An editor or a checkout may be half-way through replacing it.
        if (hadFile && !hasFile()) throw new UsageError(`${path} is gone or empty`);
        hadFile = hasFile();
        const reloaded = load();
        const [access, renewed] = [readAccess(reloaded.settings, host), readCertificate(reloaded.settings)];
        if (Object.values(access.tokens).flat().length === 0 && !gate.keyring.isEmpty)
          throw new UsageError('Doing without tokens takes a restart');
        if (!renewed !== !certificate) throw new UsageError('Turning TLS on or off takes a restart');
        await backend.configure(toBackendSettings(reloaded, place, endpoint));
        gate.configure(access);
        if (renewed && app.server instanceof TlsServer) app.server.setSecureContext(renewed);
        installation.configurationError = null;
        const fixed = (['host', 'port', ...STORE_SETTINGS, 'role'] as const).filter(
          (name) => String(reloaded.settings[name]) !== String(loaded.settings[name]),
        );
        console.log(
          `The configuration is reloaded${fixed.length > 0 ? `, but ${fixed.join(' and ')} will only change with a restart` : ''}.`,
        );
      } catch (error) {
        installation.configurationError = (error as Error).message;
        console.error(`a2ascope: ${installation.configurationError}. The old configuration stays.`);
      }
      backend.announce();
    });

    console.log(`a2ascope is at ${endpoint}`);
    console.log(`Its data is in ${where}`);
    if (role === 'ingest') console.log('It only takes telemetry. A collector with --role all monitors and shows it');
    else console.log(`Add an agent with: ${installation.command} run --endpoint ${endpoint} -- node agent.js`);
    if (gate.keyring.isEmpty && !isLoopback(address.address)) {
      const may = role === 'ingest' ? 'send telemetry' : 'read every conversation';
      console.error(`There is no login: whoever can reach ${host}:${address.port} can ${may}.`);
    }
    const running = await companion?.(endpoint, ingestToken);
    demoFaults.push(...(running?.faults ?? []));
    await signalled;
    await running?.stop();
  } finally {
    stopReloading();
    setTimeout(() => app.server.closeAllConnections(), DRAIN_MS).unref();
    setTimeout(() => process.exit(), EXIT_MS).unref();
    setInterval(() => app.server.closeIdleConnections(), CLOSE_IDLE_MS).unref();
    await app.close();
    await backend.close();
  }
}

function toBackendSettings(
  { settings, configuration }: Loaded,
  place: Pick<BackendSettings, 'dataFolder' | 'clickHouse'>,
  endpoint: string,
): BackendSettings {
  return {
    ...readJudgingSections(configuration),
    ...place,
    stallAfterMs: settings['stall-after'],
    breakDeadlocks: settings['break-deadlocks'],
    retention: {
      contentMs: settings.retention,
      historyMs: settings['history-retention'],
      abandonedMs: settings['abandon-after'],
      maxBytes: settings['max-size'],
    },
    alerting: {
      ...readAlertingSections(configuration, settings.webhook),
      publicUrl: settings['public-url'] ?? endpoint,
      groupWaitMs: settings['group-wait'],
      repeatMs: settings['repeat-interval'],
    },
  };
}

/** All that the file says of findings and cost, and nothing of alerts. */
export function readJudgingSections(
  configuration: Configuration,
): Pick<BackendSettings, 'thresholds' | 'mutes' | 'prices'> {
  const prices = configuration.root.get('prices').items();
  return { ...readFindingSections(configuration), prices: prices.map((entry) => readBySchema(entry, PriceSpec)) };
}

function endpointOf({ address, port }: AddressInfo, scheme: string): string {
  if (address === '0.0.0.0' || address === '::') return `${scheme}://127.0.0.1:${port}`;
  return `${scheme}://${address.includes(':') ? `[${address}]` : address}:${port}`;
}
