/** The one thread that writes to SQLite: ingest and the monitor take turns, so neither waits for a lock. */

import type { Ingested } from '../api/backend.js';
import { Admission } from '../monitor/admission.js';
import type { ExportRequest } from '../otlp/decode.js';
import { openSqliteStore } from '../store/sqlite/store.js';
import type { Store } from '../store/store.js';
import { type Duties, takeUpDuties } from './duties.js';
import { Gatherer } from './gatherer.js';
import type { Main } from './hub.js';
import { ingest } from './ingest.js';
import type { BackendSettings } from './settings.js';
import { type Lifecycle, serveThread } from './thread.js';

export interface Writer extends Lifecycle<BackendSettings>, Duties {
  ingest(request: ExportRequest, sentMs: number): Promise<Ingested>;
}

let store: Store;
let admission: Admission;
let duties: Awaited<ReturnType<typeof takeUpDuties>>;

const gatherer = new Gatherer(async (decoded) => {
  const admitted = await admission.admit(decoded, Date.now());
  await store.append(admitted.batch, Date.now());
  return admitted;
});

const main: Main = serveThread<Main, Writer>({
  async open(settings) {
    store = openSqliteStore(settings.dataFolder, 'write');
    admission = new Admission(store);
    duties = await takeUpDuties(store, settings, main);
  },

  ingest: (request, sentMs) => duties.health.write(sentMs, () => ingest(request, gatherer, main.warn)),
  configure: (settings) => duties.configure(settings),
  excuse: (who) => duties.excuse(who),
  import: (uploadId) => duties.import(uploadId),
  act: (name, args) => duties.act(name, args),

  async close() {
    await duties.stop();
    await store.close();
  },
});
