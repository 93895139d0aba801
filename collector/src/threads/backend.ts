import type { Backend } from '../api/backend.js';
import type { Change } from '../api/schemas/status.js';
import type { Reader } from './reader.js';
import { type BackendSettings, Thread } from './thread.js';
import type { Main, Writer } from './writer.js';

export async function startBackend(
  initial: BackendSettings,
  warn: (message: string) => void,
): Promise<
  Backend & { configure(settings: BackendSettings): Promise<void>; announce(): void; close(): Promise<void> }
> {
  let settings = initial;
  const listeners = new Set<(change: Change) => void>();
  const uploads = new Map<number, AsyncIterator<Uint8Array>>();
  let uploadCount = 0;
  const events: Main = {
    warn,
    readUpload: async (id) => (await uploads.get(id)?.next())?.value,
    changed(traceIds) {
      for (const listener of listeners) listener({ traceIds });
    },
  };
  const writer = new Thread<Writer>(new URL('./writer.js', import.meta.url), () => settings, events);
  const reader = new Thread<Reader>(new URL('./reader.js', import.meta.url), () => settings);
  // The writer creates and migrates the store.
  await writer.use(async () => {});
  await reader.use(async () => {});
  return {
    ingest: (request) => writer.use((remote) => remote.ingest(request)),
    import(file) {
      const id = ++uploadCount;
      uploads.set(id, file);
      return writer.use((remote) => remote.import(id)).finally(() => uploads.delete(id));
    },
    query: (name, args) => reader.use((remote) => remote.query(name, args)),
    act: (name, args) => writer.use((remote) => remote.act(name, args)),
    onChange(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
    configure(changed) {
      settings = changed;
      return writer.use((remote) => remote.configure(changed));
    },
    // For a change that no trace is part of.
    announce: () => events.changed([]),
    async close() {
      // The last connection to close folds the WAL into the file, and only the writer may.
      await reader.close();
      await writer.close();
    },
  };
}
