import type { Change, Fault } from '../api/schemas/status.js';
import type { MonitorEvents } from '../monitor/schedule.js';

/** What the main thread offers a worker that writes. */
export interface Main extends MonitorEvents {
  noteBacklog(records: number): void;
  /** Why the store takes no writes; null when it does again. */
  noteFault(reason: string | null): void;
  /** Its next bytes; undefined at the end. */
  readUpload(id: number): Promise<Uint8Array | undefined>;
}

/** Gathers on the main thread what the workers report, and tells the listeners. */
export class Hub {
  backlog = 0;
  fault: Fault | null = null;
  readonly warn: (message: string) => void;
  readonly #reasons = new Map<string, string>();
  readonly #listeners = new Set<(change: Change) => void>();
  readonly #uploads = new Map<number, AsyncIterator<Uint8Array>>();
  #uploadCount = 0;

  constructor(warn: (message: string) => void) {
    this.warn = warn;
  }

  /** A fault lasts until every source that reported one has taken it back. */
  offerTo(source: string): Main {
    return {
      warn: this.warn,
      changed: (traceIds) => this.changed(traceIds),
      noteFault: (reason) => this.noteFault(source, reason),
      noteBacklog: (records) => {
        this.backlog = records;
      },
      readUpload: async (id) => (await this.#uploads.get(id)?.next())?.value,
    };
  }

  noteFault(source: string, reason: string | null): void {
    if (reason === null) this.#reasons.delete(source);
    else this.#reasons.set(source, reason);
    const [message = null] = this.#reasons.values();
    if (message === (this.fault?.message ?? null)) return;
    this.warn(message ? `Telemetry is being refused: ${message}` : 'Telemetry is being stored again');
    this.fault = message === null ? null : { message, since: this.fault?.since ?? new Date().toISOString() };
    this.changed([]);
  }

  changed(traceIds: string[]): void {
    for (const listener of this.#listeners) listener({ traceIds });
  }

  /** Returns a function that stops the listening. */
  onChange(listener: (change: Change) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Lets a worker read the file by an id, for as long as `read` takes. */
  lend<Result>(file: AsyncIterator<Uint8Array>, read: (id: number) => Promise<Result>): Promise<Result> {
    const id = ++this.#uploadCount;
    this.#uploads.set(id, file);
    return read(id).finally(() => this.#uploads.delete(id));
  }
}
