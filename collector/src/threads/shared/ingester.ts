/** The thread that decodes and appends. Every collector of a shared store has one. */

import type { Ingested } from '../../api/backend.js';
import { sizeOf } from '../../model/batches.js';
import { Admission, type Admitted } from '../../monitor/admission.js';
import type { ExportRequest } from '../../otlp/decode.js';
import type { Store } from '../../store/store.js';
import { Gatherer } from '../gatherer.js';
import type { Main } from '../hub.js';
import { ingest } from '../ingest.js';
import { openStore } from '../open-store.js';
import type { BackendSettings } from '../settings.js';
import { StoreHealth } from '../store-health.js';
import { type Lifecycle, serveThread } from '../thread.js';
import { NO_ANSWER, PATIENCE_MS } from './patience.js';

export interface Ingester extends Lifecycle<BackendSettings> {
  ingest(request: ExportRequest): Promise<Ingested>;
}

/** ClickHouse makes a part of each insert, and refuses more when it has too many to merge. */
const GAP_MS = 100;
const PATIENCE_MS_A_RECORD = 1;

let store: Store;
let admission: Admission;
let health: StoreHealth;

async function keep(decoded: Admitted): Promise<Admitted> {
  let hasHung = false;
  const hanging = setTimeout(
    () => {
      hasHung = true;
      main.noteFault(NO_ANSWER);
    },
    PATIENCE_MS + sizeOf(decoded.batch) * PATIENCE_MS_A_RECORD,
  );
  return health.write(Date.now(), async () => {
    try {
      const admitted = await admission.admit(decoded, Date.now());
      await store.append(admitted.batch, Date.now());
      return admitted;
    } finally {
      clearTimeout(hanging);
      if (hasHung) main.noteFault(null);
    }
  });
}

const gatherer = new Gatherer(keep, GAP_MS);

const main: Main = serveThread<Main, Ingester>({
  async open(settings) {
    store = await openStore(settings);
    admission = new Admission(store);
    health = new StoreHealth(store, main.noteFault);
  },

  ingest: (request) => ingest(request, gatherer, main.warn),

  async close() {
    health.stop();
    await store.close();
  },
});
