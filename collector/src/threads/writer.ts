/** The one thread that writes: ingest and the monitor take turns, so neither waits for a lock. */

import { setImmediate as nextTurn } from 'node:timers/promises';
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
import { isStoreFault } from '../store/faults.js';
import { savePrices } from '../store/knowledge.js';
import { openSqliteStore } from '../store/sqlite/store.js';
import type { Store } from '../store/store.js';
import { openInHand } from './in-hand.js';
import { StoreHealth } from './store-health.js';
import { type BackendSettings, type Lifecycle, serveThread } from './thread.js';

export interface Writer extends Lifecycle {
  ingest(request: ExportRequest, sentMs: number): Promise<Ingested>;
  excuse(instanceIds: string[] | 'everyone'): Promise<void>;
  import(uploadId: number): Promise<Imported>;
  act(name: ActionName, args: unknown[]): Promise<Outcome>;
  configure(settings: BackendSettings): Promise<void>;
}

/** What the main thread offers. */
export interface Main extends MonitorEvents {
  noteBacklog(records: number): void;
  /** Why the store takes no writes; null when it does again. */
  noteFault(reason: string | null): void;
  /** Its next bytes; undefined at the end. */
  readUpload(id: number): Promise<Uint8Array | undefined>;
}

let store: Store;
let admission: Admission;
let monitor: Monitor;
let alerting: Alerting;
let retention: Retention;
let health: StoreHealth;
let inHand: ReturnType<typeof openInHand>;
let backlog = 0;
let stopMonitor: () => Promise<void>;

async function configure(settings: BackendSettings): Promise<void> {
  await store.saveMutes('configuration', settings.mutes);
  await savePrices(store, settings.prices);
  monitor.configure(settings);
  await retention.configure(settings.retention);
  if (settings.alerting) await alerting.configure(settings.alerting);
  main.changed([]);
}

function noteBacklog(records: number): void {
  if (records !== backlog) main.noteBacklog(records);
  backlog = records;
}

async function ingest(request: ExportRequest): Promise<Ingested> {
  const decoded = decodeRequest(request);
  if (decoded.outcome !== 'decoded') return decoded;
  const { batch, refusals } = await admission.admit(decoded, Date.now());
  await store.append(batch, Date.now());
  // Repeats count too, until the monitor's next step.
  const backlogAdded = batch.spans.length + batch.logs.filter(({ traceId }) => traceId !== null).length;
  noteBacklog(backlog + backlogAdded);
  return { outcome: 'stored', refusals, backlogAdded };
}

async function* upload(id: number): AsyncGenerator<Uint8Array> {
  for (let bytes = await main.readUpload(id); bytes; bytes = await main.readUpload(id)) yield bytes;
}

const main: Main = serveThread<Main, Writer>({
  async open(settings) {
    store = openSqliteStore(settings.dataFolder, 'write');
    admission = new Admission(store);
    inHand = openInHand(settings.dataFolder);
    monitor = new Monitor(store, settings, main.warn, inHand);
    health = new StoreHealth(store, (reason) => {
      monitor.roster.wasDeaf(Date.now());
      main.noteFault(reason);
    });
    alerting = new Alerting(store, { judged: () => monitor.judged, changed: () => main.changed([]), warn: main.warn });
    retention = new Retention(store, monitor, main);
    await configure(settings);
    stopMonitor = runMonitor(monitor, {
      changed: main.changed,
      warn: main.warn,
      stepped: async () => noteBacklog((await store.getStatus()).backlog),
      failed: (error) => health.note(error),
    });
  },

  configure,

  async ingest(request, sentMs) {
    // Or a steady stream of requests would keep the monitor from its turn.
    await nextTurn();
    return health
      .write(sentMs, () => ingest(request))
      .catch((error) => {
        if (isStoreFault(error)) throw error;
        // A retry would fail again, and hold up all that its sender has behind it.
        main.warn(`A request for /v1/${request.signal} could not be stored: ${error}`);
        return { outcome: 'invalid', message: `Nothing was stored: ${error}` };
      });
  },

  async excuse(instanceIds) {
    if (instanceIds === 'everyone') monitor.roster.wasDeaf(Date.now());
    else monitor.roster.heldUp(instanceIds, Date.now());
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
    health.stop();
    inHand.close();
    await alerting.stop();
    await store.close();
  },
});
