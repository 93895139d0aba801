import type { Backend } from '../api/backend.js';
import type { Change, Fault } from '../api/schemas/status.js';
import { claimFolder } from '../store/sqlite/folder.js';
import type { Reader } from './reader.js';
import { type BackendSettings, Thread } from './thread.js';
import type { Main, Writer } from './writer.js';

const RESTART_MS = 500;

export async function startBackend(
  initial: BackendSettings,
  warn: (message: string) => void,
): Promise<Backend & { configure(settings: BackendSettings): Promise<void>; close(): Promise<void> }> {
  const release = claimFolder(initial.dataFolder);
  let settings = initial;
  let backlog = 0;
  let fault: Fault | null = null;
  let restart: NodeJS.Timeout | undefined;
  let closed = false;
  const listeners = new Set<(change: Change) => void>();
  const uploads = new Map<number, AsyncIterator<Uint8Array>>();
  let uploadCount = 0;
  const events: Main = {
    warn,
    noteBacklog(records) {
      backlog = records;
    },
    noteFault(message) {
      if (message === (fault?.message ?? null)) return;
      warn(message ? `Telemetry is being refused: ${message}` : 'Telemetry is being stored again');
      fault = message === null ? null : { message, since: fault?.since ?? new Date().toISOString() };
      events.changed([]);
    },
    readUpload: async (id) => (await uploads.get(id)?.next())?.value,
    changed(traceIds) {
      for (const listener of listeners) listener({ traceIds });
    },
  };
  // The monitor and the alerts cannot wait for a request to start it.
  const reviveWriter = (reason: string): void => {
    if (closed) return;
    events.noteFault(reason);
    clearTimeout(restart);
    restart = setTimeout(() => {
      writer.use(async () => events.noteFault(null)).catch((error: Error) => reviveWriter(error.message));
    }, RESTART_MS);
  };
  const writer = new Thread<Writer>(new URL('./writer.js', import.meta.url), () => settings, events, reviveWriter);
  const reader = new Thread<Reader>(new URL('./reader.js', import.meta.url), () => settings, {}, warn);
  async function close(): Promise<void> {
    closed = true;
    clearTimeout(restart);
    // The last connection to close folds the WAL into the file, and only the writer may.
    await reader.close();
    await writer.close();
    release();
  }
  try {
    // The writer creates and migrates the store.
    await writer.use(async () => {});
    await reader.use(async () => {});
  } catch (error) {
    await close();
    throw error;
  }
  return {
    ingest: (request) => writer.use((remote) => remote.ingest(request, Date.now())),
    backlog: () => backlog,
    fault: () => fault,
    // A writer that has to be started counts everyone's silence afresh.
    excuse: (instanceIds) => void writer.use((remote) => remote.excuse(instanceIds)).catch(() => {}),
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
    announce: () => events.changed([]),
    close,
  };
}
