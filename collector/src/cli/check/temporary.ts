import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { attempt } from '#sdk/wire/json';
import { buildApp } from '../../api/app.js';
import { startBackend } from '../../threads/backend.js';
import { type Configuration, UsageError } from '../configuration.js';
import { describeInstallation } from '../installation.js';
import { readJudgingSections } from '../serve.js';

export interface TemporaryCollector {
  endpoint: string;
  stop(): Promise<void>;
}

/** On a free loopback port. It judges as the file says, but alerts nobody. Its store is removed, unless `keep` names a folder. */
export async function startTemporaryCollector(
  configuration: Configuration,
  stallAfterMs: number,
  keep: string | undefined,
): Promise<TemporaryCollector> {
  const sections = readJudgingSections(configuration);
  if (keep && attempt(() => readdirSync(keep).length)) {
    throw new UsageError(`--keep needs a new or empty folder, or what is in ${keep} would be checked too`);
  }
  const undo: (() => unknown)[] = [];
  const stop = async (): Promise<void> => {
    for (const step of undo.splice(0).reverse()) await step();
  };
  try {
    const dataFolder = keep ?? mkdtempSync(join(tmpdir(), 'a2ascope-check-'));
    if (!keep) undo.push(() => rmSync(dataFolder, { recursive: true, force: true }));
    const settings = { ...sections, dataFolder, stallAfterMs, breakDeadlocks: false, alerting: undefined };
    const backend = await startBackend(settings, console.error);
    undo.push(backend.close);
    const app = await buildApp(backend, describeInstallation());
    undo.push(() => {
      app.server.closeAllConnections();
      return app.close();
    });
    return { endpoint: await app.listen({ host: '127.0.0.1', port: 0 }), stop };
  } catch (error) {
    await stop();
    throw new UsageError(`Cannot start a temporary collector: ${(error as Error).message}`);
  }
}
