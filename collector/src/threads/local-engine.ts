/** A collector that has a SQLite store to itself. */

import { claimFolder } from '../store/sqlite/folder.js';
import type { Engine } from './backend.js';
import type { Hub } from './hub.js';
import { KeptThread } from './kept-thread.js';
import type { Reader } from './reader.js';
import type { BackendSettings } from './settings.js';
import { Thread } from './thread.js';
import type { Writer } from './writer.js';

export async function startLocalEngine(initial: BackendSettings, hub: Hub): Promise<Engine> {
  const release = claimFolder(initial.dataFolder);
  let settings = initial;
  const writer = new KeptThread<Writer>(new URL('./writer.js', import.meta.url), () => settings, hub.offerTo('writer'));
  // The writer creates and migrates the store.
  const prepared = writer.start();
  const reader = new Thread<Reader>(new URL('./reader.js', import.meta.url), {
    settings: () => prepared.then(() => settings),
    // By default it grows to 48 MB, and a query's garbage is gone long before that.
    resourceLimits: { maxYoungGenerationSizeMb: 12 },
    onDeath: hub.warn,
  });
  async function close(): Promise<void> {
    // The last connection to close folds the WAL into the file, and only the writer may.
    await reader.close();
    await writer.close();
    release();
  }
  try {
    await Promise.all([prepared, reader.start()]);
  } catch (error) {
    await close();
    throw error;
  }
  return {
    ingest: (request) => writer.use((remote) => remote.ingest(request, Date.now())),
    // A writer that has to be started counts everyone's silence afresh.
    excuse: (who) => void writer.use((remote) => remote.excuse(who)).catch(() => {}),
    import: (file) => hub.lend(file, (id) => writer.use((remote) => remote.import(id))),
    query: (name, args) => reader.use((remote) => remote.query(name, args)),
    act: (name, args) => writer.use((remote) => remote.act(name, args)),
    checkReady: async () => void (await reader.use((remote) => remote.query('getStatus', []))),
    configure(changed) {
      settings = changed;
      return writer.use((remote) => remote.configure(changed));
    },
    close,
  };
}
