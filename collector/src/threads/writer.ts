/** The one thread that writes: ingest and the monitor take turns, so neither waits for a lock. */

import { Alerting } from '../alerts/schedule.js';
import type { Outcome } from '../api/actions/desk.js';
import { type ActionName, runAction } from '../api/actions/index.js';
import type { Ingested } from '../api/backend.js';
import type { Imported } from '../import/import-file.js';
import { Admission } from '../monitor/admission.js';
import { Monitor } from '../monitor/monitor.js';
import { type MonitorEvents, runMonitor } from '../monitor/schedule.js';
import { decodeRequest, type ExportRequest } from '../otlp/decode.js';
import { Retention } from '../retention/retention.js';
import { savePrices } from '../store/knowledge.js';
import { openSqliteStore } from '../store/sqlite/store.js';
import type { Store } from '../store/store.js';
import { type BackendSettings, type Lifecycle, serveThread } from './thread.js';

export interface Writer extends Lifecycle {
  ingest(request: ExportRequest): Promise<Ingested>;
  import(uploadId: number): Promise<Imported>;
  act(name: ActionName, args: unknown[]): Promise<Outcome>;
  configure(settings: BackendSettings): Promise<void>;
}

/** What the main thread offers. */
export interface Main extends MonitorEvents {
  /** Its next bytes; undefined at the end. */
  readUpload(id: number): Promise<Uint8Array | undefined>;
}

let store: Store;
let admission: Admission;
let monitor: Monitor;
let alerting: Alerting;
let retention: Retention;
let stopMonitor: () => Promise<void>;

async function configure(settings: BackendSettings): Promise<void> {
  await store.saveMutes('configuration', settings.mutes);
  await savePrices(store, settings.prices);
  monitor.configure(settings);
  await retention.configure(settings.retention);
  if (settings.alerting) await alerting.configure(settings.alerting);
  main.changed([]);
}

async function* upload(id: number): AsyncGenerator<Uint8Array> {
  for (let bytes = await main.readUpload(id); bytes; bytes = await main.readUpload(id)) yield bytes;
}

const main: Main = serveThread<Main, Writer>({
  async open(settings) {
    store = openSqliteStore(settings.dataFolder, 'write');
    admission = new Admission(store);
    monitor = new Monitor(store, settings, main.warn);
    alerting = new Alerting(store, { judged: () => monitor.judged, changed: () => main.changed([]), warn: main.warn });
    retention = new Retention(store, monitor, main);
    await configure(settings);
    stopMonitor = runMonitor(monitor, main);
  },

  configure,

  async ingest(request) {
    const decoded = decodeRequest(request);
    if (decoded.outcome !== 'decoded') return decoded;
    const { batch, refusals } = await admission.admit(decoded, Date.now());
    try {
      await store.append(batch, Date.now());
    } catch (error) {
      monitor.roster.wasDeaf(Date.now());
      throw error;
    }
    return { outcome: 'stored', refusals };
  },

  async import(uploadId) {
    const { importFile } = await import('../import/import-file.js');
    return importFile(store, monitor, upload(uploadId));
  },

  async act(name, args) {
    const outcome = await runAction({ store, monitor, alerting, retention }, name, args);
    if ('result' in outcome) main.changed(outcome.traceIds ?? []);
    return outcome;
  },

  async close() {
    await retention.stop();
    await stopMonitor();
    await alerting.stop();
    await store.close();
  },
});
