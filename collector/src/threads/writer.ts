/** The one thread that writes: ingest and the monitor take turns, so neither waits for a lock. */

import { type ActionName, type Outcome, runAction } from '../api/actions.js';
import type { Ingested } from '../api/backend.js';
import { Monitor } from '../monitor/monitor.js';
import { type MonitorEvents, runMonitor } from '../monitor/schedule.js';
import { decodeRequest, type ExportRequest } from '../otlp/decode.js';
import { openSqliteStore } from '../store/sqlite/store.js';
import type { Store } from '../store/store.js';
import { type Lifecycle, serveThread } from './thread.js';

export interface Writer extends Lifecycle {
  ingest(request: ExportRequest): Promise<Ingested>;
  act(name: ActionName, args: unknown[]): Promise<Outcome>;
}

let store: Store;
let monitor: Monitor;
let stopMonitor: () => Promise<void>;

const main: MonitorEvents = serveThread<MonitorEvents, Writer>({
  async open(settings) {
    store = openSqliteStore(settings.dataFolder, 'write');
    await store.saveMutes('configuration', settings.mutes);
    monitor = new Monitor(store, settings, main.warn);
    stopMonitor = runMonitor(monitor, main);
  },

  async ingest(request) {
    const decoded = decodeRequest(request);
    if (decoded.outcome !== 'decoded') return decoded;
    try {
      await store.append(decoded.batch, Date.now());
    } catch (error) {
      monitor.roster.wasDeaf(Date.now());
      throw error;
    }
    return { outcome: 'stored', refusals: decoded.refusals };
  },

  async act(name, args) {
    const outcome = await runAction({ store, monitor }, name, args);
    if ('traceIds' in outcome) main.changed(outcome.traceIds);
    return outcome;
  },

  async close() {
    await stopMonitor();
    await store.close();
  },
});
