/** Answers the API's queries on a connection of its own, so that a slow one holds up neither HTTP nor ingest. */

import { type Answer, type QueryName, runQuery } from '../api/queries/index.js';
import type { Store } from '../store/store.js';
import { openStore } from './open-store.js';
import type { BackendSettings } from './settings.js';
import { type Lifecycle, serveThread } from './thread.js';

export interface Reader extends Lifecycle<BackendSettings> {
  query(name: QueryName, args: unknown[]): Promise<Answer>;
}

let store: Store;

serveThread<object, Reader>({
  async open(settings) {
    store = await openStore(settings, 'read');
  },
  query: (name, args) => runQuery(store, name, args),
  close: () => store.close(),
});
